#include "server/daemon/device/vetting.h"

#include <cmath>
#include <functional>

#include "tests/common/stats/made_up.h"
#include "tests/matchers.h"
#include "tests/property.h"

namespace gpucmp {
namespace {

v1::Plan Plan() {
  return Parse<v1::Plan>(R"(device { kind: GPU name: "real" }
    variants { outcome { name: "a" } } variants { outcome { name: "b" } })");
}

TEST(Vetting, TakesReadingsAndWorksOutTheRest) {
  v1::Result claimed = Steady(1e5, 2e5);
  claimed.mutable_device()->set_name("forged");
  claimed.set_host("forged");
  claimed.mutable_variants(1)->set_median_ns(1);
  claimed.mutable_comparisons(0)->set_verdict(v1::Comparison::FASTER);
  const v1::Result result = Vet(Plan(), claimed).value();
  EXPECT_EQ(result.device().name(), "real");
  EXPECT_EQ(result.host(), "");
  EXPECT_EQ(result.variants(1).median_ns(), 2e5);
  EXPECT_EQ(result.comparisons(0).verdict(), v1::Comparison::SLOWER);
}

TEST(Vetting, RefusesWhatDoesNotFitThePlan) {
  const std::vector<std::function<void(v1::Result&)>> lies = {
      [](v1::Result& r) { r.mutable_variants()->RemoveLast(); },
      [](v1::Result& r) { r.add_variants(); },
      [](v1::Result& r) { r.clear_comparisons(); },
      [](v1::Result& r) { r.add_rounds(); },
      [](v1::Result& r) { r.mutable_variants(0)->set_name("b"); },
      [](v1::Result& r) { r.mutable_variants(0)->clear_status(); },
      [](v1::Result& r) { r.mutable_variants(0)->mutable_blocks(3)->clear_floor_ns(); },
      [](v1::Result& r) { r.mutable_variants(0)->mutable_blocks(3)->set_raw_ns(0, NAN); }};
  for (size_t index = 0; index < lies.size(); ++index) {
    v1::Result claimed = Steady(1e5, 2e5);
    lies[index](claimed);
    EXPECT_TRUE(absl::IsDataLoss(Vet(Plan(), claimed).status())) << index;
  }
  v1::Plan plan = Plan();
  plan.mutable_variants(1)->mutable_outcome()->set_status(v1::VariantResult::FAULTED);
  EXPECT_FALSE(Vet(plan, Steady(1e5, 2e5)).ok());
}

TEST(VettingProperty, AnyMessageGivesAnErrorOrAWholeResult) {
  const google::protobuf::LogSilencer quiet;
  const std::string honest = Steady(1e5, 2e5).SerializeAsString();
  int accepted = 0;
  ForSeeds(10'000, [&](Dice& dice) {
    v1::Result claimed;
    if (!claimed.ParseFromString(dice.Damage(honest))) return;
    const absl::StatusOr<v1::Result> result = Vet(Plan(), claimed);
    if (!result.ok()) return;
    ++accepted;
    ASSERT_EQ(result->comparisons_size(), 1);
    EXPECT_TRUE(std::isfinite(result->comparisons(0).difference_ns()));
    for (const v1::VariantResult& variant : result->variants())
      EXPECT_TRUE(std::isfinite(variant.median_ns()));
  });
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace gpucmp
