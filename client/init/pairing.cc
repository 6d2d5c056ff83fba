#include "client/init/pairing.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "common/job/type.h"

namespace gpucmp {
namespace {

using Parameter = v1::Parameter;

std::string Stem(std::string name) {
  static const RE2* const marks = new RE2(
      R"(^.*::|<.*|^(d|g|c|dev)_|_(d|dev)$|(^|_)(cl|cu|ocl)(_|$)|opencl|cuda|kernel|gpu|_)");
  absl::AsciiStrToLower(&name);
  std::string stem = name;
  RE2::GlobalReplace(&stem, *marks, "");
  return stem.empty() ? name : stem;
}

// From 0 to 1: the share of the names' words that start alike, as in vecAdd and vector_add.
double Likeness(const std::string& one, const std::string& other) {
  const auto starts = [](const std::string& name) {
    std::set<std::string> found;
    re2::StringPiece rest = name;
    for (std::string word; RE2::FindAndConsume(&rest, R"(([A-Z]?[a-z]+|[A-Z]+|\d+))", &word);)
      found.insert(absl::AsciiStrToLower(word.substr(0, 3)));
    return found;
  };
  const std::set<std::string> a = starts(one);
  const std::set<std::string> b = starts(other);
  const auto both =
      std::ranges::count_if(a, [&](const std::string& word) { return b.contains(word); });
  return static_cast<double>(both) / static_cast<double>(std::max({a.size(), b.size(), size_t{1}}));
}

// Takes the pairs with the highest scores first, and of those the earliest. 0 is no pair.
std::vector<int> Match(int firsts, int seconds, absl::FunctionRef<double(int, int)> score) {
  std::vector<std::tuple<double, int, int>> candidates;
  for (int second = 0; second < seconds; ++second) {
    for (int first = 0; first < firsts; ++first) {
      if (const double value = score(first, second); value > 0)
        candidates.emplace_back(-value, second, first);
    }
  }
  std::ranges::sort(candidates);
  std::vector<int> pairs(seconds, kAlone);
  for (const auto& [value, second, first] : candidates) {
    if (pairs[second] == kAlone && !std::ranges::contains(pairs, first)) pairs[second] = first;
  }
  return pairs;
}

}  // namespace

bool Alike(const std::string& one, const std::string& other) {
  return !one.empty() && Stem(one) == Stem(other);
}

bool Compatible(const Parameter& one, const Parameter& other) {
  if (one.kind() == Parameter::KIND_UNSPECIFIED || other.kind() == Parameter::KIND_UNSPECIFIED) {
    const auto size = [](const Parameter& parameter) -> uint32_t {
      if (parameter.kind() == Parameter::POINTER) return sizeof(uint64_t);
      const std::optional<Type> type = ParseType(parameter.type());
      return parameter.kind() == Parameter::VALUE && type ? type->size() : parameter.size_bytes();
    };
    return size(one) == size(other);
  }
  if (one.kind() != other.kind()) return false;
  const std::optional<Type> a = ParseType(one.type());
  const std::optional<Type> b = ParseType(other.type());
  if (a && b) return SameLanes(*a, *b) && (one.kind() != Parameter::VALUE || a->lanes == b->lanes);
  return !a && !b && (one.kind() != Parameter::VALUE || one.size_bytes() == other.size_bytes());
}

std::vector<int> PairParameters(const v1::KernelInfo& first, const v1::KernelInfo& second) {
  return Match(first.parameters_size(), second.parameters_size(), [&](int one, int other) {
    const Parameter& a = first.parameters(one);
    const Parameter& b = second.parameters(other);
    if (!Compatible(a, b)) return 0.0;
    if (Alike(a.name(), b.name())) return a.name() == b.name() ? 5.0 : 4.0;
    // An n of another width gets data of its own, not that of some other number.
    const auto has_namesake = [](const Parameter& parameter, const v1::KernelInfo& kernel) {
      return std::ranges::any_of(kernel.parameters(), [&](const Parameter& namesake) {
        return namesake.kind() == parameter.kind() && Alike(namesake.name(), parameter.name());
      });
    };
    if (has_namesake(a, second) || has_namesake(b, first)) return 0.0;
    return (a.constant() == b.constant() ? 2 : 1) + 0.9 * Likeness(a.name(), b.name());
  });
}

std::vector<int> PairKernels(const std::vector<v1::KernelInfo>& first,
                             const std::vector<v1::KernelInfo>& second) {
  return Match(
      static_cast<int>(first.size()), static_cast<int>(second.size()), [&](int one, int other) {
        const v1::KernelInfo& a = first[one];
        const v1::KernelInfo& b = second[other];
        const std::vector<int> pairs = PairParameters(a, b);
        const double shared =
            static_cast<double>(1 + std::ssize(pairs) - std::ranges::count(pairs, kAlone)) /
            (1 + std::max(a.parameters_size(), b.parameters_size()));
        const bool near = absl::StrContains(Stem(a.name()), Stem(b.name())) ||
                          absl::StrContains(Stem(b.name()), Stem(a.name()));
        if (Alike(a.name(), b.name())) return 4 + shared;
        if (near && shared > 0.5) return 2 + shared;
        const bool possible = shared > 0.7 || (first.size() == second.size() && one == other);
        return possible ? shared + Likeness(a.name(), b.name()) : 0;
      });
}

}  // namespace gpucmp
