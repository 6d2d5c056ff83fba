#include "client/init/guess.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/job/type.h"

namespace gpucmp {
namespace {

using Parameter = v1::Parameter;

// OpenCL's name for it.
std::string NameOf(Type type) {
  for (const std::string& name : ScalarTypeNames()) {
    if (ParseType(name) == Type{type.kind, type.width})
      return type.lanes == 1 ? name : absl::StrCat(name, type.lanes);
  }
  return "";
}

bool IsWindow(const Draft::Datum& datum) {
  return RE2::PartialMatch(datum.name, "(?i)mask|filter|window|taps|^k(ernel)?_?(size|width)");
}

bool IsSize(const Draft::Datum& datum) {
  // The counter of a loop on the host.
  if (!datum.bound && RE2::FullMatch(datum.name, "[ijk]")) return false;
  const std::optional<Type> type = ParseType(datum.parameter.type());
  return datum.parameter.kind() == Parameter::VALUE && type && type->kind != Type::kFloat &&
         type->width >= 4 && !IsWindow(datum) &&
         !RE2::PartialMatch(datum.name,
                            "(?i)offset|start|first|begin|shift|iter|steps|rep(s|eat)|rounds|"
                            "radius|^inc|seed|flag|^t$");
}

Guess GuessValue(const Draft::Datum& datum) {
  const Parameter& parameter = datum.parameter;
  const std::optional<Type> type =
      ParseType(parameter.type() == "bool" ? "uchar" : parameter.type());
  if (!type) {
    const bool words = parameter.size_bytes() % 4 == 0;
    return {absl::StrCat("fields = [{ type = \"", words ? "uint" : "uchar", "\", count = ",
                         std::max(parameter.size_bytes() / (words ? 4 : 1), 1U), ", value = 0 }]"),
            absl::StrCat("zeros; list the fields of ", parameter.type(), " with their values")};
  }
  const char* const value =
      type->kind == Type::kFloat                                                ? "0.5"
      : IsSize(datum)                                                           ? "\"n\""
      : IsWindow(datum)                                                         ? "3"
      : RE2::PartialMatch(datum.name, "(?i)offset|start|first|begin|shift|^t$") ? "0"
                                                                                : "1";
  return {absl::StrCat("type = \"", NameOf(*type), "\", value = ", value), "its value"};
}

Guess GuessBuffer(const Draft::Datum& datum, int rank) {
  const Parameter& parameter = datum.parameter;
  std::optional<Type> type = ParseType(parameter.type() == "bool" ? "uchar" : parameter.type());
  int factor = !type && parameter.kind() == Parameter::POINTER ? 16 : datum.factor;
  std::string remark;
  if (type && type->lanes == 3) {
    factor *= 4;
    type->lanes = 1;
    remark = "; note that OpenCL pads " + parameter.type() + " to four values, and CUDA does not";
  }
  std::string count = absl::StrJoin(std::vector<std::string>(rank, "n"), " * ");
  if (factor > 1) count = absl::StrCat(factor, " * ", count);
  if (!datum.count.empty()) count = datum.count;
  const bool known = parameter.kind() == Parameter::POINTER;
  const char* const role = known && !datum.access.writes  ? ""
                           : known && !datum.access.reads ? ", role = \"out\""
                                                          : ", role = \"inout\"";
  return {absl::StrCat("type = \"", type ? NameOf(*type) : "float", "\", count = \"", count, "\"",
                       role, parameter.type() == "bool" ? ", fill = \"2 * random()\"" : ""),
          absl::StrCat("its count and role", remark,
                       type    ? ""
                       : known ? "; give the type or the fields of " + parameter.type()
                               : ", and that it is a buffer")};
}

// How many dimensions of n elements the buffers get.
int RankOf(const Draft& draft) {
  const bool rows = std::ranges::any_of(
      draft.data, [](const Draft::Datum& datum) { return datum.pitch && IsSize(datum); });
  return std::max(std::ranges::max(draft.steps, {}, &Draft::Step::axes).axes, rows ? 2 : 1);
}

}  // namespace

Guess GuessSize(const Draft& draft) {
  const int rank = RankOf(draft);
  if (rank > 1) return {rank == 2 ? "512" : "128", "the length of each side"};
  const bool quadratic = std::ranges::any_of(
      draft.data, [](const Draft::Datum& datum) { return datum.counted && IsSize(datum); });
  return {quadratic ? "4096" : "1_048_576", "the number of elements"};
}

uint64_t MostGroupThreads(const Draft& draft) {
  uint64_t most = 1;
  for (const Draft::Step& step : draft.steps)
    most = std::max(most, std::ranges::fold_left(GuessGroup(step), 1U, std::multiplies()));
  return most;
}

Guess GuessDatum(const Draft& draft, const Draft::Datum& datum) {
  const Parameter& parameter = datum.parameter;
  if (parameter.kind() == Parameter::VALUE) return GuessValue(datum);
  if (parameter.kind() == Parameter::LOCAL) {
    const std::optional<Type> type = ParseType(parameter.type());
    return {absl::StrCat("type = \"", type ? NameOf(*type) : "float4",
                         "\", local = ", MostGroupThreads(draft)),
            "one for each thread of a group"};
  }
  if (parameter.kind() == Parameter::POINTER || parameter.size_bytes() == 8)
    return GuessBuffer(datum, RankOf(draft));
  Draft::Datum number = datum;
  number.parameter.set_kind(Parameter::VALUE);
  number.parameter.set_type(parameter.size_bytes() == 4 ? "int" : "it");
  return {GuessValue(number).text, "its type and value"};
}

std::vector<uint64_t> GuessGroup(const Draft::Step& step) {
  std::vector<uint64_t> group = step.required_group;
  while (std::ssize(group) > step.axes && group.back() == 1) group.pop_back();
  if (!group.empty()) return group;
  if (step.side != 0 && std::pow(step.side, step.axes) <= 1024)
    return std::vector<uint64_t>(step.axes, step.side);
  if (step.axes == 1) return {256};
  return step.axes == 2 ? std::vector<uint64_t>{16, 16} : std::vector<uint64_t>{8, 8, 4};
}

}  // namespace gpucmp
