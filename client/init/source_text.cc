#include "client/init/source_text.h"

#include <re2/re2.h>

#include <bit>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/job/options.h"

namespace gpucmp {
namespace {

using Text = re2::StringPiece;

template <typename... Parts>
bool Has(Text text, const std::string& pattern, Parts*... parts) {
  return RE2::PartialMatch(text, RE2(pattern, RE2::Latin1), parts...);
}

// Removes and returns what precedes the bracket that closes one which is open already.
std::string TakeEnclosed(Text& text, char open, char close) {
  size_t end = 0;
  for (int depth = 1; end < text.size(); ++end) {
    depth += text[end] == open ? 1 : text[end] == close ? -1 : 0;
    if (depth == 0) break;
  }
  std::string inside(text.data(), end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return inside;
}

// `text` with the code's macros and constants put in; empty unless that leaves plain arithmetic.
std::string Resolve(const std::string& code, std::string text) {
  std::string name;
  std::string value;
  for (int step = 0; step < 16 && text.size() < 200 && Has(text, R"(\b([A-Za-z_]\w*))", &name);
       ++step) {
    if (!Has(code,
             absl::StrCat(R"((?:#\s*define\s+)", name, R"([ \t]+|\bconst(?:expr)?\s[\w\s]*\b)",
                          name, R"(\s*=)([\w \t()*+-]+))"),
             &value))
      return "";
    RE2::GlobalReplace(&text, absl::StrCat(R"(\b)", name, R"(\b)"),
                       std::string(absl::StripAsciiWhitespace(value)));
  }
  return RE2::FullMatch(text, R"([\d ()*+-]+)") ? text : "";
}

}  // namespace

std::string CodeOf(const v1::Variant& variant) {
  if (variant.source().format() != v1::Source::FORMAT_UNSPECIFIED) return "";
  std::string code;
  for (const std::string& flag : SplitOptions(variant.options()).value_or({}))
    absl::StrAppend(&code, "#define ", absl::StrReplaceAll(flag.substr(2), {{"=", " "}}), "\n");
  code += variant.source().content();
  for (const v1::Source& header : variant.headers().files())
    absl::StrAppend(&code, "\n", header.content());
  RE2::GlobalReplace(&code, RE2(R"((?s)/\*.*?\*/|//[^\n]*|"(?:[^"\\\n]|\\.)*")", RE2::Latin1), " ");
  return code;
}

Definition FindDefinition(const std::string& code, const std::string& kernel, int parameters) {
  std::string name;
  Has(kernel, R"(^(?:[^<(]*::)?(\w+))", &name);
  const RE2 start(absl::StrCat(R"(\b)", name, R"(\s*\()"), RE2::Latin1);
  for (Text rest = code; RE2::FindAndConsume(&rest, start);) {
    const size_t position = code.size() - rest.size();
    const std::string list = TakeEnclosed(rest, '(', ')');
    if (!RE2::Consume(&rest, R"(\s*\{)")) continue;
    Definition definition{{}, TakeEnclosed(rest, '{', '}'), position};
    for (const absl::string_view parameter : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
      Has({parameter.data(), parameter.size()}, R"((\w+)\s*(?:\[[^\]]*\]\s*)*(?:=.*)?$)",
          &definition.parameters.emplace_back());
    }
    if (parameters == 0) definition.parameters.clear();
    if (std::ssize(definition.parameters) == parameters) return definition;
  }
  return {};
}

std::vector<std::string> GuessInstances(const std::string& code, const std::string& type,
                                        uint64_t group) {
  const RE2 pattern(
      R"(template\s*<([^<>]+)>[\w\s]*?__global__[\w\s]*?(?:__launch_bounds__\s*\([^)]*\)[\w\s]*?)?\b(\w+)\s*\()",
      RE2::Latin1);
  std::vector<std::string> instances;
  std::string list;
  std::string name;
  for (Text rest = code; RE2::FindAndConsume(&rest, pattern, &list, &name);) {
    std::vector<std::string> arguments = absl::StrSplit(list, ',');
    std::erase_if(arguments, [](const std::string& parameter) { return Has(parameter, "="); });
    for (std::string& argument : arguments) {
      argument = Has(argument, R"(\b(class|typename)\b)")                ? type
                 : Has(argument, R"(\bbool\b)")                          ? "false"
                 : Has(argument, R"((?i)block|group|threads|\b(bs|wg))") ? absl::StrCat(group)
                                                                         : "4";
    }
    std::string instance = absl::StrCat(name, "<", absl::StrJoin(arguments, ", "), ">");
    if (!std::ranges::contains(instances, instance)) instances.push_back(std::move(instance));
  }
  return instances;
}

std::vector<std::pair<std::string, std::string>> Constants(const std::string& code) {
  const RE2 pattern(R"(__constant__[\w\s]*?\b(\w+)\s*((?:\[[^\]]*\]\s*)*);)", RE2::Latin1);
  std::vector<std::pair<std::string, std::string>> constants;
  std::string name;
  std::string sizes;
  for (Text rest = code; RE2::FindAndConsume(&rest, pattern, &name, &sizes);) {
    std::string count =
        Resolve(code, "1" + absl::StrReplaceAll(sizes, {{"[", " * ("}, {"]", ")"}}));
    RE2::GlobalReplace(&count, R"(^1 \* |\((\d+)\))", R"(\1)");
    constants.emplace_back(name, count);
  }
  return constants;
}

uint64_t GroupSideOf(const std::string& code, const Definition& definition) {
  if (definition.body.empty()) return 0;
  const size_t head = code.find_last_of(";}", definition.position) + 1;
  std::string size;
  if (!Has(definition.body, R"((?:__shared__|\b_*local)\s[\w\s]*\[(\w+)\])", &size))
    Has(code.substr(head, definition.position - head), R"(__launch_bounds__\s*\(\s*(\w+))", &size);
  uint64_t side = 0;
  RE2::FullMatch(Resolve(code, size), R"(\(?(\d+)\)?)", &side);
  const bool usual = std::has_single_bit(side) && side >= (AxesOf(definition.body) == 1 ? 32U : 4U);
  return usual ? side : 0;
}

Access AccessOf(const std::string& body, const std::string& pointer) {
  if (body.empty()) return {true, true};
  const RE2 use(absl::StrCat(R"(([(,=]\s*&\s*\(?\s*|\+\+\s*|--\s*|\.\s*|->\s*)?\b)",
                             RE2::QuoteMeta(pointer), R"(\b\s*(\[)?)"),
                RE2::Latin1);
  Access access;
  std::string prefix;
  std::string bracket;
  for (Text rest = body; RE2::FindAndConsume(&rest, use, &prefix, &bracket);) {
    // A member of that name, as in threadIdx.x.
    if (prefix.starts_with('.') || prefix.starts_with("->")) continue;
    if (bracket.empty() || !prefix.empty()) return {true, true};
    Text after = rest;
    TakeEnclosed(after, '[', ']');
    const std::string member = R"(^(?:\s*\.\s*\w+)*\s*)";
    const bool stores = Has(after, member + "=[^=]");
    access.reads |= !stores;
    access.writes |= stores || Has(after, member + R"((?:(?:[-+*/%|&^]|<<|>>)=|\+\+|--))");
  }
  return access;
}

int AxesOf(const std::string& body) {
  const auto asks = [&](char index, char letter) {
    return Has(body, absl::StrCat(R"(get_(global|local|group)_id\s*\(\s*)", std::string(1, index),
                                  R"(|(thread|block)Idx\s*\.\s*)", std::string(1, letter)));
  };
  return asks('2', 'z') ? 3 : asks('1', 'y') ? 2 : 1;
}

bool IsPitch(const std::string& body, const std::string& name) {
  const std::string word = absl::StrCat(R"(\b)", RE2::QuoteMeta(name), R"(\b)");
  return Has(body,
             absl::StrCat(R"([A-Za-z_)]\w*\s*\*\s*)", word, "|", word, R"(\s*\*\s*[A-Za-z_(])"));
}

bool IsBound(const std::string& body, const std::string& name) {
  return Has(body, absl::StrCat(R"((<|>=)[\s(]*)", RE2::QuoteMeta(name), R"(\b)"));
}

bool CountsTo(const std::string& body, const std::string& name) {
  return Has(body, absl::StrCat(R"(<\s*)", RE2::QuoteMeta(name),
                                R"(\s*;\s*(\+\+\s*\w+|\w+\s*\+\+)\s*\))"));
}

int FactorOf(const std::string& body, const std::string& pointer) {
  for (int factor = 8; factor > 1; --factor) {
    if (Has(body, absl::StrCat(R"(\b)", RE2::QuoteMeta(pointer), R"(\s*\[[^\]]*(\b)", factor,
                               R"(\s*\*|\*\s*)", factor, R"(\b))")))
      return factor;
  }
  return RE2::PartialMatch(pointer, "(?i)rgb") ? 4 : 1;
}

bool HasDynamicSharedMemory(const std::string& body) {
  return Has(body, R"(extern\s+(\w+\s+)*__shared__|__shared__\s+extern)");
}

}  // namespace gpucmp
