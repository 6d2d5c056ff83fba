#include "server/backend/cuda/signature.h"

#include <re2/re2.h>

#include <boost/core/demangle.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace gpucmp {
namespace {

std::string Demangle(const std::string& symbol) {
  // The demangler would read the C name "f" as "float".
  std::string name = symbol.starts_with("_Z") ? boost::core::demangle(symbol.c_str()) : symbol;
  RE2::GlobalReplace(&name, R"(\(anonymous namespace\)::|_INTERNAL\w*::)", "");
  return name;
}

// Splits at the characters of `at` that no bracket encloses.
std::vector<std::string> SplitOutside(absl::string_view text, absl::string_view at) {
  std::vector<std::string> parts(1);
  int depth = 0;
  for (const char c : text) {
    if (c == ')' || c == '>') --depth;
    if (depth == 0 && absl::StrContains(at, c)) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
    if (c == '(' || c == '<') ++depth;
  }
  return parts;
}

v1::Parameter ParameterOfType(std::string type, uint32_t size) {
  RE2::GlobalReplace(&type, R"(^ +| restrict| volatile)", "");
  v1::Parameter parameter;
  parameter.set_constant(RE2::Replace(&type, R"(^(.*) const\*$)", R"(const \1*)"));
  parameter.set_declaration(type);
  parameter.set_size_bytes(size);
  absl::string_view bare = type;
  parameter.set_kind(absl::ConsumeSuffix(&bare, "*") || absl::StrContains(bare, "(*)")
                         ? v1::Parameter::POINTER
                         : v1::Parameter::VALUE);
  parameter.set_type(std::string(absl::StripPrefix(bare, "const ")));
  return parameter;
}

}  // namespace

absl::string_view SignatureProbe() {
  return R"(#line 1 "gpucmp-signature"
template <class gpucmp_T, unsigned gpucmp_N> struct gpucmp_parameter;
template <class... gpucmp_P> struct gpucmp_list {};
template <class... gpucmp_A> __device__ gpucmp_list<gpucmp_parameter<gpucmp_A, sizeof(gpucmp_A)>...>
gpucmp_parameters(void (*)(gpucmp_A...));
template <class gpucmp_T> __global__ void gpucmp_signature() {}
)";
}

std::string KernelExpression(const std::string& name) {
  const std::vector<std::string> parts = SplitOutside(name, "()");
  if (parts.size() != 3) return "&" + name;
  return absl::StrCat("static_cast<void (*)(", parts[1], ")>(&", parts[0], ")");
}

std::string SignatureExpression(const std::string& address) {
  return absl::StrCat("&gpucmp_signature<decltype(gpucmp_parameters(", address, "))>");
}

std::vector<v1::Parameter> ParseSignature(const std::string& mangled) {
  const std::vector<std::string> pieces = absl::StrSplit(Demangle(mangled), "gpucmp_parameter<");
  std::vector<v1::Parameter> parameters;
  for (size_t i = 1; i < pieces.size(); ++i) {
    std::string type;
    uint32_t size = 0;
    RE2::PartialMatch(pieces[i], R"(^(.*), (\d+)u>)", &type, &size);
    parameters.push_back(ParameterOfType(type, size));
  }
  return parameters;
}

v1::KernelInfo DescribeEntry(const std::string& symbol, const std::vector<uint32_t>& sizes) {
  v1::KernelInfo kernel;
  kernel.set_name(NameOfSymbol(symbol));
  kernel.set_symbol(symbol);
  const std::vector<std::string> parts = SplitOutside(Demangle(symbol), "()");
  const std::vector<std::string> types =
      parts.size() == 3 ? SplitOutside(parts[1], ",") : std::vector<std::string>();
  for (size_t index = 0; index < sizes.size(); ++index) {
    v1::Parameter& parameter = *kernel.add_parameters();
    parameter.set_declaration(absl::StrCat(sizes[index], " bytes"));
    parameter.set_size_bytes(sizes[index]);
    if (types.size() == sizes.size()) parameter = ParameterOfType(types[index], sizes[index]);
  }
  return kernel;
}

std::vector<v1::KernelInfo> EntriesOf(const std::string& ptx) {
  // A declaration ends in a semicolon, and a definition has a body.
  const RE2 entry(
      R"((?m)^[ \t]*(?:\.\w+\s+)?\.entry\s+([\w$]+)\s*(?:\(([^)]*)\))?[^;{]*?([;{]|\.pragma))",
      RE2::Latin1);
  const RE2 parameter(R"(\.param\s[^,]*?\.[busf](\d+)\b[^,\[]*(?:\[(\d+)\])?)", RE2::Latin1);
  std::vector<v1::KernelInfo> kernels;
  re2::StringPiece rest = ptx;
  re2::StringPiece list;
  std::string end;
  for (std::string symbol; RE2::FindAndConsume(&rest, entry, &symbol, &list, &end);) {
    if (end == ";" || absl::StrContains(symbol, "gpucmp_")) continue;
    std::vector<uint32_t> sizes;
    std::string count;
    for (uint32_t bits = 0; RE2::FindAndConsume(&list, parameter, &bits, &count);)
      sizes.push_back(bits / 8 * (count.empty() ? 1 : std::strtoul(count.c_str(), nullptr, 10)));
    kernels.push_back(DescribeEntry(symbol, sizes));
  }
  return kernels;
}

std::vector<std::string> VariablesOf(const std::string& ptx, bool constants) {
  const RE2 variable(absl::StrCat(R"((?m)^[ \t]*(?:\.\w+ )?\.(?:global)", constants ? "|const" : "",
                                  R"() (?:\.\S+ |\d+ )+([A-Za-z_]\w*))"),
                     RE2::Latin1);
  std::vector<std::string> symbols;
  re2::StringPiece rest = ptx;
  for (std::string symbol; RE2::FindAndConsume(&rest, variable, &symbol);) {
    // The compiler's own, such as strings and tables, start with $ or two underscores.
    if (!symbol.starts_with("gpucmp_") && !symbol.starts_with("__")) symbols.push_back(symbol);
  }
  return symbols;
}

std::string NameOfSymbol(const std::string& symbol) {
  return std::string(absl::StripPrefix(SplitOutside(Demangle(symbol), "(")[0], "void "));
}

bool Names(const std::string& wanted, const std::string& name) {
  const auto tight = [](const std::string& text) {
    return "::" + absl::StrReplaceAll(text, {{" ", ""}});
  };
  return tight(name).ends_with(tight(wanted)) ||
         tight(name.substr(0, name.find('<'))).ends_with(tight(wanted));
}

}  // namespace gpucmp
