#include "server/backend/instruction_mix.h"

#include <re2/re2.h>

#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace gpucmp {
namespace {

using Mix = v1::InstructionMix;
using Text = re2::StringPiece;

// Patterns for the start of an instruction's name.
struct InstructionSet {
  const char* load;
  const char* store;
  const char* stack;
  const char* shared;
  const char* not_global;
  const char* wide_integer;
  const char* doubles;
  const char* conversion;
  const char* exact;
  const char* approximate;
  const char* atomic;
  const char* arithmetic;  // On floating-point numbers.
  const char* branch;
  uint32_t (*width)(const std::string& name);
};

uint32_t PtxWidth(const std::string& name) {
  static const RE2* const type = new RE2(R"((?:\.v(\d))?\.[bsuf](\d{1,3})$)");
  std::string lanes;
  uint32_t bits = 32;
  RE2::PartialMatch(name, *type, &lanes, &bits);
  return bits / 8 * (lanes.empty() ? 1 : lanes[0] - '0');
}

uint32_t SassWidth(const std::string& name) {
  static const RE2* const type = new RE2(R"(\.[US]?(8|16|64|128|256)\b)");
  uint32_t bits = 32;
  RE2::PartialMatch(name, *type, &bits);
  return bits / 8;
}

constexpr InstructionSet kPtx = {
    .load = R"(ldu?\.)",
    .store = R"(st\.)",
    .stack = R"((ld|st)\b.*\.local\b)",
    .shared = R"((ld|st)\b.*\.shared\b)",
    .not_global = R"(.*\.(param|const|local|shared)\b)",
    .wide_integer = R"((mul\.(lo|hi)|mad\.(lo|hi)|div|rem|setp\.\w+|min|max|sub|shr)\.[sub]64)",
    .doubles = R"((add|sub|mul|fma|mad|div|rcp|r?sqrt|min|max|setp|cvt)\b.*\.f64)",
    .conversion = R"(cvt\..*\bb?f\d)",
    .exact = R"((div|rcp|sqrt)\.r[nzmp](\.ftz)?\.f32)",
    .approximate = R"(\w+\.(approx|full)\b)",
    .atomic = R"((atom|red)\.)",
    .arithmetic = R"((add|sub|mul|fma|mad|div|rcp|r?sqrt)\b.*\.b?f\d)",
    .branch = R"(bra\b)",
    .width = PtxWidth};

constexpr InstructionSet kSass = {.load = R"(LDG?\b)",
                                  .store = R"(STG?\b)",
                                  .stack = R"((LD|ST)L\b)",
                                  .shared = R"((LD|ST)S\b)",
                                  .not_global = "$",
                                  .wide_integer = R"(U?(IADD3|IMAD|ISETP|LEA)\b.*\.E?X\b)",
                                  .doubles = R"(D(ADD|MUL|FMA|SETP)\b|[FI]2[FI]\b.*\.F64)",
                                  .conversion = "F2[FI]|I2F",
                                  .exact = "FCHK",
                                  .approximate = "MUFU",
                                  .atomic = R"((ATOM[GS]?|REDG?)\b)",
                                  .arithmetic = "[FDH](ADD|MUL|FMA)|MUFU",
                                  .branch = R"(BRA\b)",
                                  .width = SassWidth};

// Adds one function after another to a mix.
class Tally {
 public:
  explicit Tally(const InstructionSet& set) : set_(set) {}

  void AddFunction(absl::string_view body) {
    static const RE2* const label = new RE2(R"(\s*([\w$.]+):(?:\s|$))", RE2::Latin1);
    // Its name, and the last word of its operands.
    static const RE2* const instruction =
        new RE2(R"([\s{]*(?:@!?%?\w+\s+)?([A-Za-z][\w.:]*)[^;]*?([\w$.]*)[^\w$.;]*;)", RE2::Latin1);
    labels_.clear();
    for (const absl::string_view line : absl::StrSplit(body, '\n')) {
      Text rest(line.data(), line.size());
      std::string name;
      if (RE2::Consume(&rest, *label, &name)) labels_[name] = {mix_.instructions(), work_};
      for (std::string last; RE2::Consume(&rest, *instruction, &name, &last);) {
        if (name != "NOP") Add(name, last);
      }
    }
  }

  const Mix& mix() const { return mix_; }

 private:
  const RE2& Pattern(const char* pattern) {
    return patterns_.try_emplace(pattern, pattern, RE2::Latin1).first->second;
  }

