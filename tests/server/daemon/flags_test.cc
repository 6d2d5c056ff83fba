#include "server/daemon/planner/flags.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "server/daemon/planner/architecture.h"
#include "tests/matchers.h"
#include "tests/property.h"

namespace gpucmp {
namespace {

using testing::HasSubstr;

// What the compiler gets, then what is set aside.
std::string Flags(v1::Api api, const std::string& options) {
  v1::ProgramSource program;
  const absl::StatusOr<OtherFlags> others = PlanFlags(api, options, program);
  if (!others.ok()) return ErrorOf(others);
  return absl::StrCat(absl::StrJoin(program.options(), "|"),
                      others->unused.empty() ? "" : " without ",
                      absl::StrJoin(others->unused, "|"));
}

// The architectures that an sm_90 GPU gets.
std::string Code(const std::string& options) {
  v1::ProgramSource program;
  const absl::Status status = ChooseArchitecture(
      PlanFlags(v1::CUDA, options, program).value().architectures, "sm_90", program);
  return status.ok() ? program.virtual_architecture() + " " + program.real_architecture()
                     : ErrorOf(status);
}

TEST(Flags, ThoseThatChooseTheCodePass) {
  EXPECT_EQ(
      Flags(v1::CUDA, "--use_fast_math --maxrregcount 32 -Xptxas -O2,-v -D A=1 -G0 --ftz true"),
      "--use_fast_math|-maxrregcount=32|-Xptxas=-O2|-DA=1|-G|--ftz=true");
  EXPECT_EQ(Flags(v1::CUDA, "--ptxas-options='-dlcm=cg -O1' --define-macro=A=1,B --device-debug"),
            "-Xptxas=-dlcm=cg|-Xptxas=-O1|-DA=1|-DB|-G");
  EXPECT_EQ(Flags(v1::OPENCL, "-cl-std=CL1.2 -D N=4 -cl-nv-maxrregcount 32"),
            "-cl-std=CL1.2|-DN=4|-cl-nv-maxrregcount=32");
}

TEST(Flags, TheHostsAreSetAside) {
  EXPECT_EQ(Flags(v1::CUDA, "-Xcudafe --diag_suppress=177 -g3 -t0"),
            " without -Xcudafe=--diag_suppress=177|-g3|-t0");
  EXPECT_EQ(Flags(v1::CUDA,
                  "nvcc -O3 -g -Xcompiler -fopenmp,-Wall \\\n -use_fast_math -o a.out main.cu -lm "
                  "-L /usr/lib"),
            "-use_fast_math without "
            "nvcc|-O3|-g|-Xcompiler=-fopenmp,-Wall|-o=a.out|main.cu|-lm|-L=/usr/lib");
}

TEST(Flags, NoneThatReachesDeviceCodeIsDropped) {
  for (const char* options :
       {"-Xcompiler -DN=4", "-Xcompiler -ffast-math", "-Xcompiler=--include=x.h",
        "-Xcompiler -Wp,-DN", "-Xcompiler=-O2,-funsigned-char", "-rdc=true", "-dlto", "-m32",
        "-Xcicc -O0", "-Xptxas --no-such"})
    EXPECT_THAT(Flags(v1::CUDA, options), HasSubstr("may change the kernel")) << options;
  EXPECT_THAT(Flags(v1::OPENCL, "--use_fast_math"), HasSubstr("may change the kernel"));
}

TEST(Flags, ThoseThatNameFilesOrProgramsNeverReachACompiler) {
  for (const char* options :
       {"-I/etc", "--include-path=/etc", "--pre-include=/etc/passwd", "-include /etc/passwd",
        "--create-pch=/tmp/x", "--fdevice-time-trace=/tmp/x", "-Xptxas -o,/tmp/x", "@/etc/passwd",
        "-Xptxas=--options-file=x", "-Xclang -load", "-fplugin=x.so", "--ftz=`id`"}) {
    for (const v1::Api api : {v1::CUDA, v1::OPENCL})
      EXPECT_THAT(Flags(api, options), HasSubstr("is not among those allowed")) << options;
  }
  EXPECT_EQ(Flags(v1::CUDA, "-ccbin /tmp/x -o x '-DA=$(id)'"), " without -ccbin=/tmp/x|-o=x");
  EXPECT_THAT(Code("-arch=../x"), HasSubstr("is no architecture"));
}

TEST(Architecture, IsChosenAsTheDriverWould) {
  EXPECT_EQ(Code(""), " ");
  EXPECT_EQ(Code("-arch native"), "compute_90 sm_90");
  EXPECT_EQ(Code("-arch=sm_80"), "compute_80 ");
  EXPECT_EQ(Code("-arch=compute_80 -code=sm_80,sm_90"), "compute_80 sm_90");
  EXPECT_EQ(
      Code("-gencode arch=compute_75,code=compute_75 --generate-code=arch=compute_90a,code=sm_90a"),
      "compute_90a sm_90a");
  EXPECT_EQ(
      Code(
          R"(-gencode=arch=compute_75,code=\"sm_75,compute_75\" -gencode arch=compute_80,code=[sm_80,compute_80])"),
      "compute_80 ");
  for (const char* options : {"-gencode arch=compute_80,code=sm_80", "-arch=sm_100"})
    EXPECT_THAT(Code(options), HasSubstr("there is no code for this GPU, which is sm_90"))
        << options;
}

TEST(FlagsProperty, ADriverThatSplitsThemAgainFindsNoOthers) {
  int accepted = 0;
  ForSeeds(20'000, [&](Dice& dice) {
    const std::string options = "-D" + dice.Text({" -D", "A", "A=", " ", "\t", "\v", "'", "\"",
                                                  "\\", "-I/", " -w", "-include"},
                                                 6);
    v1::ProgramSource program;
    if (!PlanFlags(v1::OPENCL, options, program).ok()) return;
    ++accepted;
    const std::string line = absl::StrJoin(program.options(), " ");
    for (const absl::string_view word :
         absl::StrSplit(line, absl::ByAnyChar(" \t\v"), absl::SkipEmpty()))
      EXPECT_TRUE(absl::StartsWith(word, "-D")) << options;
  });
  EXPECT_GT(accepted, 1000);
}

}  // namespace
}  // namespace gpucmp
