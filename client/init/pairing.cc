#include "client/init/pairing.h"

#include <re2/re2.h>

#include <algorithm>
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
    if (!Compatible(a, b)) return 0;
    return !a.name().empty() && a.name() == b.name() ? 4
           : Alike(a.name(), b.name())               ? 3
           : a.constant() == b.constant()            ? 2
                                                     : 1;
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
        return shared > 0.7 || (first.size() == second.size() && one == other) ? shared : 0;
      });
}

}  // namespace gpucmp
