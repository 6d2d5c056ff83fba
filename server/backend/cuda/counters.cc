#include "server/backend/cuda/counters.h"

#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/status_macros.h"
#include "server/backend/cuda/metrics.h"
#include "server/backend/cuda/toolkits.h"
#include "server/backend/shared_library.h"

namespace gpucmp {
namespace {

// Declares the parameters of a call. Their size tells CUPTI which version they are.
#define GPUCMP_PARAMS(type, name) \
  CUpti_##type##_Params name{};   \
  (name).structSize = CUpti_##type##_Params_STRUCT_SIZE
// Returns from the caller if the call fails.
#define GPUCMP_CALL(function, params) \
  RETURN_IF_ERROR(Call<decltype(::function)>(#function, &(params)))

constexpr int kMostPasses = 16;

absl::StatusOr<SharedLibrary> Load(const std::vector<v1::Toolkit>& toolkits) {
  for (const v1::Toolkit& toolkit : toolkits) {
    for (const std::filesystem::path& folder :
         {std::filesystem::path(toolkit.nvrtc()).parent_path(),
          RootOf(toolkit) / "extras/CUPTI/lib64"}) {
      for (const std::filesystem::path& file : Glob(folder / "libcupti.so.1?")) {
        // CUPTI loads these by name alone.
        for (const char* name : {"libnvperf_host.so", "libnvperf_target.so"})
          SharedLibrary::Open(folder / name).IgnoreError();
        absl::StatusOr<SharedLibrary> library = SharedLibrary::Open(file);
        decltype(&cuptiRangeProfilerEnable) newest = nullptr;
        if (library.ok() && library->Bind("cuptiRangeProfilerEnable", newest).ok()) return library;
      }
    }
  }
  return absl::UnavailableError("no toolkit of this host has the CUPTI of CUDA 12.6 or later");
}

// What CUPTI makes here is kept for the life of the process.
class Cupti {
 public:
  Cupti(SharedLibrary library, CUcontext context, double clock_hz)
      : library_(library), context_(context), clock_hz_(clock_hz) {}

  absl::Status Configure(CUdevice device) {
    GPUCMP_PARAMS(Profiler_Initialize, start);
    GPUCMP_CALL(cuptiProfilerInitialize, start);
    GPUCMP_PARAMS(Device_GetChipName, chip);
    chip.deviceIndex = device;
    GPUCMP_CALL(cuptiDeviceGetChipName, chip);
    GPUCMP_PARAMS(Profiler_GetCounterAvailability, available);
    available.ctx = context_;
    GPUCMP_CALL(cuptiProfilerGetCounterAvailability, available);
    available_.resize(available.counterAvailabilityImageSize);
    available.pCounterAvailabilityImage = available_.data();
    GPUCMP_CALL(cuptiProfilerGetCounterAvailability, available);

    GPUCMP_PARAMS(Profiler_Host_Initialize, host);
    host.profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER;
    host.pChipName = chip.pChipName;
    host.pCounterAvailabilityImage = available_.data();
    GPUCMP_CALL(cuptiProfilerHostInitialize, host);
    host_ = host.pHostObject;
    GPUCMP_PARAMS(Profiler_Host_ConfigAddMetrics, add);
    add.pHostObject = host_;
    add.ppMetricNames = names_.data();
    add.numMetrics = names_.size();
    GPUCMP_CALL(cuptiProfilerHostConfigAddMetrics, add);
    GPUCMP_PARAMS(Profiler_Host_GetConfigImageSize, size);
    size.pHostObject = host_;
    GPUCMP_CALL(cuptiProfilerHostGetConfigImageSize, size);
    configuration_.resize(size.configImageSize);
    GPUCMP_PARAMS(Profiler_Host_GetConfigImage, image);
    image.pHostObject = host_;
    image.configImageSize = configuration_.size();
    image.pConfigImage = configuration_.data();
    GPUCMP_CALL(cuptiProfilerHostGetConfigImage, image);
    return absl::OkStatus();
  }

  // The GPU's counters are held only during this call, since they serve one process at a time.
  absl::StatusOr<v1::Counters> Read(absl::FunctionRef<absl::Status()> ready,
                                    absl::FunctionRef<absl::Status()> run) {
    GPUCMP_PARAMS(RangeProfiler_Enable, enable);
    enable.ctx = context_;
    GPUCMP_CALL(cuptiRangeProfilerEnable, enable);
    profiler_ = enable.pRangeProfilerObject;
    const absl::Cleanup release = [this] { Disable().IgnoreError(); };
    RETURN_IF_ERROR(Prepare());
    for (int pass = 0; pass < kMostPasses; ++pass) {
      RETURN_IF_ERROR(ready());
      ASSIGN_OR_RETURN(const bool done, Pass(run));
      if (done) return Evaluate();
    }
    return absl::UnavailableError("CUPTI asks for too many passes");
  }

 private:
  template <typename Function>
  absl::Status Call(const char* name, auto* params) const {
    Function* function = nullptr;
    if (const absl::Status bound = library_.Bind(name, function); !bound.ok())
      return absl::UnavailableError(bound.message());
    const CUptiResult result = function(params);
    if (result == CUPTI_SUCCESS) return absl::OkStatus();
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
      return absl::UnavailableError(
          "the driver keeps them for administrators; one can load it with "
          "NVreg_RestrictProfilingToAdminUsers=0");
    }
    const char* text = "an unknown error";
    if (decltype(&cuptiGetResultString) describe = nullptr;
        library_.Bind("cuptiGetResultString", describe).ok())
      describe(result, &text);
    return absl::UnavailableError(absl::StrCat(name, " fails with ", text));
  }

  absl::Status Prepare() {
    GPUCMP_PARAMS(RangeProfiler_GetCounterDataSize, size);
    size.pRangeProfilerObject = profiler_;
    size.pMetricNames = names_.data();
    size.numMetrics = names_.size();
    size.maxNumOfRanges = size.maxNumRangeTreeNodes = 1;
    GPUCMP_CALL(cuptiRangeProfilerGetCounterDataSize, size);
    data_.assign(size.counterDataSize, 0);
    GPUCMP_PARAMS(RangeProfiler_CounterDataImage_Initialize, data);
    data.pRangeProfilerObject = profiler_;
    data.counterDataSize = data_.size();
    data.pCounterData = data_.data();
    GPUCMP_CALL(cuptiRangeProfilerCounterDataImageInitialize, data);
    GPUCMP_PARAMS(RangeProfiler_SetConfig, set);
    set.pRangeProfilerObject = profiler_;
    set.configSize = configuration_.size();
    set.pConfig = configuration_.data();
    set.counterDataImageSize = data_.size();
    set.pCounterDataImage = data_.data();
    set.range = CUPTI_UserRange;
    set.replayMode = CUPTI_UserReplay;
    set.maxRangesPerPass = set.numNestingLevels = set.minNestingLevel = set.targetNestingLevel = 1;
    GPUCMP_CALL(cuptiRangeProfilerSetConfig, set);
    return absl::OkStatus();
  }

  // Returns whether it was the last.
  absl::StatusOr<bool> Pass(absl::FunctionRef<absl::Status()> run) {
    GPUCMP_PARAMS(RangeProfiler_Start, start);
    GPUCMP_PARAMS(RangeProfiler_PushRange, push);
    GPUCMP_PARAMS(RangeProfiler_PopRange, pop);
    GPUCMP_PARAMS(RangeProfiler_Stop, stop);
    start.pRangeProfilerObject = push.pRangeProfilerObject = profiler_;
    pop.pRangeProfilerObject = stop.pRangeProfilerObject = profiler_;
    push.pRangeName = "run";
    GPUCMP_CALL(cuptiRangeProfilerStart, start);
    GPUCMP_CALL(cuptiRangeProfilerPushRange, push);
    RETURN_IF_ERROR(run());
    GPUCMP_CALL(cuptiRangeProfilerPopRange, pop);
    GPUCMP_CALL(cuptiRangeProfilerStop, stop);
    return stop.isAllPassSubmitted != 0;
  }

  absl::StatusOr<v1::Counters> Evaluate() {
    GPUCMP_PARAMS(RangeProfiler_DecodeData, decode);
    decode.pRangeProfilerObject = profiler_;
    GPUCMP_CALL(cuptiRangeProfilerDecodeData, decode);
    std::vector<double> values(names_.size());
    GPUCMP_PARAMS(Profiler_Host_EvaluateToGpuValues, evaluate);
    evaluate.pHostObject = host_;
    evaluate.pCounterDataImage = data_.data();
    evaluate.counterDataImageSize = data_.size();
    evaluate.ppMetricNames = names_.data();
    evaluate.numMetrics = names_.size();
    evaluate.pMetricValues = values.data();
    GPUCMP_CALL(cuptiProfilerHostEvaluateToGpuValues, evaluate);
    v1::Counters counters = CountersFrom(values, clock_hz_);
    if (counters.instructions() == 0) return absl::UnavailableError("CUPTI counted nothing");
    return counters;
  }

  absl::Status Disable() {
    GPUCMP_PARAMS(RangeProfiler_Disable, disable);
    disable.pRangeProfilerObject = profiler_;
    GPUCMP_CALL(cuptiRangeProfilerDisable, disable);
    return absl::OkStatus();
  }

  SharedLibrary library_;
  CUcontext context_;
  double clock_hz_;
  std::vector<const char*> names_ = MetricNames();
  std::vector<uint8_t> available_;
  std::vector<uint8_t> configuration_;
  std::vector<uint8_t> data_;
  CUpti_Profiler_Host_Object* host_ = nullptr;
  CUpti_RangeProfiler_Object* profiler_ = nullptr;
};

}  // namespace

absl::StatusOr<CounterReader> OpenCounters(const std::vector<v1::Toolkit>& toolkits,
                                           CUdevice device, CUcontext context, double clock_hz) {
  ASSIGN_OR_RETURN(const SharedLibrary library, Load(toolkits));
  const auto cupti = std::make_shared<Cupti>(library, context, clock_hz);
  RETURN_IF_ERROR(cupti->Configure(device));
  return CounterReader(std::bind_front(&Cupti::Read, cupti));
}

}  // namespace gpucmp
