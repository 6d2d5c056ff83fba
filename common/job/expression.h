#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/job/number.h"

namespace mu {
class Parser;
}

namespace gpucmp {

// Arithmetic that is read once and worked out many times, by one thread at a time.
class Formula {
 public:
  // Only a `fill` has random(). An error's message is the cause alone.
  static absl::StatusOr<std::unique_ptr<Formula>> Parse(absl::string_view text, bool fill = false);
  Formula(const Formula&) = delete;
  Formula& operator=(const Formula&) = delete;
  ~Formula();

  // The names in it, for the caller to give values.
  std::map<std::string, double>& names() { return names_; }

  // It may be infinite or NaN. Calls of random() draw from a stream that `seed` starts.
  double Value(uint64_t seed = 0);

 private:
  Formula();
  absl::Status Read(absl::string_view text, bool fill);

  std::unique_ptr<mu::Parser> parser_;
  std::map<std::string, double> names_;
  uint64_t random_state_ = 0;
};

using NameLookup = absl::FunctionRef<absl::StatusOr<double>(const std::string&)>;

// Formulas by their text.
using Formulas = std::map<std::string, std::unique_ptr<Formula>, std::less<>>;

// The finite value of an expression of the job file, asking `lookup` for each name in it. An
// error's message is the cause alone; one from `lookup` is returned as it is. What it has to read
// is kept in `known`.
absl::StatusOr<Number> Evaluate(absl::string_view text, NameLookup lookup, Formulas& known);

// Whether `text` is a C identifier.
bool IsName(absl::string_view text);

// Whether expressions have a function of this name.
bool IsFunction(absl::string_view name);

}  // namespace gpucmp
