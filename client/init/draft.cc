#include "client/init/draft.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/init/pairing.h"
#include "common/job/expression.h"
#include "common/job/type.h"

namespace gpucmp {
namespace {

using Parameter = v1::Parameter;

Definition DefinitionOf(const Listing& listing, const v1::KernelInfo& kernel) {
  return FindDefinition(listing.code, kernel.name(), kernel.parameters_size());
}

// Adds the parameters' names and constness that only the text tells, and brings kernels into the
// source's order.
void Complete(Listing& listing) {
  std::map<std::string, size_t> positions;
  for (v1::KernelInfo& kernel : listing.kernels) {
    const Definition definition = DefinitionOf(listing, kernel);
    positions[kernel.name()] = definition.position;
    for (int index = 0; index < std::ssize(definition.parameters); ++index) {
      Parameter& parameter = *kernel.mutable_parameters(index);
      if (parameter.name().empty()) parameter.set_name(definition.parameters[index]);
      if (parameter.kind() == Parameter::POINTER &&
          !AccessOf(definition.body, parameter.name()).writes)
        parameter.set_constant(true);
    }
  }
  std::ranges::stable_sort(listing.kernels, {},
                           [&](const v1::KernelInfo& kernel) { return positions[kernel.name()]; });
}

int LanesOf(const Parameter& parameter) {
  const std::optional<Type> type = ParseType(parameter.type());
  return type ? type->lanes : 0;
}

// Builds one step, source by source.
class StepMaker {
 public:
  explicit StepMaker(Draft& draft) : draft_(draft), step_(draft.steps.emplace_back()) {}

  void Add(const Listing& listing, const v1::KernelInfo& kernel) {
    const Definition definition = DefinitionOf(listing, kernel);
    const std::string& body = definition.body;
    if (step_.side == 0) step_.side = GroupSideOf(listing.code, definition);
    const std::vector<int> pairs = PairParameters(all_, kernel);
    Draft::Launch& launch = step_.launches.emplace_back();
    launch.kernel = kernel.name();
    launch.dynamic_shared = HasDynamicSharedMemory(body);
    step_.axes = std::max(step_.axes, AxesOf(body));
    if (!kernel.required_group().empty())
      step_.required_group.assign(kernel.required_group().begin(), kernel.required_group().end());
    for (int index = 0; index < kernel.parameters_size(); ++index) {
      const Parameter& parameter = kernel.parameters(index);
      Draft::Datum& datum =
          draft_.data[pairs[index] == kAlone ? Join(parameter, index) : data_[pairs[index]]];
      if (pairs[index] != kAlone &&
          !Alike(all_.parameters(pairs[index]).name(), parameter.name())) {
        datum.remarks.push_back(absl::StrCat(
            "by its type and place it is ", listing.name, "'s ",
            parameter.name().empty() ? absl::StrCat("argument ", index + 1) : parameter.name()));
      }
      Learn(datum, parameter, body);
      launch.args.push_back(datum.name);
    }
  }

  // What only some sources are given may be a __constant__ variable in others.
  void Finish() {
    for (size_t source = 0; source < step_.launches.size(); ++source) {
      Draft::Launch& launch = step_.launches[source];
      auto constants = Constants(draft_.listings[source].code);
      for (const size_t index : data_) {
        Draft::Datum& datum = draft_.data[index];
        if (std::ranges::contains(launch.args, datum.name) ||
            datum.parameter.kind() == Parameter::LOCAL)
          continue;
        auto found = std::ranges::find_if(
            constants, [&](const auto& one) { return Alike(one.first, datum.name); });
        if (found == constants.end() && constants.size() == 1 && datum.parameter.constant())
          found = constants.begin();
        if (found == constants.end() ||
            (datum.parameter.kind() == Parameter::POINTER && datum.access.writes)) {
          datum.remarks.push_back(
              absl::StrCat(draft_.listings[source].name, " has no argument of this name and type"));
          continue;
        }
        launch.symbols[found->first] = datum.name;
        datum.count = found->second;
        if (datum.count.empty()) datum.remarks.push_back("give it the count of " + found->first);
        constants.erase(found);
      }
    }
  }

