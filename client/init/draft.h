// A job for existing kernels, before it is text.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/init/listing.h"
#include "client/init/source_text.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

struct Draft {
  // An entry of [data].
  struct Datum {
    std::string name;
    v1::Parameter parameter;  // The most telling of those that get it.
    Access access;
    bool pitch = false;
    bool bound = false;
    bool counted = false;
    int factor = 1;
    std::string count;  // Where a source tells it.
    std::vector<std::string> remarks;
  };
  struct Launch {
    std::string kernel;
    std::vector<std::string> args;
    std::map<std::string, std::string> symbols;
    bool dynamic_shared = false;

    bool operator==(const Launch&) const = default;
  };
  // One kernel of each source.
  struct Step {
    std::vector<Launch> launches;  // One for each listing.
    int axes = 1;
    uint64_t side = 0;  // Of its group, where a source hints at it.
    std::vector<uint64_t> required_group;
  };

  std::vector<Listing> listings;
  std::vector<Datum> data;
  std::vector<Step> steps;
  std::vector<std::string> left_out;  // Kernels and variables, each with the reason.
};

// Pairs the kernels of the sources, and their parameters. InvalidArgument if no kernels pair.
absl::StatusOr<Draft> MakeDraft(std::vector<Listing> listings);

}  // namespace gpucmp
