#include <algorithm>
#include <map>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/report/charts.h"
#include "client/report/diff_summary.h"
#include "client/report/fleet_summary.h"
#include "client/report/formats.h"
#include "client/report/heat_map.h"
#include "client/report/markup.h"
#include "client/report/outline.h"
#include "client/report/record.h"
#include "client/report/summary.h"
#include "common/embedded_files.h"
#include "common/version.h"

namespace gpucmp {

const EmbeddedFiles& PageFiles();
const EmbeddedFiles& ChartJsFiles();

namespace {

using Node = pugi::xml_node;

// With more devices than this, the page has only the fleet's summary.
constexpr size_t kMostDevicesInFull = 16;

constexpr size_t kMostRows = 200;

Node Add(Node parent, const char* tag, const char* style, absl::string_view text = "") {
  return WithAttribute(AddElement(parent, tag, text), "class", style);
}

// A part of the page that opens on a click.
Node AddFolded(Node parent, absl::string_view summary, const char* style = "more") {
  const Node details = Add(parent, "details", style);
  AddElement(details, "summary", summary);
  return details;
}

// The job's name stands out from its parameters, which follow two spaces.
void AddTitle(Node parent, const std::string& title) {
  const size_t end = std::min(title.find("  "), title.size());
  AddElement(parent, "b", title.substr(0, end));
  AppendText(parent, title.substr(end));
}

// Further lines, such as a compiler's log, keep their shape.
void AddNotes(Node parent, const std::vector<std::string>& notes, const char* style) {
  if (notes.empty()) return;
  const Node list = Add(parent, "ul", style);
  for (const std::string& note : notes) {
    const std::pair<std::string, std::string> lines =
        absl::StrSplit(note, absl::MaxSplits('\n', 1));
    const Node item = AddElement(list, "li", lines.first);
    if (!lines.second.empty()) AddElement(item, "pre", lines.second);
  }
}

void AddAnswers(Node parent, const Story& story, bool troubled) {
  for (const Answer& answer : story.answers) {
    const Node box = Add(parent, "div", troubled ? "answer troubled" : "answer");
    const char* style = "verdict";
    for (const absl::string_view line : absl::StrSplit(answer.verdict, '\n'))
      Add(box, "p", std::exchange(style, "detail"), line);
    if (answer.reasons.empty()) continue;
    const Node reasons = Add(box, "dl", "reasons");
    for (const Reason& reason : answer.reasons) {
      if (!reason.label.empty()) AddElement(reasons, "dt", reason.label);
      Add(reasons, "dd", reason.label.empty() ? "proof" : "claim", reason.text);
    }
  }
  AddNotes(parent, story.notes, "notes");
}

// Returns the rows' parent.
Node AddTable(Node parent, const Table& table) {
  if (IsEmpty(table)) return {};
  const Node card = Add(parent, "div", "card");
  if (!table.title.empty()) AddElement(card, "h3", table.title);
  const Node grid = AddElement(Add(card, "div", "scroll"), "table");
  const Node head = AddElement(grid, "thead");
  const Node body = AddElement(grid, "tbody");
  const std::vector<size_t> columns = FilledColumns(table.rows);
  for (const Row& row : table.rows) {
    const bool headings = &row == table.rows.data();
    const Node line = AddElement(headings ? head : body, "tr");
    for (const size_t column : columns)
      Add(line, headings ? "th" : "td", column < table.left ? "words" : "number", row[column]);
  }
  AddNotes(card, table.remarks, "remarks");
  return body;
}

void AddTables(Node parent, std::span<const Table> tables) {
  for (const Table& table : tables) AddTable(parent, table);
}

void AddFigures(Node parent, const std::vector<Figure>& figures, const char* style = "grid") {
  Node grid;
  for (const Figure& figure : figures) {
    if (figure.chart.empty()) continue;
    if (grid.empty()) grid = Add(parent, "div", style);
    const Node card = Add(grid, "figure", "card");
    AddElement(card, "h3", figure.title);
    WithAttribute(Add(card, "div", "chart"), "data-chart", figure.chart);
    AddElement(card, "figcaption", figure.caption);
  }
}

Node AddFacts(Node parent, absl::string_view title, const std::vector<Fact>& facts) {
  const Node card = Add(parent, "div", "card");
  AddElement(card, "h3", title);
  const Node list = Add(card, "dl", "facts");
  for (const Fact& fact : facts) {
    AddElement(list, "dt", fact.name);
    AddElement(list, "dd", fact.value);
  }
  return card;
}

// page/heat.js draws it.
void AddHeatMap(Node parent, const HeatMap& map) {
  if (map.kernels.empty()) return;
  const Node card = Add(parent, "figure", "card");
  AddElement(card, "h3", map.title);
  const Node heat = WithAttribute(Add(card, "div", "heat"), "data-devices", map.devices);
  const Node rows = AddElement(heat, "ul");
  for (const auto& [kernel, cells] : map.kernels)
    WithAttribute(AddElement(rows, "li", kernel), "data-cells", cells);
  AddElement(card, "figcaption", map.caption);
}

// Returns the section that it makes.
Node AddSummary(Node parent, const Story& story, bool troubled) {
  const Node section = Add(parent, "section", "device fleet");
  AddTitle(AddElement(section, "h1"), story.title);
  AddAnswers(section, story, troubled);
  AddTables(section, story.tables);
  return section;
}

// Writes the page's body. Its text needs no script, which CI systems often block.
class Page {
 public:
  explicit Page(std::optional<double> threshold) : threshold_(threshold) {}

