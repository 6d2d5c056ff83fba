#include "common/job/headers.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/job/options.h"
#include "tests/matchers.h"

namespace gpucmp {
namespace {

using Files = std::map<std::string, std::string>;
using testing::ElementsAre;

// What is sent with /job/src/k.cl: the files' names, and after a colon the folders to search.
std::string Sent(const std::string& source, const Files& files,
                 const std::vector<std::filesystem::path>& include_dirs = {}) {
  const FileReader read = [&](const std::filesystem::path& path,
                              size_t /*limit*/) -> absl::StatusOr<std::string> {
    const auto found = files.find(path.lexically_normal());
    if (found == files.end()) return absl::NotFoundError("");
    return found->second;
  };
  const absl::StatusOr<v1::Headers> headers =
      FindHeaders("/job/src/k.cl", source, include_dirs, read);
  if (!headers.ok()) return ErrorOf(headers);
  std::string names;
  for (const v1::Source& file : headers->files()) absl::StrAppend(&names, file.name(), " ");
  return absl::StrCat(names, ": ", absl::StrJoin(headers->include_dirs(), " "));
}

TEST(Headers, AreFollowedThroughEachOtherOnce) {
  const Files files = {{"/job/src/a.h", "#include \"sub/b.h\"\r\n"},
                       {"/job/src/sub/b.h", " # include \"../a.h\"\n#include \"c.h\""},
                       {"/job/src/sub/c.h", ""},
                       {"/job/src/unused.h", ""}};
  EXPECT_EQ(Sent("\xEF\xBB\xBF#include \"a.h\"\n#include <cuda_fp16.h>", files),
            "a.h sub/b.h sub/c.h : .");
  EXPECT_EQ(Sent("// #include \"a.h\"\n#include \"/job/src/a.h\"", files), ": ");
}

TEST(Headers, MayBeNamedByWayOfTheFolderAbove) {
  EXPECT_EQ(Sent("#include \"../src/a.h\"", {{"/job/src/a.h", ""}}), "src/a.h : src");
}

TEST(Headers, KeepTheirPlacesRelativeToEachOther) {
  const Files files = {{"/job/inc/a.h", ""}, {"/job/b.h", ""}};
  EXPECT_EQ(Sent("#include <a.h>\n#include \"../b.h\"", files, {"/opt/unused", "/job/inc"}),
            "b.h inc/a.h : src inc");
}

TEST(Headers, AreLimited) {
  Files files;
  for (int index = 0; index < 300; ++index)
    files[absl::StrCat("/job/src/", index)] = absl::StrCat("#include \"", index + 1, "\"");
  EXPECT_EQ(Sent("#include \"0\"", files), "a source includes at most 256 headers");
}

TEST(Headers, FoldersInOptionsStayWithTheClient) {
  std::string options = "-Ia -w -I 'b c' -D'X=1 2' --include-path=d";
  EXPECT_THAT(TakeIncludeDirs(options), ElementsAre("a", "b c", "d"));
  EXPECT_THAT(SplitOptions(options).value_or({}), ElementsAre("-w", "-DX=1 2"));
}

TEST(Options, AreSplitAsAShellWould) {
  EXPECT_THAT(SplitOptions(R"(-DA="'a'" -DB='"b"' -DC=c\ c \ -DD=\"d\" "-DE=\"\n")").value_or({}),
              ElementsAre("-DA='a'", "-DB=\"b\"", "-DC=c c", "-DD=\"d\"", R"(-DE="\n)"));
  EXPECT_EQ(SplitOptions("-DA='a -w"), std::nullopt);
}

}  // namespace
}  // namespace gpucmp
