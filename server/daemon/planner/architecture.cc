#include "server/daemon/planner/architecture.h"

#include <re2/re2.h>

#include <optional>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

// Such as sm_90a.
struct Target {
  std::string kind;
  int number = 0;
  std::string suffix;

  bool real() const { return kind == "sm"; }
  std::string Named(const char* as) const { return absl::StrCat(as, "_", number, suffix); }
};

// Machine code or PTX for `target`, made from the PTX for `from`.
struct Code {
  Target from;
  Target target;
};

std::optional<Target> ParseTarget(const std::string& text) {
  Target target;
  if (!RE2::FullMatch(text, R"((sm|compute)_(\d{2,3})([af]?))", &target.kind, &target.number,
                      &target.suffix))
    return std::nullopt;
  return target;
}

absl::Status AddCodes(const std::string& arch, const std::string& list, std::vector<Code>& codes) {
  const std::optional<Target> from = ParseTarget(arch);
  for (const absl::string_view word : absl::StrSplit(list, ',')) {
    const std::optional<Target> target = ParseTarget(std::string(word));
    if (!from || !target) {
      return absl::InvalidArgumentError(absl::StrCat(
          Quote(from ? word : arch), " is no architecture such as sm_90 or compute_90"));
    }
    codes.push_back({*from, *target});
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Code>> ListCodes(const std::vector<std::string>& flags,
                                            const std::string& device) {
  std::vector<Code> codes;
  std::string arch;
  std::vector<std::string> targets;
  for (const std::string& flag : flags) {
    const std::string value = absl::StrReplaceAll(flag.substr(flag.find('=') + 1),
                                                  {{"[", ""}, {"]", ""}, {"\"", ""}, {" ", ""}});
    std::string from;
    std::string list;
    if (flag.starts_with("-arch=")) {
      arch = value == "native" || value == "all" ? device
             : value == "all-major"              ? device.substr(0, device.size() - 1) + "0"
                                                 : value;
    } else if (flag.starts_with("-code=")) {
      targets.push_back(value);
    } else if (RE2::FullMatch(value, "arch=([^,]*),code=(.*)", &from, &list) ||
               RE2::FullMatch(value, "code=(.*),arch=([^,]*)", &list, &from)) {
      RETURN_IF_ERROR(AddCodes(from, list, codes));
    } else {
      return absl::InvalidArgumentError(Quote(flag) +
                                        " is not of the form -gencode arch=compute_90,code=sm_90");
    }
  }
  // By itself, -arch=sm_80 stands for that machine code and its PTX.
  if (targets.empty() && !arch.empty())
    targets = {arch, absl::StrReplaceAll(arch, {{"sm_", "compute_"}})};
  if (!targets.empty()) RETURN_IF_ERROR(AddCodes(arch, absl::StrJoin(targets, ","), codes));
  return codes;
}

// Machine code serves later GPUs of its major version, and PTX all later ones. With "f" it is only
// that major version for both, and with "a" only the one GPU.
bool RunsOn(const Target& code, int gpu) {
  if (code.suffix == "a") return code.number == gpu;
  return code.number <= gpu &&
         (code.number / 10 == gpu / 10 || (!code.real() && code.suffix.empty()));
}

}  // namespace

absl::Status ChooseArchitecture(const std::vector<std::string>& flags, const std::string& device,
                                v1::ProgramSource& program) {
  const std::optional<Target> gpu = ParseTarget(device);
  if (flags.empty() || !gpu) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<Code> codes, ListCodes(flags, device));
  const auto rank = [](const Code& code) {
    return std::tuple(code.target.real(), code.target.number, code.from.number);
  };
  const Code* best = nullptr;
  for (const Code& code : codes) {
    if (RunsOn(code.target, gpu->number) && (best == nullptr || rank(code) > rank(*best)))
      best = &code;
  }
  if (best == nullptr) {
    return absl::FailedPreconditionError(absl::StrCat(
        "with ", Shorten(absl::StrJoin(flags, " "), 400),
        " there is no code for this GPU, which is ", device,
        "; leave them out, or add -gencode arch=", gpu->Named("compute"), ",code=", device));
  }
  program.set_virtual_architecture(best->from.Named("compute"));
  if (best->target.real()) program.set_real_architecture(best->target.Named("sm"));
  return absl::OkStatus();
}

}  // namespace gpucmp
