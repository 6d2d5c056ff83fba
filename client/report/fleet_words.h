// What the summaries of a fleet and of a diff say alike.
#pragma once

#include <string>
#include <vector>

#include "client/report/outline.h"
#include "common/fleet/diff.h"
#include "common/fleet/remarks.h"

namespace gpucmp {

// A ratio as "+3.1%", or from twice on as "2.50x".
std::string FormatChange(double ratio);

// A share as "0.4%".
std::string FormatPercent(double share);

// Plural() of a count.
std::string CountOf(size_t count, absl::string_view noun);

// FoldHosts(), cut short to about `width` characters.
std::string HostWords(std::vector<std::string> hosts, size_t width);

// One or two by their labels, or "16 devices on gpu[01-02]".
std::string DeviceWords(const google::protobuf::RepeatedPtrField<std::string>& labels);

// Keeps `most` lines, and then says how many more there were.
void KeepFirst(std::vector<std::string>& lines, size_t most);
void KeepFirst(Table& table, size_t most);

// Such as "fft (cuda) on gpu01:0: faults: ...".
std::vector<std::string> RemarkLines(const RemarkList& remarks);

// One for each cause, with its hosts. Empty without failures.
std::vector<std::string> FailureCounts(const FailureList& failures);

// For a terminal, with the tables' titles.
std::string RenderStory(const Story& story);

}  // namespace gpucmp
