#pragma once

#include <gtest/gtest.h>

#include "common/api.h"
#include "server/worker/discovery.h"
#include "server/worker/warm_device.h"

namespace gpucmp {

// Runs a test in each API on the host's first device: its GPU, or else the CPU.
class EachBackend : public testing::TestWithParam<v1::Api> {
 protected:
  void SetUp() override {
    ASSERT_GT(host().inventory.devices_size(), 0) << "install pocl-opencl-icd";
    const v1::ApiSupport& support = SupportFor(device(), GetParam());
    if (support.state() == v1::ApiSupport::NOT_APPLICABLE) GTEST_SKIP() << support.reason();
    static auto* const warm = new WarmDevice(host(), device(), DiskCache("", 0));
    const absl::StatusOr<Runtime*> opened = warm->Get(GetParam());
    ASSERT_TRUE(opened.ok()) << opened.status() << support.reason();
    runtime_ = *opened;
  }

  static const v1::Device& device() { return host().inventory.devices(0); }
  Runtime& runtime() const { return *runtime_; }

 private:
  static const Host& host() {
    static const auto* const found = new Host(DiscoverHost());
    return *found;
  }

  Runtime* runtime_ = nullptr;
};

#define FOR_EACH_BACKEND(suite)                                                \
  INSTANTIATE_TEST_SUITE_P(Each, suite, testing::Values(v1::CUDA, v1::OPENCL), \
                           [](const auto& info) { return ApiName(info.param); })

template <typename Value>
std::vector<Value> Contents(const Memory& memory, size_t count) {
  std::vector<Value> values(count);
  EXPECT_TRUE(memory.Download(0, std::as_writable_bytes(std::span(values))).ok());
  return values;
}

}  // namespace gpucmp