  // Returns its title.
  std::string AddPart(Node parent, const Part& part) {
    const Node section = Add(parent, "section", "device");
    const bool alone = part.chapters.size() == 1;
    const Story story = alone ? Tell(part.chapters[0], threshold_) : Tell(part, threshold_);
    AddTitle(AddElement(section, "h1"), story.title);
    Add(section, "p", "place", Where(*part.results[0]));
    if (alone) {
      AddChapter(section, part.chapters[0], story);
    } else {
      AddChapters(section, part, story);
    }
    AddElement(section, "h2", "Hardware and software");
    const Node grid = Add(section, "div", "grid");
    AddFacts(grid, "Device", DeviceFacts(*part.results[0]));
    AddFacts(grid, "Environment", EnvironmentFacts(*part.results[0]));
    return absl::StrCat(story.title, " on ", part.results[0]->device().name());
  }

  // The files that the jobs have named, each once.
  void AddSources(Node parent) const {
    if (sources_.empty()) return;
    const Node folded = AddFolded(parent, "Sources");
    for (size_t index = 0; index < sources_.size(); ++index) {
      const Node file = AddFolded(folded, sources_[index]->name());
      AddElement(WithAttribute(file, "id", absl::StrCat("source-", index)), "pre",
                 sources_[index]->content());
    }
  }

 private:
  bool Troubled(const Results& results) const {
    return std::ranges::any_of(
        results, [&](const v1::Result* result) { return IsTroubled(*result, threshold_); });
  }

  void AddChapters(Node parent, const Part& part, const Story& summary) {
    AddAnswers(parent, summary, Troubled(part.results));
    Node row = AddTable(parent, summary.tables[0]).first_child();
    AddFigures(
        parent,
        {RatiosFigure(part.results), SharesFigure(part.results), RooflineFigure(part.results)},
        "grid overview");
    AddElement(parent, "h2", "Jobs");
    for (const Chapter& chapter : part.chapters) {
      const std::string id = absl::StrCat("job-", ++jobs_);
      const Story story = Tell(chapter, threshold_);
      AddChapter(WithAttribute(AddFoldedStory(parent, story, chapter.results), "id", id), chapter,
                 story);
      for (const v1::Result* result : chapter.results) {
        WithAttribute(row, "class",
                      Troubled({result})                                   ? "troubled"
                      : std::ranges::any_of(result->comparisons(), HasGap) ? "gap"
                                                                           : "");
        const Node cell = row.first_child();
        const Node label = cell.first_child();
        WithAttribute(AddElement(cell, "a"), "href", "#" + id).append_move(label);
        row = row.next_sibling();
      }
    }
  }

  Node AddFoldedStory(Node parent, const Story& story, const Results& results) const {
    const Node folded = AddFolded(parent, "", Troubled(results) ? "job troubled" : "job");
    AddTitle(folded.first_child(), story.title);
    const std::string& verdict = story.answers[0].verdict;
    AddElement(folded.first_child(), "span", verdict.substr(0, verdict.find('\n')));
    return folded;
  }

  void AddChapter(Node parent, const Chapter& chapter, const Story& story) {
    if (const std::string& words = chapter.results[0]->definition().description(); !words.empty())
      Add(parent, "p", "description", words);
    if (!chapter.sweep) return AddResult(parent, *chapter.results[0], story);
    AddAnswers(parent, story, Troubled(chapter.results));
    std::vector<Figure> figures = SweepFigures(*chapter.sweep);
    figures.push_back(RooflineFigure(chapter.results));
    AddFigures(parent, figures);
    // The other tables are those of single points.
    AddTable(parent, story.tables[0]);
    AddElement(parent, "h2", "Points");
    for (const v1::Result* point : chapter.results) {
      const Story own = Tell(*point, threshold_);
      AddResult(AddFoldedStory(parent, own, {point}), *point, own);
    }
  }

