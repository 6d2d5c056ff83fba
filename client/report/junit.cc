#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/report/cases.h"
#include "client/report/formats.h"
#include "client/report/markup.h"
#include "client/report/record.h"
#include "client/report/summary.h"
#include "common/status_macros.h"

namespace gpucmp {
namespace {

pugi::xml_node WithCounts(pugi::xml_node node, const std::string& name) {
  WithAttribute(node, "name", name);
  for (const char* count : {"tests", "failures", "errors", "skipped"})
    node.append_attribute(count).set_value(0);
  return node;
}

void Count(pugi::xml_node suite, const char* what) {
  for (const pugi::xml_node node : {suite, suite.parent()})
    node.attribute(what).set_value(node.attribute(what).as_uint() + 1);
}

pugi::xml_node AddSuite(pugi::xml_node root, const v1::Result& result) {
  const pugi::xml_node suite =
      WithCounts(AddElement(root, "testsuite"),
                 absl::StrCat(DeviceLabel(result), " ", result.device().name()));
  WithAttribute(suite, "hostname", result.host());
  // The schema's time has neither a zone nor a fraction.
  WithAttribute(suite, "timestamp", result.started().substr(0, sizeof("2000-01-01T00:00:00") - 1));
  const pugi::xml_node properties = AddElement(suite, "properties");
  for (const Fact& fact : DeviceFacts(result))
    WithAttribute(WithAttribute(AddElement(properties, "property"), "name", fact.name), "value",
                  fact.value);
  return suite;
}

pugi::xml_node AddTest(pugi::xml_node suite, const std::string& job, const std::string& name) {
  Count(suite, "tests");
  return WithAttribute(WithAttribute(AddElement(suite, "testcase"), "classname", job), "name",
                       name);
}

// A finding is what JUnit calls a failure. What kept a test from its answer is an error.
void AddProblem(pugi::xml_node test, Exit exit, const std::string& type, const std::string& text) {
  const bool finding = exit == Exit::kFinding;
  Count(test.parent(), finding ? "failures" : "errors");
  const pugi::xml_node problem = AddElement(test, finding ? "failure" : "error", text);
  WithAttribute(WithAttribute(problem, "message", Shorten(text, 500)), "type", type);
}

void AddCase(pugi::xml_node suite, const Case& item, std::optional<double> threshold) {
  const v1::VariantResult& variant = *item.variant;
  const bool ran = variant.status() == v1::VariantResult::OK;
  const pugi::xml_node test = AddTest(
      suite, item.job + JobTitle(*item.result).substr(item.result->job().size()), variant.name());
  WithAttribute(test, "time", absl::StrFormat("%.9f", std::max(variant.median_ns(), 0.0) / 1e9));
  const std::string account = Account(item, threshold);
  if (item.exit != Exit::kOk) {
    AddProblem(test, item.exit,
               !ran                          ? v1::VariantResult::Status_Name(variant.status())
               : item.exit == Exit::kFinding ? "FINDING"
                                             : "INCOMPLETE",
               account);
  } else if (Skipped(item)) {
    Count(suite, "skipped");
    WithAttribute(AddElement(test, "skipped"), "message", variant.message());
  } else if (!account.empty()) {
    AddElement(test, "system-out", account);
  }
}

}  // namespace

absl::Status WriteJunit(const Gathered& gathered, std::optional<double> threshold, Write write) {
  const v1::Run& run = gathered.run();
  pugi::xml_document document;
  const pugi::xml_node root = WithCounts(document.append_child("testsuites"), "gpucmp");
  std::map<std::string, pugi::xml_node> suites;
  RETURN_IF_ERROR(ForAllCases(gathered, threshold, [&](std::span<const Case> cases) {
    for (const Case& item : cases) {
      pugi::xml_node& suite = suites[DeviceLabel(*item.result)];
      if (suite.empty()) suite = AddSuite(root, *item.result);
      AddCase(suite, item, threshold);
    }
    return absl::OkStatus();
  }));
  if (!run.failures().empty()) {
    const pugi::xml_node suite = WithCounts(AddElement(root, "testsuite"), "Jobs with no result");
    // Readers of JUnit keep only one test of each name.
    int number = 0;
    for (const v1::Failure& failure : run.failures()) {
      AddProblem(AddTest(suite, failure.job(), absl::StrCat("failure ", ++number)),
                 ExitFor(failure), v1::Failure::Kind_Name(failure.kind()), failure.message());
    }
  }
  return write(Serialize(document, pugi::format_default));
}

}  // namespace gpucmp
