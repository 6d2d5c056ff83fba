#include "client/init/job_text.h"

#include <toml++/toml.h>

#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/init/guess.h"
#include "common/job/job_file.h"
#include "common/job/type.h"
#include "common/text.h"

namespace gpucmp {
namespace {

std::string String(const std::string& text) {
  const toml::value<std::string> value(ValidUtf8(text));
  std::ostringstream out;
  out << toml::toml_formatter(value, toml::format_flags::allow_unicode_strings);
  return out.str();
}

std::string Strings(const std::vector<std::string>& texts) {
  return absl::StrCat(
      "[",
      absl::StrJoin(texts, ", ",
                    [](std::string* out, const std::string& text) { *out += String(text); }),
      "]");
}

std::string Table(const std::map<std::string, std::string>& table, const char* between) {
  return absl::StrJoin(table, between, [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.first, " = ", String(entry.second));
  });
}

std::string Comment(const std::string& text) {
  std::string line = Printable(text);
  std::ranges::replace(line, '\n', ' ');
  return absl::StrCat("# ", line, "\n");
}

std::string Line(const std::string& text, const std::string& doubt = "") {
  return doubt.empty() ? text + "\n" : absl::StrCat(text, "  ", Comment("guess: " + doubt));
}

std::string Variant(const Listing& listing, const BuildSettings& settings) {
  std::string text = absl::StrCat("\n[variants.", listing.name, "]\n",
                                  Line("source = " + String(listing.path), listing.remark));
  if (KindOfSource(listing.path).second != v1::Source::FORMAT_UNSPECIFIED) return text;
  if (!settings.flags.empty())
    text += Line("options = " + String(absl::StrJoin(settings.flags, " ")));
  if (!settings.include_dirs.empty())
    text += Line("include_dirs = " + Strings(settings.include_dirs));
  return text;
}

// As much as the other API's __local arguments take.
std::string SharedBytes(const Draft& draft, const Draft::Step& step) {
  int bytes = 0;
  for (const Draft::Datum& datum : draft.data) {
    const auto takes = [&](const Draft::Launch& launch) {
      return std::ranges::contains(launch.args, datum.name);
    };
    if (datum.parameter.kind() == v1::Parameter::LOCAL && std::ranges::any_of(step.launches, takes))
      bytes += ParseType(datum.parameter.type()).value_or(Type{Type::kFloat, 4, 4}).size();
  }
  return Line(absl::StrCat("shared_bytes = \"", MostGroupThreads(draft), " * ",
                           bytes > 0 ? bytes : 8, "\""),
              "as much for each thread of a group");
}

// The keys in which the launch of one source differs from that of `base`, or else all of them.
std::string Launch(const Draft& draft, const Draft::Step& step, size_t source,
                   const Draft::Launch* base) {
  const Draft::Launch& launch = step.launches[source];
  std::string text;
  if (base == nullptr || base->kernel != launch.kernel)
    text += Line("kernel = " + String(launch.kernel),
                 launch.kernel == step.launches[0].kernel
                     ? ""
                     : "the counterpart of " + step.launches[0].kernel);
  if (base == nullptr || base->args != launch.args) text += Line("args = " + Strings(launch.args));
  if (base == nullptr) {
    const std::vector<uint64_t> group = GuessGroup(step);
    text += Line("threads = " + Strings(std::vector<std::string>(group.size(), "n")),
                 "work-items in all, along each axis");
    text += Line(absl::StrCat("group = [", absl::StrJoin(group, ", "), "]"),
                 step.required_group.empty() ? "use your program's block size" : "");
  }
  if (launch.dynamic_shared && (base == nullptr || !base->dynamic_shared))
    text += SharedBytes(draft, step);
  if (!launch.symbols.empty() && (base == nullptr || base->symbols != launch.symbols))
    text += Line(absl::StrCat("symbols = { ", Table(launch.symbols, ", "), " }"),
                 "what fills the __constant__ variables");
  return text;
}

std::string Launches(const Draft& draft, size_t source) {
  const std::string key =
      source == 0 ? "launch" : absl::StrCat("variants.", draft.listings[source].name, ".launch");
  const auto same = [&](const Draft::Step& step) {
    return step.launches[source] == step.launches[0];
  };
  if (source > 0 && std::ranges::all_of(draft.steps, same)) return "";
  if (const Draft::Step& step = draft.steps[0]; draft.steps.size() == 1) {
    const std::string keys =
        Launch(draft, step, source, source == 0 ? nullptr : step.launches.data());
    return keys.empty() ? "" : absl::StrCat("\n[", key, "]\n", keys);
  }
  std::string text = source > 0 ? ""
                                : "\n" + Comment(
                                             "guess: the kernels run in this order, and are timed "
                                             "together; --kernel picks one");
  for (const Draft::Step& step : draft.steps)
    absl::StrAppend(&text, "\n[[", key, "]]\n", Launch(draft, step, source, nullptr));
  return text;
}

}  // namespace

std::string SourcesText(const std::vector<Listing>& listings, const BuildSettings& settings) {
  std::string text;
  for (const Listing& listing : listings) text += Variant(listing, settings);
  return text;
}

std::string JobText(const Draft& draft, const BuildSettings& settings) {
  std::string text =
      Comment("Check each guess against your host code. docs/job-file.md has all keys.");
  for (const std::string& kernel : draft.left_out) text += Comment("Left out: " + kernel);
  const Guess size = GuessSize(draft);
  absl::StrAppend(&text, Line("name = " + String(draft.steps[0].launches[0].kernel)),
                  "\n[params]\n", Line("n = " + size.text, size.doubt), "\n",
                  Comment("Buffers hold random values, unless they have a fill or a file."),
                  "[data]\n");
  for (const Draft::Datum& datum : draft.data) {
    Guess guess = GuessDatum(draft, datum);
    for (const std::string& remark : datum.remarks) absl::StrAppend(&guess.doubt, "; ", remark);
    text += Line(absl::StrFormat("%s = { %s }", datum.name, guess.text), guess.doubt);
  }
  text += Launches(draft, 0);
  for (size_t source = 0; source < draft.listings.size(); ++source)
    absl::StrAppend(&text, Variant(draft.listings[source], settings),
                    source > 0 ? Launches(draft, source) : "");
  return text;
}

}  // namespace gpucmp
