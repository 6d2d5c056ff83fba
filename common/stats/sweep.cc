#include "common/stats/sweep.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "common/stats/verdict.h"

namespace gpucmp {
namespace {

struct Point {
  double x;
  double ns;
  double scale;  // What a miss is held against.
};

// Least squares of relative misses, or the largest size alone would decide the fixed cost.
std::optional<v1::Sweep::Fit> FitLine(const std::vector<Point>& points) {
  if (points.size() < 3 || points.front().x == points.back().x) return std::nullopt;
  const auto mean = [&](auto of) {
    double sum = 0;
    double weights = 0;
    for (const Point& point : points) {
      sum += of(point) / (point.scale * point.scale);
      weights += 1 / (point.scale * point.scale);
    }
    return sum / weights;
  };
  const double x = mean([](const Point& p) { return p.x; });
  const double ns = mean([](const Point& p) { return p.ns; });
  v1::Sweep::Fit fit;
  fit.set_each_ns(mean([&](const Point& p) { return (p.x - x) * (p.ns - ns); }) /
                  mean([&](const Point& p) { return (p.x - x) * (p.x - x); }));
  fit.set_fixed_ns(ns - fit.each_ns() * x);
  for (const Point& point : points) {
    const double miss = std::abs(fit.fixed_ns() + fit.each_ns() * point.x - point.ns);
    fit.set_worst_miss(std::max(fit.worst_miss(), miss / point.scale));
  }
  return fit;
}

void AddFits(const v1::Run& run, v1::Sweep& sweep) {
  for (const v1::VariantResult& named : run.results(sweep.results(0)).variants()) {
    std::vector<Point> points;
    for (const int index : sweep.results()) {
      const v1::Result& result = run.results(index);
      const v1::VariantResult& variant = VariantNamed(result, named.name());
      if (variant.status() != v1::VariantResult::OK || !variant.findings().empty() ||
          result.conditions().state() == v1::Conditions::DISTURBED)
        continue;
      points.push_back({ParameterOf(result, sweep.parameter()), variant.median_ns(),
                        std::max({variant.median_ns(),
                                  kLeastFitScale * result.conditions().resolution_ns(), 1.0})});
    }
    if (std::optional<v1::Sweep::Fit> fit = FitLine(points)) {
      fit->set_variant(named.name());
      *sweep.add_fits() = *fit;
    }
  }
}

void AddCrossings(const v1::Run& run, v1::Sweep& sweep) {
  // For each pair, the last value at which one of them was faster, and which.
  std::map<std::pair<std::string, std::string>, std::pair<double, std::string>> last;
  for (const int index : sweep.results()) {
    const double value = ParameterOf(run.results(index), sweep.parameter());
    for (const v1::Comparison& comparison : run.results(index).comparisons()) {
      const bool faster = comparison.verdict() == v1::Comparison::FASTER;
      if (!faster && comparison.verdict() != v1::Comparison::SLOWER) continue;
      const std::string& winner = faster ? comparison.variant() : comparison.baseline();
      auto& [before, earlier] = last[{comparison.baseline(), comparison.variant()}];
      if (!earlier.empty() && earlier != winner) {
        v1::Sweep::Crossing& crossing = *sweep.add_crossings();
        crossing.set_before(before);
        crossing.set_after(value);
        crossing.set_faster_before(earlier);
        crossing.set_faster_after(winner);
      }
      before = value;
      earlier = winner;
    }
  }
}

v1::Sweep AnalyzeSweep(const v1::Run& run, std::vector<int> results, const std::string& parameter) {
  std::ranges::stable_sort(results, {},
                           [&](int index) { return ParameterOf(run.results(index), parameter); });
  v1::Sweep sweep;
  sweep.set_parameter(parameter);
  sweep.mutable_results()->Assign(results.begin(), results.end());
  AddFits(run, sweep);
  AddCrossings(run, sweep);
  return sweep;
}

}  // namespace

double ParameterOf(const v1::Result& result, const std::string& name) {
  const auto found = result.params().find(name);
  return found == result.params().end() ? 0 : found->second;
}

std::vector<v1::Sweep> AnalyzeSweeps(const v1::Run& run, const std::vector<int>& results,
                                     const std::vector<std::string>& parameters) {
  std::vector<v1::Sweep> sweeps;
  for (const std::string& parameter : parameters) {
    std::map<std::vector<double>, std::vector<int>> lines;
    for (const int index : results) {
      std::vector<double> others;
      for (const std::string& other : parameters) {
        if (other != parameter) others.push_back(ParameterOf(run.results(index), other));
      }
      lines[others].push_back(index);
    }
    for (const auto& [others, line] : lines) {
      if (line.size() > 1) sweeps.push_back(AnalyzeSweep(run, line, parameter));
    }
  }
  return sweeps;
}

}  // namespace gpucmp
