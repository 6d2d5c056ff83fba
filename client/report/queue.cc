#include "client/report/queue.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/report/table.h"
#include "common/text.h"

namespace gpucmp {

std::string RenderStatus(const v1::GetStatusResponse& status) {
  std::string text =
      absl::StrCat(OneLine(status.host()), ", where you are ", OneLine(status.user()), "\n");
  for (const v1::DeviceStatus& device : status.devices()) {
    absl::StrAppend(&text, "\n  ", device.index(), "  ", OneLine(device.name()), ": ",
                    absl::AsciiStrToLower(v1::DeviceStatus::State_Name(device.state())), ", ",
                    Plural(device.workers(), "worker"), "\n");
    if (!device.refusal().empty()) absl::StrAppend(&text, "     It is ", device.refusal(), ".\n");
    std::vector<Row> rows = {{"   place", "user", "job", "for"}};
    for (const v1::QueuedJob& job : device.jobs()) {
      rows.push_back({job.running()      ? "   running"
                      : rows.size() == 1 ? "   waiting"
                                         : absl::StrCat("   ", rows.size() - 1),
                      OneLine(job.user()), OneLine(job.job()),
                      absl::StrFormat("%.1f s", job.age_s())});
    }
    if (rows.size() > 1) text += RenderTable(rows, 3);
  }
  return text;
}

}  // namespace gpucmp
