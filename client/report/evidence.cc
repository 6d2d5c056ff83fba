#include "client/report/evidence.h"

#include <algorithm>
#include <map>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/flag_kinds.h"
#include "common/launch_text.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

using Counters = v1::Counters;
using Mix = v1::InstructionMix;
using VariantResult = v1::VariantResult;

// A pipeline's kernels with less of its time are left out.
constexpr double kLeastShare = 0.1;

std::string Percent(double share) { return absl::StrFormat("%.0f%%", 100 * share); }

// One column for each variant. A row with nothing but zeros and blanks is left out.
class Sheet {
 public:
  explicit Sheet(const v1::Result& result) {
    for (const VariantResult& variant : result.variants()) {
      if (!variant.has_evidence()) continue;
      variants_.push_back(&variant);
      rows_[0].push_back(variant.name());
    }
  }

  void Add(const std::string& label, absl::FunctionRef<std::string(const VariantResult&)> cell) {
    Row row = {label};
    for (const VariantResult* variant : variants_) row.push_back(cell(*variant));
    if (std::any_of(row.begin() + 1, row.end(), [](const std::string& text) {
          return text.find_first_not_of("0 /-") != std::string::npos;
        }))
      rows_.push_back(std::move(row));
  }

  const std::vector<const VariantResult*>& variants() const { return variants_; }
  const std::vector<Row>& rows() const { return rows_; }

 private:
  std::vector<const VariantResult*> variants_;
  std::vector<Row> rows_ = {{"evidence"}};
};

void AddLaunch(int index, Sheet& sheet) {
  const auto add = [&](const char* label,
                       absl::FunctionRef<std::string(const v1::LaunchRecord&)> cell) {
    sheet.Add(label, [&](const VariantResult& variant) {
      return index < variant.launches_size() ? cell(variant.launches(index)) : "";
    });
  };
  add("kernel", [](const v1::LaunchRecord& launch) { return OneLine(launch.kernel()); });
  add("  threads", [](const v1::LaunchRecord& launch) {
    return absl::StrJoin(launch.geometry().threads(), "×");
  });
  add("  group", [](const v1::LaunchRecord& launch) { return FormatGroup(launch.geometry()); });
  for (const auto& [label, amount] : {std::pair{"  registers", &v1::Resources::registers},
                                      {"  spilled bytes", &v1::Resources::spill_store_bytes},
                                      {"  stack bytes", &v1::Resources::stack_bytes}})
    add(label, [&](const v1::LaunchRecord& launch) {
      return FormatCount((launch.resources().*amount)());
    });
  add("  shared bytes", [](const v1::LaunchRecord& launch) {
    return FormatCount(launch.resources().shared_bytes() +
                       launch.geometry().dynamic_shared_bytes());
  });
}

void AddCode(int index, Sheet& sheet) {
  const auto add = [&](const std::string& label,
                       absl::FunctionRef<std::string(const v1::KernelEvidence&)> cell) {
    sheet.Add(label, [&](const VariantResult& variant) {
      return index < variant.evidence().kernels_size() ? cell(variant.evidence().kernels(index))
                                                       : "";
    });
  };
  add("  occupancy", [](const v1::KernelEvidence& kernel) {
    return kernel.has_occupancy() ? Percent(kernel.occupancy()) : "-";
  });
  const auto both = [&](const char* label, absl::FunctionRef<std::string(const Mix&)> cell) {
    add(label, [&](const v1::KernelEvidence& kernel) {
      return absl::StrCat(kernel.has_ptx() ? cell(kernel.ptx()) : "-", " / ",
                          kernel.has_sass() ? cell(kernel.sass()) : "-");
    });
  };
  for (const auto& [label, count] : {std::pair{"  instructions, PTX / SASS", &Mix::instructions},
                                     {"    stack accesses", &Mix::stack_accesses},
                                     {"    shared accesses", &Mix::shared_accesses},
                                     {"    64-bit integer", &Mix::wide_integers},
                                     {"    double precision", &Mix::doubles},
                                     {"    conversions", &Mix::conversions},
                                     {"    exact maths", &Mix::exact_maths},
                                     {"    approximate maths", &Mix::approximate_maths},
                                     {"    atomics", &Mix::atomics}})
    both(label, [&](const Mix& mix) { return FormatCount((mix.*count)()); });
  both("    in the largest loop", [](const Mix& mix) {
    return mix.loops().empty()
               ? "0"
               : FormatCount(
                     std::ranges::max(mix.loops(), {}, &Mix::Loop::instructions).instructions());
  });
  for (const auto& [label, accesses] :
       {std::pair{"  loads", &Mix::loads}, {"  stores", &Mix::stores}}) {
    add(label, [&](const v1::KernelEvidence& kernel) {
      const auto& widths = ((kernel.has_sass() ? kernel.sass() : kernel.ptx()).*accesses)();
      return widths.empty() ? "-" : FormatWidths(widths);
    });
  }
}

