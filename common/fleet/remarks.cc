#include "common/fleet/remarks.h"

#include <algorithm>

namespace gpucmp {

void Remarks::Add(const std::string& text, const std::string& kernel, const std::string& device) {
  devices_[{text, kernel}].push_back(device);
}

RemarkList Remarks::Fold() const {
  RemarkList list;
  std::map<std::pair<std::string, std::vector<std::string>>, v1::Remark*> places;
  for (const auto& [subject, named] : devices_) {
    const auto& [text, kernel] = subject;
    std::vector<std::string> devices = named;
    std::ranges::sort(devices);
    devices.erase(std::ranges::unique(devices).begin(), devices.end());
    v1::Remark*& remark = places[{text, devices}];
    if (remark == nullptr) {
      remark = list.Add();
      remark->set_text(text);
      remark->mutable_devices()->Assign(devices.begin(), devices.end());
    }
    if (!kernel.empty()) remark->add_kernels(kernel);
  }
  std::stable_sort(list.pointer_begin(), list.pointer_end(),
                   [](const v1::Remark* a, const v1::Remark* b) {
                     return a->devices_size() > b->devices_size();
                   });
  return list;
}

}  // namespace gpucmp
