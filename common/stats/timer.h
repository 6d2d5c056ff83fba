#pragma once

#include "gpucmp/v1/device.pb.h"

namespace gpucmp {

// How far the times of one kind of device can be trusted. docs/method.md gives the reasons.
struct TimerTraits {
  // What remains of the timers' own time after their floors are subtracted.
  double resolution_ns;
  // By what factor a ratio that is steady in this process may differ in another.
  double process_factor;
  // The relative sampling error at which sampling may stop.
  double precision;
  // By what share the canary may stray from its usual time.
  double canary_tolerance;
  // How long a sample may wait for the device before something else must have held it.
  double longest_wait_ns;
};

TimerTraits TraitsOf(const v1::Device& device);

}  // namespace gpucmp