void AddCounters(Sheet& sheet) {
  const auto add = [&](const char* label,
                       absl::FunctionRef<std::string(const Counters&, double)> cell) {
    sheet.Add(label, [&](const VariantResult& variant) {
      return variant.evidence().has_counters()
                 ? cell(variant.evidence().counters(), std::max(variant.median_ns(), 1.0))
                 : "-";
    });
  };
  for (const auto& [label, count] : {std::pair{"instructions executed", &Counters::instructions},
                                     {"  double precision", &Counters::double_instructions},
                                     {"  global requests", &Counters::requests},
                                     {"  stack requests", &Counters::stack_requests},
                                     {"  shared requests", &Counters::shared_requests},
                                     {"  atomics", &Counters::atomics}})
    add(label, [&](const Counters& counters, double) { return FormatCount((counters.*count)()); });
  add("sectors per request", [](const Counters& counters, double) {
    return counters.requests() > 0
               ? absl::StrFormat("%.1f", counters.sectors() / counters.requests())
               : "-";
  });
  add("hits, L1 / L2", [](const Counters& counters, double) {
    return absl::StrCat(Percent(counters.l1_hit_percent() / 100), " / ",
                        Percent(counters.l2_hit_percent() / 100));
  });
  add("DRAM GB/s",
      [](const Counters& counters, double ns) { return FormatCount(counters.dram_bytes() / ns); });
}

// Each variant's own flags, and each gap in the evidence once.
std::vector<std::string> Remarks(const Sheet& sheet) {
  std::vector<std::string> remarks;
  std::map<std::string, std::vector<std::string>> missing;
  for (const VariantResult* variant : sheet.variants()) {
    std::vector<std::string> own(variant->flags().begin(), variant->flags().end());
    for (const std::string& added :
         flags::Matching(variant->flags(),
                         "(--ptxas-options|-Xptxas)=-v|--no-cache|--include-path=.*|-I.*|-ccbin=.*|"
                         "-cubin|-ptx|-cl-nv-verbose|-cl-kernel-arg-info"))
      std::erase(own, added);
    remarks.push_back(absl::StrCat("Flags of ", variant->name(), ": ",
                                   own.empty() ? "none" : absl::StrJoin(own, " ")));
    for (const std::string& what : variant->evidence().missing())
      missing[what].push_back(variant->name());
    if (const std::string& obstacle = variant->evidence().crossover().obstacle();
        !obstacle.empty() && variant->api() == v1::CUDA)
      missing["the crossover: " + obstacle].push_back(variant->name());
  }
  for (const auto& [what, names] : missing)
    remarks.push_back(absl::StrCat("Missing for ", absl::StrJoin(names, " and "), ", ", what));
  return remarks;
}

}  // namespace

Table EvidenceTable(const v1::Result& result) {
  Sheet sheet(result);
  const auto counts = [&](int index, const VariantResult* variant) {
    if (index >= variant->launches_size()) return false;
    const v1::LaunchRecord& launch = variant->launches(index);
    return !launch.setup() && (!launch.has_share() || launch.share() >= kLeastShare);
  };
  int launches = 0;
  for (const VariantResult* variant : sheet.variants())
    launches = std::max(launches, variant->launches_size());
  for (int index = 0; index < launches; ++index) {
    if (std::ranges::none_of(sheet.variants(), std::bind_front(counts, index))) continue;
    AddLaunch(index, sheet);
    AddCode(index, sheet);
  }
  AddCounters(sheet);
  sheet.Add("time under the other API", [](const VariantResult& variant) {
    const double ratio = variant.evidence().crossover().ratio();
    return ratio > 0 ? FormatRatio(ratio) : "-";
  });
  sheet.Add("bound by", [](const VariantResult& variant) {
    const v1::Evidence::Bound bound = variant.evidence().bound();
    return bound == v1::Evidence::BOUND_UNSPECIFIED
               ? "-"
               : absl::AsciiStrToLower(v1::Evidence::Bound_Name(bound));
  });
  return {"Evidence", sheet.rows(), sheet.rows()[0].size(), Remarks(sheet)};
}

}  // namespace gpucmp
