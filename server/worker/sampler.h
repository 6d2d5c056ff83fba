#pragma once

#include <span>

#include "server/backend/nvml.h"
#include "server/worker/variant.h"

namespace gpucmp {

// The measuring loop: adds rounds to `result`, whose OK variants are `variants`, until the
// stopping rule is content. Leaves the result summarized.
absl::Status Sample(std::span<Variant> variants, const TelemetryReader& telemetry,
                    const Announce& announce, v1::Result& result);

// Gives `variants` a block for each round that other variants have had, where APIs must take turns.
// If time is up before that, the rounds that they have not reached are dropped.
absl::Status CatchUp(std::span<Variant> variants, const TelemetryReader& telemetry,
                     const Announce& announce, v1::Result& result);

// Which of `count` variants has the turn `turn` in `round`. Each pair of rounds runs one order
// forwards and backwards, so steady drift cancels; the next pair starts with the next variant.
size_t WhoseTurn(size_t round, size_t turn, size_t count);

}  // namespace gpucmp
