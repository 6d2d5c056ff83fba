#include "client/report/folded_hosts.h"

#include <re2/re2.h>

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/host_list.h"
#include "common/text.h"

namespace gpucmp {
namespace {

constexpr char kHost = '\0';

// With kHost wherever the host's name stands as a word.
std::string WithoutHost(std::string text, const std::string& host) {
  std::erase(text, kHost);
  const auto in_word = [&](size_t at) { return at < text.size() && absl::ascii_isalnum(text[at]); };
  for (size_t at = 0; !host.empty() && (at = text.find(host, at)) != std::string::npos; ++at) {
    if (!in_word(at - 1) && !in_word(at + host.size())) text.replace(at, host.size(), 1, kHost);
  }
  return text;
}

struct Scope {
  size_t count = 0;
  std::set<std::string> jobs;
  std::vector<std::string> points;
};

std::string PointsOf(const Scope& scope, size_t all) {
  if (scope.jobs.size() > 1 || scope.points.size() != scope.count || scope.count >= all ||
      scope.points[0].empty())
    return "";
  return scope.count == 1
             ? absl::StrCat("at ", scope.points[0], ": ")
             : absl::StrCat("from ", scope.points[0], " to ", scope.points.back(), ": ");
}

}  // namespace

size_t FoldedHosts::Add(const std::string& host, const std::string& text) {
  const auto [entry, fresh] = indices_.try_emplace(WithoutHost(text, host), groups_.size());
  if (fresh) groups_.emplace_back(entry->first, 0);
  std::vector<std::string>& hosts = groups_[entry->second].second;
  if (!host.empty() && (hosts.empty() || hosts.back() != host)) hosts.push_back(host);
  return entry->second;
}

std::vector<std::string> FoldedHosts::Texts() const {
  std::vector<std::string> texts;
  for (const auto& [form, hosts] : groups_) {
    const std::string list = Shorten(FoldHosts(hosts), 1000);
    std::string text = hosts.empty() || form.contains(kHost) ? form : kHost + (": " + form);
    if (const size_t first = text.find(kHost); first != std::string::npos)
      text.replace(first, 1, list);
    texts.push_back(absl::StrReplaceAll(text, {{{&kHost, 1}, hosts.size() == 1 ? list : "HOST"}}));
  }
  return texts;
}

std::vector<std::string> FoldFailures(const std::vector<const v1::Failure*>& failures,
                                      bool several_hosts, size_t points) {
  static const RE2& device = *new RE2(R"(, device \d+ \()");
  FoldedHosts folded;
  std::vector<Scope> scopes;
  for (const v1::Failure* failure : failures) {
    std::string message = failure->message();
    if (several_hosts) RE2::Replace(&message, device, " (");
    const bool placed = several_hosts && failure->kind() != v1::Failure::BAD_INPUT &&
                        failure->obstacle() != v1::Failure::INTERRUPTED;
    const size_t index = folded.Add(placed ? failure->host() : "", message);
    Scope& scope = index < scopes.size() ? scopes[index] : scopes.emplace_back();
    ++scope.count;
    scope.jobs.insert(failure->job());
    if (scope.count <= points) scope.points.push_back(failure->point());
  }
  std::vector<std::string> lines = folded.Texts();
  for (size_t index = 0; index < lines.size(); ++index) {
    const Scope& scope = scopes[index];
    const bool counted = scope.count > points && !scope.jobs.contains("");
    lines[index] = absl::StrCat(
        PointsOf(scope, points), lines[index],
        counted ? absl::StrCat(" (", Plural(static_cast<double>(scope.count), "measurement"), ")")
                : "");
  }
  return lines;
}

}  // namespace gpucmp
