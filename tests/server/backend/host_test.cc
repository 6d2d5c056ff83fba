#include "server/backend/host.h"

#include "common/api.h"
#include "server/backend/compiler_input.h"
#include "server/backend/ptxas_log.h"
#include "tests/matchers.h"

namespace gpucmp {
namespace {

using Support = v1::ApiSupport;
using testing::HasSubstr;
using Found = std::vector<FoundDevice>;

FoundDevice Device(const std::string& uuid, v1::Api api) {
  FoundDevice found;
  found.nvidia = uuid.starts_with("GPU");
  found.device.set_uuid(uuid);
  found.device.set_kind(found.nvidia ? v1::Device::GPU : v1::Device::CPU);
  Support& support = *found.device.add_apis();
  support.set_api(api);
  support.set_state(Support::READY);
  support.set_version(uuid);
  return found;
}

TEST(Host, MatchesTheApisByUuidAndPutsGpusFirst) {
  const Host host = JoinDevices(
      Found{Device("GPU-a", v1::CUDA), Device("GPU-b", v1::CUDA)},
      {Device("CPU-c", v1::OPENCL), Device("GPU-b", v1::OPENCL), Device("GPU-a", v1::OPENCL)},
      true);
  ASSERT_EQ(host.inventory.devices_size(), 3);
  EXPECT_EQ(SupportFor(host.inventory.devices(0), v1::OPENCL).version(), "GPU-a");
  EXPECT_EQ(SupportFor(host.inventory.devices(1), v1::OPENCL).version(), "GPU-b");
  EXPECT_EQ(SupportFor(host.inventory.devices(2), v1::CUDA).state(), Support::NOT_APPLICABLE);
  EXPECT_EQ(host.inventory.unusable_gpu(), "");
}

TEST(Host, TheCpuNeverStandsInForTheGpusOpenCl) {
  const Host host =
      JoinDevices(Found{Device("GPU-a", v1::CUDA)}, {Device("CPU-c", v1::OPENCL)}, true);
  const Support& support = SupportFor(host.inventory.devices(0), v1::OPENCL);
  EXPECT_EQ(support.state(), Support::BROKEN);
  EXPECT_THAT(support.reason(), HasSubstr("libnvidia-opencl.so.1"));
  EXPECT_FALSE(host.factories.contains({"GPU-a", v1::OPENCL}));
}

TEST(Host, TellsABrokenDriverFromNoGpu) {
  const Found cpu = {Device("CPU-c", v1::OPENCL)};
  EXPECT_THAT(JoinDevices(absl::UnavailableError("mismatch"), cpu, true).inventory.unusable_gpu(),
              HasSubstr("mismatch"));
  EXPECT_EQ(JoinDevices(absl::UnavailableError("no driver"), cpu, false).inventory.unusable_gpu(),
            "");
  const Host hidden = JoinDevices(absl::NotFoundError("all are hidden"), cpu, true);
  EXPECT_EQ(hidden.inventory.unusable_gpu(), "");
  EXPECT_THAT(SupportFor(hidden.inventory.devices(0), v1::CUDA).reason(),
              HasSubstr("all are hidden"));
}

TEST(Host, WithoutAToolkitCudaIsBrokenOnAnNvidiaGpu) {
  const Host host =
      JoinDevices(absl::UnimplementedError("no toolkit"), {Device("GPU-a", v1::OPENCL)}, true);
  EXPECT_EQ(SupportFor(host.inventory.devices(0), v1::CUDA).state(), Support::BROKEN);
  EXPECT_EQ(host.inventory.unusable_gpu(), "");
}

TEST(PtxasLog, ReadsTheRightKernel) {
  const std::string log = R"(ptxas info    : Function properties for k2
ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 4 registers, used 0 barriers
ptxas info    : Function properties for k
ptxas         .     152 bytes stack frame, 288 bytes spill stores, 280 bytes spill loads
ptxas info    : Used 32 registers, used 1 barriers, 1024 bytes smem
)";
  EXPECT_EQ(ParsePtxasLog(log, "k").ShortDebugString(),
            "registers: 32 spill_store_bytes: 288 spill_load_bytes: 280 stack_bytes: 152 "
            "shared_bytes: 1024");
  EXPECT_FALSE(ParsePtxasLog(log, "other").has_registers());
}

TEST(CompilerInput, LogsNameTheSourcesOwnLines) {
  const auto source =
      Parse<v1::ProgramSource>("source { name: 'a.cl' } defines { key: 'N' value: '1' }");
  EXPECT_EQ(WithSourceLines("<kernel>:6:17: error\n<kernel>:1:9: note", source),
            "a.cl:4:17: error\ndefines:1:9: note");
}

}  // namespace
}  // namespace gpucmp
