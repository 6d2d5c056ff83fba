#include "common/stats/sweep.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/report/start_summary.h"
#include "client/report/sweep_summary.h"
#include "common/job/sweep_points.h"
#include "common/stats/starts.h"
#include "tests/matchers.h"

namespace gpucmp {
namespace {

using testing::HasSubstr;

std::string Values(const std::string& option) {
  const absl::StatusOr<std::vector<Point>> points = ParseSweeps({option});
  if (!points.ok()) return ErrorOf(points);
  return absl::StrJoin(*points, " ",
                       [](std::string* out, const Point& point) { *out += point.at("n"); });
}

TEST(SweepOption, DoublesStepsOrLists) {
  EXPECT_EQ(Values("n=512..2Ki"), "512 1Ki 2Ki");
  EXPECT_EQ(Values("n=1000..5000"), "1000 2000 4000");
  EXPECT_EQ(Values("n=1e+2..1e+4*10"), "100 1000 10000");
  EXPECT_EQ(Values("n=0..0.3+0.1"), "0.0 0.1 0.2 0.3");
  EXPECT_EQ(Values("n=1.0..4"), "1.0 2.0 4.0");
  EXPECT_EQ(Values("n=1.5k,2.5e3"), "1500 2500");
  EXPECT_EQ(Values("n=-4..-2:2"), "-4 -2");
  EXPECT_EQ(Values("n = 1e6, 64Mi,1..2"), "1000000 64Mi 1 2");
}

TEST(SweepOption, RefusesWhatItWouldMisread) {
  for (const auto& [option, cause] : {std::pair{"n", "write n=1Ki..64Mi"},
                                      {"n=1..", "write n="},
                                      {"n=1,,2", "write n="},
                                      {"n=1,000", "commas separate values"},
                                      {"n=8..1", "must not be greater"},
                                      {"n=0..8", "never reach"},
                                      {"n=1..8+0", "never reach"},
                                      {"n=1Ki,1024", "1Ki comes twice"},
                                      {"n=1..1e15+1", "at most 1,024 points"}})
    EXPECT_THAT(Values(option), HasSubstr(cause)) << option;
  EXPECT_THAT(ErrorOf(ParseSweeps({"a=1..40+1", "b=1..40+1"})), HasSubstr("at most 1,024 points"));
  EXPECT_THAT(ErrorOf(ParseSweeps({"a=1", "a=2"})), HasSubstr("swept twice"));
}

v1::Result Pair(double a_ns, double b_ns) {
  return Parse<v1::Result>(absl::StrCat(
      "conditions { resolution_ns: 250 } variants { name: 'a' status: OK median_ns: ", a_ns,
      "} variants { name: 'b' status: OK median_ns: ", b_ns,
      "} comparisons { baseline: 'a' variant: 'b' outputs: IDENTICAL difference_ns: ", b_ns - a_ns,
      " verdict: ",
      a_ns == b_ns  ? "SAME"
      : b_ns < a_ns ? "FASTER"
                    : "SLOWER",
      "}"));
}

std::string Swept(double (*a_ns)(double), double (*b_ns)(double)) {
  v1::Run run;
  std::vector<int> results;
  for (const double n : {1000, 2000, 4000, 8000, 16000}) {
    results.push_back(run.results_size());
    (*(*run.add_results() = Pair(a_ns(n), b_ns(n))).mutable_params())["n"] = n;
  }
  return RenderSweep({run, results, {"n"}, AnalyzeSweeps(run, results, {"n"})}, std::nullopt);
}

TEST(Sweep, FindsTheCrossingAndTheFixedCosts) {
  const std::string text =
      Swept([](double n) { return 1000 + n; }, [](double n) { return 4000 + n / 4; });
  EXPECT_THAT(text, HasSubstr("The winner changes from a to b between n=2000 and 8000."));
  EXPECT_THAT(text, HasSubstr("a takes a fixed 1.00 µs, plus 1 ns × n"));
  EXPECT_THAT(text, HasSubstr("b takes a fixed 4.00 µs, plus 250 ps × n"));
}

TEST(Sweep, DrawsNoLineThroughACurve) {
  const std::string text = Swept([](double n) { return n * n; }, [](double n) { return 1e6 / n; });
  EXPECT_THAT(text, HasSubstr("At each n that has a winner, b beats a."));
  EXPECT_THAT(text, testing::Not(HasSubstr(" takes ")));
}

TEST(Sweep, DrawsNoLineThroughWhatTheTimersCannotResolve) {
  EXPECT_THAT(Swept([](double n) { return n / 100; }, [](double n) { return n / 10; }),
              testing::AllOf(HasSubstr("a's time changes too little with n"),
                             HasSubstr("b takes no fixed time")));
}

TEST(Sweep, SaysAtWhichPointsLaunchingIsAllThatIsTimed) {
  v1::Run run;
  for (const double n : {1, 100}) {
    v1::Result& result = *run.add_results() = Pair(4e5 * n, 9e5 * n);
    (*result.mutable_params())["n"] = n;
    result.mutable_variants(0)->add_launches()->set_count(100);
    result.mutable_variants(0)->set_launch_overhead_ns(4000);
  }
  EXPECT_THAT(SweepNotes({run, {0, 1}, {"n"}, {}}, std::nullopt),
              testing::ElementsAre(HasSubstr("At n=1: a has launches so short")));
}

TEST(Starts, TheFasterKernelPaysForASlowerStartOnlyIfThatShows) {
  v1::Result result = Pair(3000, 1000);
  for (const auto& [variant, cached, ms] : {std::tuple{0, false, 100},
                                            {0, false, 110},
                                            {0, false, 190},
                                            {1, false, 200},
                                            {1, false, 210},
                                            {1, false, 900},
                                            {0, true, 50},
                                            {0, true, 70},
                                            {1, true, 60},
                                            {1, true, 80}}) {
    v1::Start& start = *result.mutable_variants(variant)->add_starts();
    start.set_cached(cached);
    start.set_build_ns(1e6 * ms);
  }
  SetBreakEven(result);
  const std::string text = RenderTables({StartsTable(result, "")});
  EXPECT_THAT(text, HasSubstr("Without disk caches, b starts 100.0 ms slower than a, and has made "
                              "up for that after 50,001 runs."));
  EXPECT_THAT(
      text, HasSubstr("With disk caches, b is ahead from its first run, or starts about as fast"));
}

}  // namespace
}  // namespace gpucmp