 private:
  // The kernels of a pipeline share the data that they call alike.
  size_t Join(const Parameter& parameter, int place) {
    *all_.add_parameters() = parameter;
    const std::string stem =
        IsName(parameter.name()) ? parameter.name() : absl::StrCat("arg", place + 1);
    for (int number = 1;; ++number) {
      const std::string name = number == 1 ? stem : absl::StrCat(stem, "_", number);
      const auto found = std::ranges::find(draft_.data, name, &Draft::Datum::name);
      const size_t index = found - draft_.data.begin();
      if (found == draft_.data.end()) {
        Draft::Datum& datum = draft_.data.emplace_back();
        datum.name = name;
        datum.parameter = parameter;
      } else if (std::ranges::contains(data_, index) || !Compatible(found->parameter, parameter)) {
        continue;
      }
      return data_.emplace_back(index);
    }
  }

  static void Learn(Draft::Datum& datum, const Parameter& parameter, const std::string& body) {
    if (datum.parameter.kind() == Parameter::KIND_UNSPECIFIED ||
        LanesOf(parameter) > LanesOf(datum.parameter))
      datum.parameter = parameter;
    // Compiled code has no text, and is taken to do what its counterpart does.
    if (parameter.kind() == Parameter::KIND_UNSPECIFIED) return;
    const Access access =
        parameter.constant() ? Access{true, false} : AccessOf(body, parameter.name());
    datum.access.reads |= access.reads;
    datum.access.writes |= access.writes;
    datum.pitch |= !parameter.name().empty() && IsPitch(body, parameter.name());
    datum.counted |= !parameter.name().empty() && CountsTo(body, parameter.name());
    datum.factor =
        std::max(datum.factor, parameter.name().empty() ? 1 : FactorOf(body, parameter.name()));
    datum.bound |= !parameter.name().empty() && IsBound(body, parameter.name());
  }

  Draft& draft_;
  Draft::Step& step_;
  v1::KernelInfo all_;        // The parameters of the kernels so far, each pair once.
  std::vector<size_t> data_;  // For each of those, an index into the draft's.
};

bool TakesImages(const v1::KernelInfo* kernel) {
  return std::ranges::contains(kernel->parameters(), Parameter::OTHER, &Parameter::kind);
}

// For each kernel of the first source, its counterparts in the others, where all have one.
std::vector<std::vector<const v1::KernelInfo*>> Teams(const std::vector<Listing>& listings) {
  std::vector<std::vector<const v1::KernelInfo*>> teams;
  for (const v1::KernelInfo& kernel : listings[0].kernels) teams.push_back({&kernel});
  for (size_t source = 1; source < listings.size(); ++source) {
    const std::vector<int> pairs = PairKernels(listings[0].kernels, listings[source].kernels);
    for (size_t index = 0; index < pairs.size(); ++index) {
      if (pairs[index] != kAlone) teams[pairs[index]].push_back(&listings[source].kernels[index]);
    }
  }
  std::erase_if(teams, [&](const auto& team) {
    return team.size() < listings.size() || std::ranges::any_of(team, TakesImages);
  });
  return teams;
}

}  // namespace

absl::StatusOr<Draft> MakeDraft(std::vector<Listing> listings) {
  Draft draft;
  draft.listings = std::move(listings);
  std::ranges::for_each(draft.listings, Complete);
  const auto teams = Teams(draft.listings);
  for (const auto& team : teams) {
    StepMaker step(draft);
    for (size_t source = 0; source < team.size(); ++source)
      step.Add(draft.listings[source], *team[source]);
    step.Finish();
  }
  for (size_t source = 0; source < draft.listings.size(); ++source) {
    for (const v1::KernelInfo& kernel : draft.listings[source].kernels) {
      if (std::ranges::any_of(teams, [&](const auto& team) { return team[source] == &kernel; }))
        continue;
      draft.left_out.push_back(absl::StrCat(kernel.name(), " in ", draft.listings[source].path,
                                            TakesImages(&kernel)
                                                ? " takes images, which gpucmp cannot pass"
                                                : " has no counterpart"));
    }
  }
  for (size_t source = 0; source < draft.listings.size() && !teams.empty(); ++source) {
    for (const auto& [name, count] : Constants(draft.listings[source].code)) {
      const auto fills = [&](const Draft::Step& step) {
        return step.launches[source].symbols.contains(name);
      };
      if (std::ranges::none_of(draft.steps, fills))
        draft.left_out.push_back(absl::StrCat("the __constant__ ", name,
                                              " stays 0 until the launch has symbols = { ", name,
                                              " = \"DATA\" }"));
    }
  }
  if (!teams.empty()) return draft;
  return absl::InvalidArgumentError(
      absl::StrCat("no kernels pair; name one for each source with --kernel\n  ",
                   absl::StrJoin(draft.left_out, "\n  ")));
}

}  // namespace gpucmp
