// What the page's charts show. page/charts.js draws them.
#pragma once

#include <string>
#include <vector>

#include "client/report/outline.h"
#include "gpucmp/v1/diff.pb.h"

namespace gpucmp {

struct Figure {
  std::string title;
  std::string caption;
  std::string chart;  // JSON. Empty where the results have nothing to show.
};

// Each comparison's ratio with its interval.
Figure RatiosFigure(const Results& results);

// Each variant's share of the device's peak.
Figure SharesFigure(const Results& results);

// The results must be one device's.
Figure RooflineFigure(const Results& results);

Figure SamplesFigure(const v1::Result& result);

// One warm run beside the costs that come before it.
Figure CostsFigure(const v1::Result& result);

// The phases of --cold's starts.
Figure StartsFigure(const v1::Result& result);

// The share of the gap that each cause accounts for.
Figure CausesFigure(const v1::Result& result);

// For each swept parameter: times, ratios and rates.
std::vector<Figure> SweepFigures(const SweptJob& job);

// Each kernel's time after against before, with its interval.
Figure ChangesFigure(const v1::Cohort& cohort);

}  // namespace gpucmp
