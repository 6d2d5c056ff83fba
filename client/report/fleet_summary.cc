#include "client/report/fleet_summary.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/report/fleet_words.h"
#include "common/fleet/aggregate.h"
#include "common/fleet/noise.h"
#include "common/fleet/outliers.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

// What one screen has room for.
constexpr size_t kScreenLines = 3;  // Of each kind of trouble.
constexpr size_t kScreenRows = 35;
constexpr size_t kScreenPlatforms = 3;

// "A" to "Z", and then numbers.
std::string Letter(size_t place) {
  return place < 26 ? std::string(1, static_cast<char>('A' + place)) : absl::StrCat(place + 1);
}

std::string Standing(const KernelSummary& kernel) {
  if (kernel.verdict == v1::Comparison::SAME) return "same";
  if (kernel.ratio == 0) return "";
  if (kernel.verdict == v1::Comparison::SLOWER) return FormatRatio(kernel.ratio) + " slower";
  if (kernel.verdict == v1::Comparison::FASTER) return FormatRatio(1 / kernel.ratio) + " faster";
  return "no verdict";
}

std::string SpreadWords(const KernelSummary& kernel) {
  return kernel.spread ? "±" + FormatPercent(*kernel.spread) : "";
}

Table PlatformTable(const FleetTable& table, const std::vector<PlatformSummary>& platforms) {
  Table made{"", {{"", "model", "driver", "toolkit", "hosts", "devices"}}, 5, {}};
  for (const auto& [place, summary] : std::views::enumerate(platforms)) {
    const Platform& platform = table.platforms()[summary.platform];
    made.rows.push_back({platforms.size() > 1 ? Letter(place) : "", OneLine(platform.model),
                         OneLine(platform.driver), OneLine(platform.toolkit),
                         HostWords(summary.hosts, 28),
                         FormatCount(static_cast<double>(summary.devices))});
  }
  return made;
}

Table OutlierTable(const FleetTable& table, const Screening& screening) {
  Table made{
      "", {{"outlier", "slower in", "by", "again", "clocks, temperature, power, link"}}, 5, {}};
  const std::vector<std::string> labels = table.KernelLabels();
  for (const Outlier& outlier : screening.outliers) {
    std::string kernels = outlier.kernel ? OneLine(labels[*outlier.kernel]) : "the whole run";
    if (outlier.kernels > 1) absl::StrAppend(&kernels, " +", outlier.kernels - 1);
    const std::string state = Describe(outlier.state);
    made.rows.push_back({OneLine(table.devices()[outlier.device].label), kernels,
                         FormatChange(outlier.ratio), FormatChange(outlier.repeat_ratio),
                         state.empty() ? "not known" : state});
  }
  return made;
}

std::string OutlierVerdict(const Screening& screening, size_t devices) {
  if (screening.judged == 0) {
    return absl::StrCat("No outliers were looked for: that takes ", kFewestPeers,
                        " GPUs of one model with the same kernel.");
  }
  const size_t count = screening.outliers.size();
  std::string text = count > 0 ? absl::StrCat(CountOf(count, "outlier"), " among ")
                     : screening.unconfirmed > 0 ? "No confirmed outlier among "
                                                 : "No outlier among ";
  absl::StrAppend(&text, CountOf(screening.judged, "GPU"), ".");
  if (screening.unconfirmed > 0) {
    absl::StrAppend(&text, " ", screening.unconfirmed, count > 0 ? " more" : "",
                    " stood out, without a second measurement.");
  }
  if (screening.judged < devices)
    absl::StrAppend(&text, " Not judged: ", CountOf(devices - screening.judged, "device"), ".");
  return text;
}

// The worst kinds first.
std::vector<std::string> TroubleLines(const Gathered& gathered) {
  const FleetTable& table = gathered.table();
  const std::vector<std::string> labels = table.KernelLabels();
  Remarks bad;
  Remarks others;
  for (const FleetDevice& device : table.devices()) {
    std::optional<GpuState> narrow;
    for (const Reading& reading : device.readings) {
      if (reading.state.link_width > 0 && reading.state.link_width < reading.state.max_link_width)
        narrow = reading.state;
      if (reading.sound()) continue;
      (reading.bad() ? bad : others)
          .Add(table.trouble(reading), labels[reading.kernel], device.label);
    }
    if (!narrow) continue;
    others.Add(absl::StrCat("the PCIe link has ", +narrow->link_width, " of its ",
                            +narrow->max_link_width, " lanes"),
               "", device.label);
  }
  std::vector<std::string> lines = RemarkLines(bad.Fold());
  lines.append_range(RemarkLines(gathered.Gated()));
  lines.append_range(RemarkLines(others.Fold()));
  return lines;
}