  void Add(const std::string& name, const std::string& last_operand) {
    const auto is = [&](const char* kind) -> uint32_t {
      Text text = name;
      return RE2::Consume(&text, Pattern(kind)) ? 1 : 0;
    };
    mix_.set_instructions(mix_.instructions() + 1);
    const uint32_t global = 1 - is(set_.not_global);
    if ((global & is(set_.load)) != 0) ++(*mix_.mutable_loads())[set_.width(name)];
    if ((global & is(set_.store)) != 0) ++(*mix_.mutable_stores())[set_.width(name)];
    mix_.set_stack_accesses(mix_.stack_accesses() + is(set_.stack));
    mix_.set_shared_accesses(mix_.shared_accesses() + is(set_.shared));
    mix_.set_wide_integers(mix_.wide_integers() + is(set_.wide_integer));
    mix_.set_doubles(mix_.doubles() + is(set_.doubles));
    mix_.set_conversions(mix_.conversions() + is(set_.conversion));
    mix_.set_exact_maths(mix_.exact_maths() + is(set_.exact));
    mix_.set_approximate_maths(mix_.approximate_maths() + is(set_.approximate));
    mix_.set_atomics(mix_.atomics() + is(set_.atomic));
    work_ += is(set_.load) | is(set_.store) | is(set_.shared) | is(set_.arithmetic);
    if (is(set_.branch) != 0) AddBranch(last_operand);
  }

  // SASS ends with a branch to itself, which is no loop.
  void AddBranch(const std::string& target) {
    const auto found = labels_.find(target);
    if (found == labels_.end()) return;
    const auto [start, work] = found->second;
    if (start < last_loop_end_ || start + 1 == mix_.instructions()) return;
    last_loop_end_ = mix_.instructions();
    Mix::Loop& loop = *mix_.add_loops();
    loop.set_instructions(mix_.instructions() - start);
    loop.set_work(work_ - work);
  }

  const InstructionSet& set_;
  std::map<const char*, RE2> patterns_;
  Mix mix_;
  uint32_t work_ = 0;
  uint32_t last_loop_end_ = 0;
  std::map<std::string, std::pair<uint32_t, uint32_t>> labels_;  // Instructions and work before it.
};

// The bodies of the kernels and functions in `ptx`, which has no comments, by their symbols.
std::map<std::string, absl::string_view> Bodies(const std::string& ptx) {
  const RE2 head(R"(\.(?:entry|func)\b\s*(?:\.attribute\([^)]*\)+\s*)?(?:\([^)]*\)\s*)?([\w$]+))"
                 R"((?:[^;{]|\.pragma[^;]*;)*([;{]))",
                 RE2::Latin1);
  std::map<std::string, absl::string_view> bodies;
  Text rest = ptx;
  for (std::string symbol, end; RE2::FindAndConsume(&rest, head, &symbol, &end);) {
    size_t size = 0;
    for (int depth = end == "{" ? 1 : 0; depth > 0 && size < rest.size(); ++size)
      depth += rest[size] == '{' ? 1 : rest[size] == '}' ? -1 : 0;
    if (size > 0) bodies[symbol] = {rest.data(), size};
    rest.remove_prefix(size);
  }
  return bodies;
}

}  // namespace

std::optional<Mix> MixOfPtx(const std::string& ptx, const std::string& symbol) {
  std::string bare = ptx;
  RE2::GlobalReplace(&bare, RE2(R"(//[^\n]*)", RE2::Latin1), "");
  const std::map<std::string, absl::string_view> bodies = Bodies(bare);
  if (!bodies.contains(symbol)) return std::nullopt;
  const RE2 call(R"(\bcall(?:\.uni)?\s+(?:\([^)]*\)\s*,\s*)?([\w$]+))", RE2::Latin1);
  Tally tally(kPtx);
  std::set<std::string> seen = {symbol};
  for (std::vector<std::string> due = {symbol}; !due.empty();) {
    const absl::string_view body = bodies.at(due.back());
    due.pop_back();
    tally.AddFunction(body);
    Text rest(body.data(), body.size());
    for (std::string callee; RE2::FindAndConsume(&rest, call, &callee);) {
      if (bodies.contains(callee) && seen.insert(callee).second) due.push_back(callee);
    }
  }
  return tally.mix();
}

std::string SassOf(const std::string& listing, const std::string& symbol) {
  const size_t start = listing.find(absl::StrCat("\n.text.", symbol, ":\n"));
  if (start == std::string::npos) return "";
  std::string sass = listing.substr(start + 1, listing.find("\n//---", start) - start);
  RE2::GlobalReplace(&sass, RE2(R"((?m)^\s*/\*[0-9a-f]+\*/ *)", RE2::Latin1), "  ");
  return sass;
}

std::optional<Mix> MixOfSass(const std::string& listing, const std::string& symbol) {
  const std::string sass = SassOf(listing, symbol);
  if (sass.empty()) return std::nullopt;
  Tally tally(kSass);
  tally.AddFunction(sass);
  return tally.mix();
}

}  // namespace gpucmp
