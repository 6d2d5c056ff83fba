#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "common/job/expression.h"
#include "gpucmp/v1/job.pb.h"

namespace gpucmp {

// The names that a job's expressions can use. Parameters may refer to each other in any order.
// Errors are InvalidArgument and start with the file and line; `what` names the key in them.
class Scope {
 public:
  // The line of an expression that comes from --set.
  static constexpr int kCommandLine = -1;

  Scope(std::string file, std::map<std::string, v1::Expression> params,
        std::map<std::string, double> constants)
      : file_(std::move(file)), params_(std::move(params)), values_(std::move(constants)) {}

  absl::StatusOr<Number> Value(const v1::Expression& expression, absl::string_view what);

  // A whole number from `minimum` to 2^53.
  absl::StatusOr<uint64_t> Count(const v1::Expression& expression, absl::string_view what,
                                 uint64_t minimum);

  // The value of a parameter or constant that exists.
  absl::StatusOr<double> Param(const std::string& name);

  // A buffer's fill, with all names but `i` replaced by their values; empty if it has neither `i`
  // nor random().
  absl::StatusOr<std::string> Fill(const v1::Expression& expression, absl::string_view what);

  // Gives a loop's variable its value, or ends the loop. Parameters cannot use it.
  void SetVariable(std::string name, double value) { variable_ = {std::move(name), value}; }
  void ClearVariable() { variable_ = {}; }

  // Whether `text` mentions a parameter or constant.
  bool Mentions(absl::string_view text) const;

  // Whether `text`, which has a value, stands for a floating-point number even if that is whole: it
  // or a parameter in it has a decimal point, and nothing rounds it.
  bool IsReal(absl::string_view text) const;

  // Whether any expression so far has needed this parameter.
  bool Used(const std::string& name) const { return values_.contains(name); }

  std::string Where(int line) const;
  absl::Status Error(int line, absl::string_view message) const;

 private:
  absl::Status UnknownName(const std::string& name) const;

  std::string file_;
  std::map<std::string, v1::Expression> params_;
  std::map<std::string, double> values_;  // The constants, and parameters once evaluated.
  std::set<std::string> open_;            // Parameters being evaluated.
  std::pair<std::string, double> variable_;
  Formulas formulas_;
};

// The names and numbers in an expression.
std::vector<std::string> Words(absl::string_view text);

}  // namespace gpucmp