// A row for each job, and a column for each platform.
Table JobTable(const FleetTable& table, std::span<const PlatformSummary> platforms) {
  struct Job {
    std::vector<std::string> variants, times, standings;
    const KernelSummary* widest = nullptr;
  };
  const std::vector<std::string> labels = table.JobLabels();
  std::vector<std::string> order;
  std::map<std::string, std::vector<Job>> jobs;
  for (const auto& [place, platform] : std::views::enumerate(platforms)) {
    for (const KernelSummary& kernel : platform.kernels) {
      const auto [entry, added] = jobs.try_emplace(labels[kernel.kernel], platforms.size());
      if (added) order.push_back(entry->first);
      Job& job = entry->second[place];
      job.variants.push_back(OneLine(table.kernels()[kernel.kernel].variant));
      job.times.push_back(kernel.devices == 0 ? "–" : FormatDuration(kernel.median_ns));
      if (const std::string words = Standing(kernel); !words.empty())
        job.standings.push_back(absl::StrCat(job.variants.back(), ": ", words));
      if (job.widest == nullptr || kernel.spread > job.widest->spread) job.widest = &kernel;
    }
  }
  const bool alone = platforms.size() == 1;
  Table made{"", {{"job"}}, alone ? 2U : 1U, {}};
  if (alone) made.rows[0].emplace_back("verdict");
  for (const std::string& label : order) {
    made.rows.push_back({OneLine(label)});
    if (alone) made.rows.back().push_back(absl::StrJoin(jobs[label][0].standings, ", "));
  }
  for (size_t place = 0; place < platforms.size(); ++place) {
    std::vector<std::string> usual;  // The variants that the heading names.
    for (const auto& [row, label] : std::views::enumerate(order)) {
      Job job = jobs[label][place];
      if (usual.empty()) usual = job.variants;
      for (size_t index = 0; index < job.times.size() && job.variants != usual; ++index)
        job.times[index] = absl::StrCat(job.variants[index], " ", job.times[index]);
      made.rows[row + 1].push_back(absl::StrJoin(job.times, " / "));
      if (platforms.size() < kScreenPlatforms)
        made.rows[row + 1].push_back(job.widest == nullptr ? "" : SpreadWords(*job.widest));
    }
    made.rows[0].push_back((alone ? "" : Letter(place) + ": ") + absl::StrJoin(usual, " / "));
    if (platforms.size() < kScreenPlatforms) made.rows[0].emplace_back("spread");
  }
  const auto model = [&](const PlatformSummary& own) {
    return table.platforms()[own.platform].model;
  };
  if (static_cast<size_t>(std::ranges::count(platforms, model(platforms[0]), model)) <
      platforms.size())
    made.remarks.emplace_back(
        "A job's size can follow the model, so do not compare across models.");
  return made;
}

}  // namespace

Story TellFleet(const Gathered& gathered, size_t most) {
  const FleetTable& table = gathered.table();
  const Screening screening = Screen(table);
  std::set<std::string_view> hosts;
  for (const FleetDevice& device : table.devices()) hosts.insert(device.host);
  Story story;
  story.title = absl::StrCat(CountOf(table.results(), "result"), " from ",
                             CountOf(table.devices().size(), "device"), " on ",
                             CountOf(hosts.size(), "host"));
  story.notes = TroubleLines(gathered);
  KeepFirst(story.notes, most);
  story.notes.append_range(FailureCounts(gathered.run().failures()));
  story.answers = {{OutlierVerdict(screening, table.devices().size()), {}}};
  story.tables = {OutlierTable(table, screening), PlatformTable(table, Aggregate(table))};
  for (Table& own : story.tables) KeepFirst(own, most);
  return story;
}

std::vector<Table> KernelTables(const FleetTable& table) {
  const std::vector<std::string> labels = table.JobLabels();
  const std::vector<PlatformSummary> platforms = Aggregate(table);
  std::vector<Table> tables;
  for (const auto& [place, summary] : std::views::enumerate(platforms)) {
    const Platform& platform = table.platforms()[summary.platform];
    Table& made = tables.emplace_back();
    made.title = absl::StrCat(platforms.size() > 1 ? Letter(place) + ": " : "",
                              OneLine(platform.model), ", driver ", OneLine(platform.driver));
    made.rows = {{"job", "variant", "against the first", "median", "spread", "fastest", "slowest",
                  "devices"}};
    made.left = 3;
    for (const KernelSummary& kernel : summary.kernels) {
      const auto time = [&](double ns, size_t fewest) {
        return kernel.devices < fewest ? "" : FormatDuration(ns);
      };
      made.rows.push_back({OneLine(labels[kernel.kernel]),
                           OneLine(table.kernels()[kernel.kernel].variant), Standing(kernel),
                           time(kernel.median_ns, 1), SpreadWords(kernel),
                           time(kernel.fastest_ns, 2), time(kernel.slowest_ns, 2),
                           FormatCount(static_cast<double>(kernel.devices))});
    }
  }
  return tables;
}

std::string RenderFleet(const Gathered& gathered) {
  const FleetTable& table = gathered.table();
  if (table.devices().empty()) return Paragraph(FailureCounts(gathered.run().failures()));
  Story story = TellFleet(gathered, kScreenLines);
  std::vector<Table> tables = KernelTables(table);
  size_t lines = 0;
  for (const Table& own : tables) lines += own.rows.size() + 2;
  if (lines > kScreenRows) {
    const std::vector<PlatformSummary> platforms = Aggregate(table);
    tables = {
        JobTable(table, std::span(platforms).first(std::min(platforms.size(), kScreenPlatforms)))};
    if (platforms.size() > kScreenPlatforms || tables[0].rows.size() > kScreenRows + 2)
      tables[0].remarks.emplace_back("A report has the rest: -o FILE.html");
    KeepFirst(tables[0], kScreenRows);
  } else if (tables.size() == 1) {
    tables[0].title = "";
  }
  story.tables.append_range(tables);
  return RenderStory(story);
}

}  // namespace gpucmp
