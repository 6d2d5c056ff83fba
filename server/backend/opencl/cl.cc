#include "server/backend/opencl/cl.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace gpucmp {
namespace {

std::string ErrorName(cl_int code) {
  switch (code) {
#define GPUCMP_NAME(name) \
  case name:              \
    return #name;
    GPUCMP_NAME(CL_DEVICE_NOT_AVAILABLE)
    GPUCMP_NAME(CL_COMPILER_NOT_AVAILABLE)
    GPUCMP_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE)
    GPUCMP_NAME(CL_OUT_OF_RESOURCES)
    GPUCMP_NAME(CL_OUT_OF_HOST_MEMORY)
    GPUCMP_NAME(CL_BUILD_PROGRAM_FAILURE)
    GPUCMP_NAME(CL_INVALID_VALUE)
    GPUCMP_NAME(CL_INVALID_DEVICE)
    GPUCMP_NAME(CL_INVALID_COMMAND_QUEUE)
    GPUCMP_NAME(CL_INVALID_MEM_OBJECT)
    GPUCMP_NAME(CL_INVALID_BUILD_OPTIONS)
    GPUCMP_NAME(CL_INVALID_ARG_VALUE)
    GPUCMP_NAME(CL_INVALID_ARG_SIZE)
    GPUCMP_NAME(CL_INVALID_WORK_GROUP_SIZE)
    GPUCMP_NAME(CL_INVALID_WORK_ITEM_SIZE)
    GPUCMP_NAME(CL_INVALID_BUFFER_SIZE)
    GPUCMP_NAME(CL_INVALID_GLOBAL_WORK_SIZE)
#undef GPUCMP_NAME
    default:
      return absl::StrCat("OpenCL error ", code);
  }
}

}  // namespace

absl::Status CheckCl(cl_int code, absl::string_view what) {
  if (code == CL_SUCCESS) return absl::OkStatus();
  const bool full = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY ||
                    code == CL_INVALID_BUFFER_SIZE;
  return {full ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kInternal,
          absl::StrCat(what, ": ", ErrorName(code))};
}

bool HasExtension(const cl::Device& device, absl::string_view name) {
  return absl::StrContains(device.getInfo<CL_DEVICE_EXTENSIONS>(), name);
}

}  // namespace gpucmp
