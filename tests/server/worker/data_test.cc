// The data that kernels get, and the built-in jobs' outputs, against references on the host.
#include <cmath>
#include <numeric>
#include <set>

#include "absl/strings/str_cat.h"
#include "common/hash.h"
#include "common/job/builtins.h"
#include "server/daemon/planner/planner.h"
#include "server/worker/check.h"
#include "tests/matchers.h"
#include "tests/server/backend/each_backend.h"

namespace gpucmp {
namespace {

// SplitMix64, by stepping through its stream.
std::vector<uint64_t> Stream(uint64_t state, size_t count) {
  std::vector<uint64_t> words(count);
  for (uint64_t& z : words) {
    z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    z ^= z >> 31;
  }
  return words;
}

v1::BufferPlan PlanOf(const std::string& text) {
  auto plan = Parse<v1::BufferPlan>(text);
  plan.set_element_bytes(ParseType(plan.type()).value().size());
  plan.mutable_first()->set_seed(plan.name());
  return plan;
}

class Data : public EachBackend {
 protected:
  Buffer& Filled(const std::string& plan) {
    if (!pool_) pool_.emplace(runtime(), device(), budget_, host_);
    Buffer& buffer = *pool_->Get(PlanOf(plan)).value();
    const Launch fill = runtime().FillLaunch(buffer.region());
    EXPECT_TRUE(runtime().Run({&fill, 1}).ok());
    return buffer;
  }

  // Runs a built-in job's variant of this API once, and gives each buffer before and after.
  template <typename Value>
  std::array<std::vector<std::vector<Value>>, 2> RunBuiltin(const std::string& name) {
    const v1::Plan plan =
        PlanJob(LoadBuiltin(name).value(), {{"n", "10007"}}, {}, device()).value();
    const v1::VariantPlan& own = plan.variants(GetParam() == v1::CUDA ? 0 : 1);
    v1::VariantResult result;
    BufferPool pool(runtime(), device(), budget_, host_);
    Variant variant{0,          &own,  &result,
                    &runtime(), &pool, runtime().programs().Get(own.program()).value().loaded,
                    {0}};
    const Binding binding = Bind(variant).value();
    std::array<std::vector<std::vector<Value>>, 2> contents;
    for (int after = 0; after < 2; ++after) {
      EXPECT_EQ(
          ErrorOf(after == 0 ? runtime().Run(binding.fill) : RunChecked(variant, [](auto...) {})),
          "OK");
      for (const Buffer* buffer : binding.buffers) {
        contents[after].push_back(
            Contents<Value>(buffer->contents(), buffer->region().bytes / sizeof(Value)));
      }
    }
    EXPECT_THAT(result.findings(), testing::IsEmpty());
    return contents;
  }

  MemoryBudget budget_{UINT64_MAX};

