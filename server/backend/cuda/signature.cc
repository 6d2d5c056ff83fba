#include "server/backend/cuda/signature.h"

#include <re2/re2.h>

#include <boost/core/demangle.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace gpucmp {

absl::string_view SignatureProbe() {
  return R"(#line 1 "gpucmp-signature"
template <class gpucmp_T, unsigned gpucmp_N> struct gpucmp_parameter;
template <class... gpucmp_P> struct gpucmp_list {};
template <class... gpucmp_A> __device__ gpucmp_list<gpucmp_parameter<gpucmp_A, sizeof(gpucmp_A)>...>
gpucmp_parameters(void (*)(gpucmp_A...));
template <class gpucmp_T> __device__ char gpucmp_signature;
)";
}

std::string SignatureExpression(const std::string& kernel) {
  return absl::StrCat("&gpucmp_signature<decltype(gpucmp_parameters(&", kernel, "))>");
}

std::vector<v1::Parameter> ParseSignature(const char* lowered_name) {
  const std::vector<std::string> pieces =
      absl::StrSplit(boost::core::demangle(lowered_name), "gpucmp_parameter<");
  std::vector<v1::Parameter> parameters;
  for (size_t i = 1; i < pieces.size(); ++i) {
    std::string type;
    uint32_t size = 0;
    RE2::PartialMatch(pieces[i], R"(^(.*), (\d+)u>)", &type, &size);
    RE2::Replace(&type, R"(^(.*) const\*$)", R"(const \1*)");
    v1::Parameter& parameter = parameters.emplace_back();
    parameter.set_declaration(type);
    parameter.set_size_bytes(size);
    absl::string_view bare = type;
    parameter.set_kind(absl::ConsumeSuffix(&bare, "*") ? v1::Parameter::POINTER
                                                       : v1::Parameter::VALUE);
    parameter.set_type(
        std::string(absl::StripSuffix(absl::StripPrefix(bare, "const "), " volatile")));
  }
  return parameters;
}

bool HasVariables(const std::string& ptx) {
  // The compiler's own, such as strings and tables, start with $ or two underscores.
  const RE2 variable(R"((?m)^(?:\.\w+ )?\.global (?:\.\S+ |\d+ )+(\w+))", RE2::Latin1);
  re2::StringPiece rest = ptx;
  for (std::string name; RE2::FindAndConsume(&rest, variable, &name);) {
    if (!absl::StrContains(name, "gpucmp_signature") && !name.starts_with("__") &&
        !absl::ascii_isdigit(name[0]))
      return true;
  }
  return false;
}

std::vector<std::string> KernelNames(const std::string& ptx) {
  const RE2 entry(R"(\.entry\s+(\w+))", RE2::Latin1);
  std::vector<std::string> names;
  re2::StringPiece rest = ptx;
  for (std::string symbol; RE2::FindAndConsume(&rest, entry, &symbol);) {
    // The demangler would read the C name "f" as "float".
    const std::string name =
        symbol.starts_with("_Z") ? boost::core::demangle(symbol.c_str()) : symbol;
    names.emplace_back(absl::StripPrefix(name.substr(0, name.rfind('(')), "void "));
  }
  return names;
}

}  // namespace gpucmp
