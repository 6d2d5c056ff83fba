// What many hosts say alike, said once.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// Texts that are the same but for the name of their host.
class FoldedHosts {
 public:
  // Returns the index of the text's group.
  size_t Add(const std::string& host, const std::string& text);

  // In the order of their first texts. A list such as gpu[1-4] stands for the first mention of the
  // host, or else comes before the text.
  std::vector<std::string> Texts() const;

 private:
  std::map<std::string, size_t> indices_;
  std::vector<std::pair<std::string, std::vector<std::string>>> groups_;
};

// A line for each cause, with the hosts if there are several, and with the points unless it holds
// for all `points` of its job.
std::vector<std::string> FoldFailures(const std::vector<const v1::Failure*>& failures,
                                      bool several_hosts, size_t points);

}  // namespace gpucmp
