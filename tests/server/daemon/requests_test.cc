#include <google/protobuf/unknown_field_set.h>

#include "absl/strings/str_cat.h"
#include "common/device_selection.h"
#include "gpucmp/v1/service.pb.h"
#include "server/daemon/unknown_fields.h"
#include "tests/matchers.h"

namespace gpucmp {
namespace {

using testing::HasSubstr;

// The indices of the selected devices, or the error.
std::string Select(const v1::Inventory& inventory, const std::string& selector,
                   bool every_gpu = false) {
  const auto devices = SelectDevices(inventory, selector, every_gpu);
  if (!devices.ok()) return ErrorOf(devices);
  std::string indices;
  for (const v1::Device& device : *devices) absl::StrAppend(&indices, device.index());
  return indices;
}

TEST(DeviceSelection, BySelector) {
  const auto host = Parse<v1::Inventory>(R"(
    devices { index: 0 kind: GPU name: "NVIDIA H100" uuid: "GPU-aa11" }
    devices { index: 1 kind: GPU name: "NVIDIA RTX 4090" uuid: "GPU-bb22" }
    devices { index: 2 kind: CPU name: "EPYC" uuid: "CPU-cc33" })");
  EXPECT_EQ(Select(host, ""), "0");
  EXPECT_EQ(Select(host, "", true), "01");
  EXPECT_EQ(Select(host, "all"), "012");
  EXPECT_EQ(Select(host, "CPU"), "2");
  EXPECT_EQ(Select(host, "1"), "1");
  EXPECT_EQ(Select(host, "gpu-bb"), "1");
  EXPECT_EQ(Select(host, "4090"), "1");
  EXPECT_EQ(Select(host, "nvidia"), "01");
  EXPECT_THAT(Select(host, "4"),
              HasSubstr("no device matches \"4\"; this host has 0 (NVIDIA H100), 1"));
}

TEST(DeviceSelection, TheCpuOnlyWhereThereIsNoGpu) {
  auto host = Parse<v1::Inventory>("devices { kind: CPU }");
  EXPECT_EQ(Select(host, "", true), "0");
  host.set_unusable_gpu("the driver is broken");
  EXPECT_THAT(Select(host, ""), HasSubstr("the driver is broken"));
  EXPECT_EQ(Select(host, "cpu"), "0");
  EXPECT_THAT(Select({}, ""), HasSubstr("no CUDA or OpenCL device"));
}

TEST(UnknownFields, AreFoundAtAnyDepth) {
  auto request =
      Parse<v1::BenchmarkRequest>("job { variants { launches {} defines { key: 'a' value {} } } }");
  EXPECT_EQ(FindUnknownField(request), std::nullopt);
  v1::Launch& launch = *request.mutable_job()->mutable_variants(0)->mutable_launches(0);
  v1::Launch::GetReflection()->MutableUnknownFields(&launch)->AddVarint(99, 1);
  EXPECT_EQ(FindUnknownField(request), "gpucmp.v1.Launch#99");
}

TEST(UnknownFields, SoAreUnknownValuesOfEnums) {
  EXPECT_EQ(FindUnknownField(Parse<v1::BenchmarkRequest>("settings { cache: 7 }")),
            "gpucmp.v1.Settings#1");
}

}  // namespace
}  // namespace gpucmp
