// A run's results in a few dozen bytes each: what is needed to compare devices and runs.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/stats/timer.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// A GPU during one job. A field is 0 where it could not be read.
struct GpuState {
  uint16_t sm_clock_mhz = 0;  // The means over the rounds.
  uint16_t memory_clock_mhz = 0;
  uint16_t temperature_c = 0;
  uint16_t power_limit_w = 0;
  uint8_t link_width = 0;
  uint8_t max_link_width = 0;
  uint8_t link_generation = 0;
  bool power_capped = false;
};

// Such as "1980/3201 MHz, 61 °C, limit 700 W, PCIe 5 x16"; empty if nothing is known.
std::string Describe(const GpuState& state);

// One variant of one result.
struct Reading {
  enum class Outcome : uint8_t {
    kSound,
    kDisturbed,
    kSkipped,
    kFailed,  // It did not build or run.
    kWrong,   // It misused its buffers, or disagrees with its baseline.
  };

  uint32_t kernel = 0;
  uint32_t result = 0;   // Its place among the table's results, repeats aside.
  uint32_t trouble = 0;  // For FleetTable::trouble().
  float ns = 0;
  float error_ns = 0;
  float ratio = 0;      // To its baseline; 0 without one.
  uint64_t digest = 0;  // Of all outputs; 0 without any.
  GpuState state;
  uint8_t verdict = 0;  // A Comparison::Verdict.
  Outcome outcome = Outcome::kSound;
  bool host_timed = false;

  bool sound() const { return outcome == Outcome::kSound; }
  bool ran() const { return sound() || outcome == Outcome::kDisturbed; }
  bool bad() const { return outcome == Outcome::kFailed || outcome == Outcome::kWrong; }
};

// One variant of one job on one model. Its times can be held against each other.
struct FleetKernel {
  std::string model;
  std::string job;
  uint32_t version = 0;
  std::map<std::string, double> params;
  int cache = 0;  // The one setting that changes a time.
  std::string variant;
  std::string digest;  // Of the job.
};

// What devices must share to be summed up together.
struct Platform {
  std::string model;
  std::string driver;
  std::string toolkit;
  bool cpu = false;
  TimerTraits traits{};
};

// A device whose driver or toolkit changes within a run has one of these for each.
struct FleetDevice {
  std::string key;  // DeviceKey()
  std::string host;
  std::string label;  // "gpu01:0"
  uint32_t platform = 0;
  uint32_t software = 0;
  std::vector<Reading> readings;
  std::vector<Reading> repeats;
};

// Versions and variables, by name.
using Software = std::map<std::string, std::string>;

// One device's reading of a kernel. It points into its table, until more is added to that.
struct Sighting {
  uint32_t device;
  const Reading* first;
  const Reading* repeat;  // Or null.

  // A reading is repeated because it stood out, perhaps by chance. The repeat has no such bias.
  const Reading& best() const { return repeat != nullptr && repeat->sound() ? *repeat : *first; }
};

class FleetTable {
 public:
  // Returns the index of the result's device, whose readings or repeats end with the new ones.
  uint32_t Add(const v1::Result& result, bool repeat);

  size_t results() const { return results_; }
  const std::vector<FleetDevice>& devices() const { return devices_; }
  const std::vector<FleetKernel>& kernels() const { return kernels_; }
  const std::vector<Platform>& platforms() const { return platforms_; }
  const Platform& platform(uint32_t device) const { return platforms_[devices_[device].platform]; }
  const Software& software(uint32_t device) const { return software_[devices_[device].software]; }

  // One line on why a reading is not sound.
  const std::string& trouble(const Reading& reading) const { return troubles_[reading.trouble]; }

  // For each kernel, the devices that have it, in their order.
  std::vector<std::vector<Sighting>> Columns() const;

  // For each kernel its job, with what tells that from others of its name on its model.
  std::vector<std::string> JobLabels() const;

  // The same with the variant: "fft (cuda)".
  std::vector<std::string> KernelLabels() const;

 private:
  uint32_t DeviceOf(const v1::Result& result);
  uint32_t TroubleOf(const std::string& kind, const std::string& detail);
  void Assess(const v1::Result& result, const v1::VariantResult& variant, Reading& reading);

  size_t results_ = 0;
  std::vector<FleetDevice> devices_;
  std::vector<FleetKernel> kernels_;
  std::vector<Platform> platforms_;
  std::vector<Software> software_;
  std::vector<std::string> troubles_ = {""};
  // Indices into those. Hashes spare the building of a key for every result.
  std::unordered_map<uint64_t, uint32_t> device_places_;
  std::unordered_map<uint64_t, uint32_t> kernel_places_;
  std::unordered_map<uint64_t, uint32_t> platform_places_;
  std::map<Software, uint32_t> software_places_;
  std::unordered_map<std::string, uint32_t> trouble_places_;
};

}  // namespace gpucmp