  void AddResult(Node parent, const v1::Result& result, const Story& story) {
    AddAnswers(parent, story, Troubled({&result}));
    const std::span tables(story.tables);
    const size_t leading = std::min<size_t>(tables.size(), 1);
    AddTables(parent, tables.first(leading));
    AddFigures(parent, {RatiosFigure({&result}), SamplesFigure(result), CausesFigure(result),
                        CostsFigure(result), StartsFigure(result), RooflineFigure({&result})});
    AddTables(parent, tables.subspan(leading));
    const Node grid = Add(AddFolded(parent, "Settings, builds and launches"), "div", "grid");
    for (const v1::VariantResult& variant : result.variants()) {
      const Node card = AddFacts(grid, variant.name(), VariantFacts(variant));
      LinkSources(card, result.definition(), variant.name());
      if (!variant.build_log().empty())
        AddElement(AddFolded(card, "Build log"), "pre", variant.build_log());
    }
    AddFacts(grid, "Measurement", JobFacts(result));
  }

  void LinkSources(Node parent, const v1::Job& job, const std::string& name) {
    const auto variant = std::ranges::find(job.variants(), name, &v1::Variant::name);
    if (variant == job.variants().end()) return;
    const Node links = Add(parent, "p", "links");
    const auto link = [&](const v1::Source& source) {
      if (source.format() == v1::Source::CUBIN || source.content().empty()) return;
      const auto [place, added] =
          places_.try_emplace({source.name(), source.content()}, sources_.size());
      if (added) sources_.push_back(&source);
      WithAttribute(AddElement(links, "a", source.name()), "href",
                    absl::StrCat("#source-", place->second));
    };
    link(variant->source());
    std::ranges::for_each(variant->headers().files(), link);
  }

  std::optional<double> threshold_;
  int jobs_ = 0;
  std::vector<const v1::Source*> sources_;
  std::map<std::pair<std::string_view, std::string_view>, size_t> places_;  // By name and content.
};

std::string Markup(const pugi::xml_document& document) {
  // HTML has no empty-element tags. Single quotes leave the charts' JSON as short as it is.
  return Serialize(document, pugi::format_raw | pugi::format_no_declaration |
                                 pugi::format_no_empty_element_tags |
                                 pugi::format_attribute_single_quote);
}

// Ends the body, and makes a page of it.
std::string Finish(pugi::xml_document& body, const std::string& title) {
  const Node footer =
      AddElement(body, "footer", absl::StrCat("Written by gpucmp ", Version(), "."));
  AddElement(AddFolded(footer, "Charts are drawn by Chart.js, under this licence"), "pre",
             ChartJsFiles().at("license"));
  pugi::xml_document head;
  AppendText(head.append_child("title"), title + " · gpucmp");
  const EmbeddedFiles& files = PageFiles();
  // In one pass, so that a name which looks like one of these marks stays as it is.
  return absl::StrReplaceAll(files.at("page.html"),
                             {{"{{title}}", Markup(head)},
                              {"{{style}}", files.at("page.css")},
                              {"{{body}}", Markup(body)},
                              {"{{library}}", ChartJsFiles().at("code")},
                              {"{{script}}", files.at("axes.js") + files.at("charts.js") +
                                                 files.at("heat.js") + files.at("page.js")}});
}

}  // namespace

std::string ToHtml(const Gathered& gathered, std::optional<double> threshold) {
  const v1::Run& run = gathered.run();
  const size_t devices = gathered.table().devices().size();
  pugi::xml_document body;
  const Node main = body.append_child("main");
  if (devices > 1) {
    const Node fleet =
        AddSummary(main, TellFleet(gathered, kMostRows), gathered.exit() != Exit::kOk);
    for (const HeatMap& map : HeatMapsOf(gathered.table())) AddHeatMap(fleet, map);
    AddTables(fleet, KernelTables(gathered.table()));
  }
  if (!run.failures().empty()) {
    const Node box = Add(main, "div", "answer troubled failures");
    Add(box, "p", "verdict", "Jobs with no result");
    AddNotes(box, FailureLines(run), "notes");
  }
  Page page(threshold);
  std::string title = "Nothing was measured";
  if (gathered.whole() && devices <= kMostDevicesInFull) {
    for (const Part& part : Outline(run)) title = page.AddPart(main, part);
  }
  page.AddSources(main);
  return Finish(body, devices > 1 ? Plural(static_cast<double>(devices), "device") : title);
}

std::string ToHtml(const FleetDiff& diff, const std::string& title) {
  pugi::xml_document body;
  const Node section = AddSummary(body.append_child("main"), TellDiff(diff.diff, title, kMostRows),
                                  diff.diff.exit_status() != 0);
  for (const auto& [cohort, pairs] : std::views::zip(diff.diff.cohorts(), diff.pairs)) {
    AddElement(section, "h2", CohortName(cohort));
    AddFigures(section, {ChangesFigure(cohort)});
    if (cohort.devices_size() > 1) AddHeatMap(section, HeatMapOf(pairs));
  }
  return Finish(body, title);
}

}  // namespace gpucmp
