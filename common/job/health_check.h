// What gpucmp check asks of a daemon.
#pragma once

namespace gpucmp::health_check {

inline constexpr const char* kSuite = "health";
inline constexpr double kMaxTimeS = 0.2;
inline constexpr double kTimeoutS = 2;

}  // namespace gpucmp::health_check
