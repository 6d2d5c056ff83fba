// A GPU in exclusive-process mode, played by the host's first device in OpenCL.
#include "common/job/builtins.h"
#include "server/daemon/device/vetting.h"
#include "server/daemon/planner/planner.h"
#include "server/worker/discovery.h"
#include "server/worker/measurement.h"
#include "tests/matchers.h"

namespace gpucmp {
namespace {

// A real backend that holds the device's only context for as long as it lives.
class OnlyContext final : public Backend {
 public:
  OnlyContext(std::unique_ptr<Backend> real, std::shared_ptr<int> context)
      : context_(std::move(context)), real_(std::move(real)) {}

  std::string CompilerIdentity() const override { return real_->CompilerIdentity(); }
  absl::StatusOr<Program> Build(const v1::ProgramSource& source,
                                const v1::ProgramImage* earlier) override {
    return real_->Build(source, earlier);
  }
  absl::StatusOr<std::unique_ptr<Memory>> Allocate(size_t bytes) override {
    return real_->Allocate(bytes);
  }
  absl::StatusOr<v1::ProgramImage> Compile(const v1::ProgramSource& source) const override {
    return real_->Compile(source);
  }
  absl::StatusOr<std::shared_ptr<std::byte>> Pin(size_t bytes) override {
    return real_->Pin(bytes);
  }
  absl::StatusOr<double> Run(std::span<const Launch> before,
                             std::span<const Launch> timed) override {
    return real_->Run(before, timed);
  }

 private:
  std::shared_ptr<int> context_;
  std::unique_ptr<Backend> real_;
};

// Measures vector-add's OpenCL kernel as variants of alternating APIs. The last one subtracts.
absl::StatusOr<v1::Result> MeasureExclusively(bool in_turn) {
  Host host = DiscoverHost();
  const v1::Device device = host.inventory.devices(0);
  const BackendFactory real = host.factories.at({device.uuid(), v1::OPENCL});
  std::weak_ptr<int> holder;
  for (const v1::Api api : {v1::CUDA, v1::OPENCL}) {
    host.factories[{device.uuid(), api}] = [&]() -> absl::StatusOr<std::unique_ptr<Backend>> {
      if (!holder.expired()) return absl::UnavailableError("the device has its context");
      const auto context = std::make_shared<int>();
      holder = context;
      return std::make_unique<OnlyContext>(real().value(), context);
    };
  }
  v1::Job job = LoadBuiltin("vector-add").value();
  const v1::Variant opencl = job.variants(1);
  job.clear_variants();
  for (const char* name : {"a", "b", "c", "d"}) (*job.add_variants() = opencl).set_name(name);
  std::string& last = *job.mutable_variants(3)->mutable_source()->mutable_content();
  last[last.rfind('+')] = '-';
  v1::Plan plan =
      PlanJob(job, {{"n", "10007"}}, Parse<v1::Settings>("max_time_s: 0.1"), device).value();
  for (const int index : {0, 2}) plan.mutable_variants(index)->mutable_outcome()->set_api(v1::CUDA);
  plan.set_in_turn(in_turn);
  WarmDevice warm(host, device, DiskCache(""));
  HostData data;
  const absl::StatusOr<v1::Result> result =
      Measure(plan, data, warm, [](auto...) {}, [](const auto&) {});
  return result.ok() ? Vet(plan, *result) : result;
}

TEST(InTurn, ChecksAndTimesBothApisWithOneContext) {
  const v1::Result result = MeasureExclusively(true).value();
  EXPECT_TRUE(result.conditions().in_turn());
  for (const v1::VariantResult& variant : result.variants()) {
    EXPECT_EQ(variant.status(), v1::VariantResult::OK) << variant.message();
    EXPECT_FALSE(variant.samples_ns().empty());
  }
  EXPECT_EQ(result.comparisons(0).outputs(), v1::Comparison::IDENTICAL);
  EXPECT_EQ(result.comparisons(1).outputs(), v1::Comparison::IDENTICAL);
  EXPECT_EQ(result.comparisons(2).outputs(), v1::Comparison::DIFFERENT);
}

TEST(InTurn, InterleavingWouldLoseTheSecondApi) {
  const v1::Result result = MeasureExclusively(false).value();
  EXPECT_EQ(result.variants(1).status(), v1::VariantResult::UNAVAILABLE);
  EXPECT_THAT(result.variants(1).message(), testing::HasSubstr("the device has its context"));
}

}  // namespace
}  // namespace gpucmp