 private:
  HostData host_;
  std::optional<BufferPool> pool_;
};

TEST_P(Data, FloatsAreTheSameOnEveryDevice) {
  for (const auto& [type, precision] : {std::pair{"half", 11}, {"float", 24}, {"double", 53}}) {
    const Buffer& buffer = Filled(absl::StrCat("name: 'x' count: 4001 type: '", type, "'"));
    const int width = buffer.type().width;
    const auto bytes = Contents<uint8_t>(buffer.contents(), buffer.region().bytes);
    const std::vector<uint64_t> words = Stream(Hash64("x"), 4001);
    for (size_t at = 0; at < bytes.size(); at += width) {
      uint64_t found = 0;
      std::memcpy(&found, &bytes[at], width);
      const uint64_t random = words[at / 8] >> (at % 8 * 8) << (64 - 8 * width) >> (64 - precision);
      ASSERT_EQ(DecodeLane(buffer.type(), found), std::ldexp(random, -precision))
          << type << " at byte " << at;
    }
  }
}

TEST_P(Data, IntegersAreBelowAHundred) {
  const auto values =
      Contents<int16_t>(Filled("name: 'x' count: 20001 type: 'short'").contents(), 20001);
  EXPECT_EQ(std::ranges::min(values), 0);
  EXPECT_EQ(std::ranges::max(values), 99);
  EXPECT_NEAR(std::reduce(values.begin(), values.end(), 0.0) / 20001, 49.5, 1);
}

TEST_P(Data, InspectionSeesEverySingleByte) {
  const Buffer& buffer = Filled("name: 'x' count: 5000003 type: 'uchar' first { bits: 7 }");
  const support::Tally untouched = runtime().Inspect(buffer.region()).value();
  EXPECT_EQ(untouched.changed, 0);
  EXPECT_EQ(untouched.first_damage, UINT64_MAX);
  const auto flip = [&](size_t offset) {
    // The memory is the test's own, and only a guard zone is meant to be out of reach.
    auto& memory = const_cast<Memory&>(*buffer.region().memory);
    std::byte value{};
    EXPECT_TRUE(memory.Download(buffer.region().start + offset, {&value, 1}).ok());
    value = ~value;
    EXPECT_TRUE(memory.Upload(buffer.region().start + offset, {&value, 1}).ok());
    return runtime().Inspect(buffer.region()).value();
  };
  const size_t end = support::kGuardBytes + 5000003;
  const support::Tally changed = flip(end - 1);
  EXPECT_EQ(changed.changed, 1);
  EXPECT_NE(changed.digest, untouched.digest);
  EXPECT_EQ(changed.first_damage, UINT64_MAX);
  for (const size_t offset :
       {end + support::kGuardBytes - 1, end, support::kGuardBytes - 1, size_t{0}}) {
    const support::Tally damaged = flip(offset);
    EXPECT_EQ(damaged.first_damage, offset);
    EXPECT_EQ(damaged.digest, changed.digest);
  }
}

TEST_P(Data, TheCheckedRunGuardsAllOfABuffersMemory) {
  const Region wide = Filled("name: 'x' count: 1000 type: 'int'").WideRegion();
  const Launch fill = runtime().FillLaunch(wide);
  for (const size_t offset : {size_t{0}, (size_t{2} << 20) - 4}) {
    ASSERT_TRUE(runtime().Run({&fill, 1}).ok());
    EXPECT_EQ(runtime().Inspect(wide).value().first_damage, UINT64_MAX);
    ASSERT_TRUE(const_cast<Memory*>(wide.memory)->Upload(offset, std::array<std::byte, 4>{}).ok());
    EXPECT_EQ(runtime().Inspect(wide).value().first_damage / 4, offset / 4);
  }
}

TEST_P(Data, BuffersMoveThroughNewMemoryWithinTheirAllowance) {
  const auto homes = [&](const char* count, uint64_t spare_bytes) {
    Buffer buffer(runtime(), budget_, PlanOf(absl::StrCat("type: 'char' count: ", count)), nullptr);
    std::mt19937_64 random(1);
    std::set<const Memory*> memories;
    std::set<uint64_t> starts;
    for (int move = 0; move < 10; ++move) {
      EXPECT_TRUE(buffer.Move(random, spare_bytes).ok());
      memories.insert(buffer.region().memory);
      starts.insert(buffer.region().start);
    }
    EXPECT_GT(starts.size(), 5);
    return memories.size();
  };
  EXPECT_EQ(homes("3000000", 1 << 30), 4);
  EXPECT_EQ(homes("3000000", 5 << 20), 2);
  EXPECT_EQ(homes("1000", 1 << 30), 1);
}

TEST_P(Data, BuffersKeepWithinTheJobsCap) {
  MemoryBudget budget(6 << 20);
  std::mt19937_64 random(1);
  uint64_t spare_bytes = 1 << 30;
  const v1::BufferPlan plan = PlanOf("type: 'char' count: 3000000");
  {
    Buffer first(runtime(), budget, plan, nullptr);
    for (int move = 0; move < 4; ++move) EXPECT_EQ(ErrorOf(first.Move(random, spare_bytes)), "OK");
    Buffer second(runtime(), budget, plan, nullptr);
    EXPECT_THAT(ErrorOf(second.Move(random, spare_bytes)), testing::HasSubstr("6 MiB"));
  }
  EXPECT_EQ(budget.left_bytes, budget.cap_bytes);
}

TEST_P(Data, VectorAdd) {
  const auto [before, after] = RunBuiltin<float>("vector-add");
  ASSERT_EQ(after[2].size(), 10007);
  for (size_t i = 0; i < 10007; ++i) ASSERT_EQ(after[2][i], before[0][i] + before[1][i]) << i;
}

TEST_P(Data, Copy) {
  const auto [before, after] = RunBuiltin<float>("copy");
  EXPECT_THAT(after[1], testing::AllOf(testing::SizeIs(10007), testing::ContainerEq(before[0])));
}

TEST_P(Data, PowerSpectrum) {
  const auto [before, after] = RunBuiltin<float>("power-spectrum");
  ASSERT_EQ(after[1].size(), 10007);
  for (size_t i = 0; i < 10007; ++i) {
    const double power = std::pow(std::hypot<double>(before[0][2 * i], before[0][2 * i + 1]), 2);
    ASSERT_NEAR(after[1][i], power, 2e-7 * power) << i;
  }
}

// The transform as H.264's matrix, in halves, where the kernels have a butterfly.
int Transformed(int k, const std::array<int, 4>& values) {
  constexpr std::array<std::array<int, 4>, 4> kHalves = {
      {{2, 2, 2, 1}, {2, 1, -2, -2}, {2, -1, -2, 2}, {2, -2, 2, -1}}};
  int sum = 0;
  for (int j = 0; j < 4; ++j) {
    const int weight = kHalves[k][j];
    sum += std::abs(weight) == 2 ? weight / 2 * values[j] : weight * (values[j] >> 1);
  }
  return sum;
}

TEST_P(Data, Idct) {
  const auto [before, after] = RunBuiltin<int16_t>("idct");
  ASSERT_EQ(after[0].size(), 16 * 10007);
  for (size_t i = 0; i < after[0].size(); ++i) {
    std::array<int, 4> column{};
    for (size_t row = 0; row < 4; ++row) {
      const int16_t* in = &before[0][i / 16 * 16 + 4 * row];
      column[row] = Transformed(static_cast<int>(i % 4), {in[0], in[1], in[2], in[3]});
    }
    ASSERT_EQ(after[0][i], (Transformed(static_cast<int>(i / 4 % 4), column) + 32) >> 6) << i;
  }
}

TEST_P(Data, EmptyHasNone) { EXPECT_THAT(RunBuiltin<float>("empty")[1], testing::IsEmpty()); }

FOR_EACH_BACKEND(Data);

}  // namespace
}  // namespace gpucmp
