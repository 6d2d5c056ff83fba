#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpucmp/v1/diff.pb.h"

namespace gpucmp {

using RemarkList = google::protobuf::RepeatedPtrField<v1::Remark>;

// Collects what is said of single kernels on single devices, and says each thing once.
class Remarks {
 public:
  // `kernel` is empty for the device as a whole.
  void Add(const std::string& text, const std::string& kernel, const std::string& device);

  // One for each text and set of devices, those with the most devices first.
  RemarkList Fold() const;

 private:
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> devices_;
};

}  // namespace gpucmp
