#include "server/worker/host_data.h"

#include <cmath>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/hash.h"
#include "common/in_parts.h"
#include "common/job/expression.h"
#include "common/job/type.h"
#include "common/plan.h"
#include "common/status_macros.h"

namespace gpucmp {
namespace {

absl::StatusOr<uint64_t> Encode(Type type, double value) {
  if (!std::isfinite(value)) return absl::InvalidArgumentError("no finite number");
  return EncodeLane(type,
                    type.kind == Type::kFloat ? value : AsWhole(value).value_or(std::floor(value)));
}

// Fills one field of the elements from `first` to `end`. Each value has a random stream of its own,
// so the result does not depend on how the elements are shared among threads.
absl::Status FillField(const v1::BufferPlan& plan, int index, std::byte* bytes, uint64_t first,
                       uint64_t end) {
  const v1::FieldPlan& field = plan.fields(index);
  const v1::Contents& contents = plan.first();
  const Type type = ParseType(field.type()).value();
  const uint64_t seed = Hash64(contents.seed()) + SplitMix(0, index);
  ASSIGN_OR_RETURN(
      const std::unique_ptr<Formula> formula,
      Formula::Parse(contents.fills().empty() ? RandomFill(field.type()) : contents.fills(index),
                     /*fill=*/true));
  double& i = formula->names()["i"];
  for (uint64_t element = first; element < end; ++element) {
    std::byte* const place = bytes + element * plan.element_bytes() + field.offset();
    for (uint64_t lane = 0; lane < field.values(); ++lane) {
      const uint64_t number = element * field.values() + lane;
      i = static_cast<double>(plan.structs() ? element : number);
      const double value = formula->Value(SplitMix(seed, number));
      const absl::StatusOr<uint64_t> bits =
          contents.has_bits() ? contents.bits() : Encode(type, value);
      if (!bits.ok()) {
        return absl::InvalidArgumentError(absl::StrFormat(
            "%s is %g at i = %.0f: %s", contents.place(), value, i, bits.status().message()));
      }
      std::memcpy(place + lane * type.width, &*bits, type.width);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::span<const std::byte>> HostData::File(const v1::DataFile& file) const {
  const auto found = files_.find(file.hash());
  if (found == files_.end() || found->second.bytes().size() != file.bytes())
    return absl::UnavailableError(absl::StrCat(file.name(), " has not reached the worker"));
  return std::as_bytes(std::span(found->second.bytes()));
}

absl::StatusOr<std::span<const std::byte>> HostData::Contents(const v1::BufferPlan& plan) {
  if (plan.first().has_file()) return File(plan.first().file());
  const std::string key = plan.SerializeAsString();
  if (!made_.contains(key)) {
    // Its pages are first touched by the threads that fill them.
    const std::shared_ptr<std::byte> bytes(static_cast<std::byte*>(std::calloc(BytesOf(plan), 1)),
                                           std::free);
    if (bytes == nullptr) return absl::UnavailableError("the host's memory is full");
    for (int field = 0; field < plan.fields_size(); ++field) {
      const auto fill = std::bind_front(FillField, std::cref(plan), field, bytes.get());
      for (const absl::Status& part : InParts(plan.count(), 1 << 14, fill)) RETURN_IF_ERROR(part);
    }
    made_[key] = bytes;
  }
  return std::span<const std::byte>(made_[key].get(), BytesOf(plan));
}

}  // namespace gpucmp
