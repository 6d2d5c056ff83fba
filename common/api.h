#pragma once

#include "gpucmp/v1/device.pb.h"

namespace gpucmp {

inline const char* ApiName(v1::Api api) { return api == v1::CUDA ? "CUDA" : "OpenCL"; }

// The device's entry for `api`; one with no state if it has none.
inline const v1::ApiSupport& SupportFor(const v1::Device& device, v1::Api api) {
  for (const v1::ApiSupport& support : device.apis()) {
    if (support.api() == api) return support;
  }
  return v1::ApiSupport::default_instance();
}

}  // namespace gpucmp
