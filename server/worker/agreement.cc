#include "server/worker/agreement.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"
#include "server/worker/difference.h"

namespace gpucmp {
namespace {

// Reads one field of all elements, a chunk at a time.
class FieldReader {
 public:
  // Each of two readers takes its own half of the staging memory, because they may have the same.
  FieldReader(const v1::BufferPlan& plan, const v1::FieldPlan& field, const Values& values,
              size_t half)
      : values_(values),
        half_(half),
        stride_(plan.element_bytes()),
        start_(field.offset()),
        width_(size_t{field.values()} * ParseType(field.type()).value().width),
        end_(values.on_device != nullptr ? values.on_device->region().bytes
                                         : values.on_host.size()) {}

  bool done() const { return offset_ == end_; }

  // Valid until the next call.
  absl::StatusOr<std::span<const std::byte>> Next() {
    const size_t size = std::min(kStagingBytes / 2 / stride_ * stride_, end_ - offset_);
    const size_t offset = std::exchange(offset_, offset_ + size);
    std::span<const std::byte> chunk;
    if (values_.on_device == nullptr) {
      chunk = values_.on_host.subspan(offset, size);
    } else {
      ASSIGN_OR_RETURN(chunk, values_.on_device->Fetch(offset, size, half_));
    }
    if (width_ == stride_) return chunk;
    gathered_.resize(size / stride_ * width_);
    for (size_t element = 0; element < size / stride_; ++element)
      std::ranges::copy(chunk.subspan(element * stride_ + start_, width_),
                        &gathered_[element * width_]);
    return gathered_;
  }

 private:
  const Values& values_;
  size_t half_;
  size_t stride_;
  size_t start_;
  size_t width_;
  size_t end_;
  size_t offset_ = 0;
  std::vector<std::byte> gathered_;
};

class FieldComparison {
 public:
  FieldComparison(const v1::BufferPlan& plan, int index, const Values& expected,
                  const Values& found)
      : plan_(plan),
        field_(plan.fields(index)),
        type_(ParseType(field_.type()).value()),
        name_(absl::StrCat(plan.structs() ? absl::StrCat("field ", index + 1, " of ") : "",
                           Quote(plan.name()))),
        expected_(expected),
        found_(found) {}

  absl::StatusOr<Agreement> OfEach() const {
    ASSIGN_OR_RETURN(Difference difference, Scan(plan_.atol()));
    // The default atol follows from all values, so where any is needed a first pass finds it.
    if (difference.mismatches > 0 && !plan_.has_atol() && type_.kind == Type::kFloat) {
      ASSIGN_OR_RETURN(difference, Scan(field_.rtol() * difference.RootMeanSquare()));
    }
    if (difference.mismatches > 0) return Agreement{Describe(difference), ""};
    // A few values such as FLT_MAX raise the default atol until all others pass, whatever they are.
    if (!plan_.has_atol() && difference.needed_atol > 0 &&
        100 * difference.above_atol < difference.finite) {
      return Agreement{"", absl::StrCat("a few huge values in ", name_,
                                        " hide the differences of the rest; set its atol")};
    }
    return Agreement();
  }

  absl::StatusOr<Agreement> OfSums() const {
    ASSIGN_OR_RETURN(const Sum ours, SumOf(expected_));
    ASSIGN_OR_RETURN(const Sum theirs, SumOf(found_));
    const Number a = ours.Value(type_);
    const Number b = theirs.Value(type_);
    if (!std::isfinite(a) && (a == b || (std::isnan(a) && std::isnan(b))))
      return Agreement{"", absl::StrCat("the sum of ", name_, " is no finite number")};
    // Terms that cancel leave their rounding errors behind.
    const Number atol = plan_.has_atol() ? plan_.atol() : field_.rtol() * std::sqrt(ours.squares);
    const Number allowed = type_.kind == Type::kFloat ? atol + field_.rtol() * std::abs(a) : 0;
    if (std::isfinite(a) && std::abs(a - b) <= allowed) return Agreement();
    return Agreement{absl::StrCat("the sums of ", name_, " differ: ", Both(a, b)), ""};
  }

 private:
  absl::StatusOr<Difference> Scan(double atol) const {
    Difference total;
    FieldReader theirs(plan_, field_, found_, 1);
    for (FieldReader ours(plan_, field_, expected_, 0); !ours.done();) {
      ASSIGN_OR_RETURN(const std::span<const std::byte> a, ours.Next());
      ASSIGN_OR_RETURN(const std::span<const std::byte> b, theirs.Next());
      total.Append(Compare(type_, a, b, field_.rtol(), atol));
    }
    return total;
  }

  absl::StatusOr<Sum> SumOf(const Values& values) const {
    Sum sum;
    for (FieldReader reader(plan_, field_, values, 0); !reader.done();) {
      ASSIGN_OR_RETURN(const std::span<const std::byte> chunk, reader.Next());
      sum.Add(type_, chunk);
    }
    return sum;
  }

  std::string Both(Number a, Number b) const {
    const auto format = [&](Number value) {
      return type_.kind == Type::kFloat ? absl::StrFormat("%.*Lg", type_.width == 8 ? 17 : 9, value)
                                        : absl::StrFormat("%.0Lf", value);
    };
    return absl::StrCat(expected_.owner, " has ", format(a), " and ", found_.owner, " ", format(b));
  }

  std::string Describe(const Difference& difference) const {
    const uint64_t element = difference.first / field_.values();
    return absl::StrCat(
        name_, " differs in ", FormatCount(static_cast<double>(difference.mismatches)), " of ",
        Plural(static_cast<double>(difference.values), "value"), ", first at element ",
        FormatCount(static_cast<double>(element)),
        field_.values() == 1 ? ""
                             : absl::StrCat(" (lane ", difference.first % field_.values(), ")"),
        ": ", Both(difference.first_baseline, difference.first_variant));
  }

  const v1::BufferPlan& plan_;
  const v1::FieldPlan& field_;
  Type type_;
  std::string name_;
  const Values& expected_;
  const Values& found_;
};

}  // namespace

absl::StatusOr<Agreement> CompareValues(const v1::BufferPlan& plan, const Values& expected,
                                        const Values& found) {
  Agreement whole;
  for (int index = 0; index < plan.fields_size(); ++index) {
    const FieldComparison field(plan, index, expected, found);
    ASSIGN_OR_RETURN(Agreement part, plan.sum() ? field.OfSums() : field.OfEach());
    if (!part.difference.empty()) return part;
    if (whole.doubt.empty()) whole = part;
  }
  return whole;
}

}  // namespace gpucmp
