// Runs jobs on the devices of many daemons. Each measurement that is wanted ends in exactly one
// result or one failure, and no host waits for another.
#pragma once

#include <string>
#include <vector>

#include "client/data/input_files.h"
#include "client/farm/targets.h"
#include "common/job/sweep_points.h"
#include "gpucmp/v1/service.pb.h"
#include "gpucmp/v1/stored.pb.h"

namespace gpucmp {

// A request, and the data files that a daemon may ask for.
struct Submission {
  const std::string& job() const {
    return request.has_job() ? request.job().name() : request.builtin();
  }

  v1::BenchmarkRequest request;
  std::vector<InputFile> files;
};

// What to measure, and where. A task is one job at one point.
struct Work {
  size_t tasks() const { return submissions.size() * points.size(); }
  size_t JobOf(size_t task) const { return task / points.size(); }
  const Point& PointOf(size_t task) const { return points[task % points.size()]; }

  std::vector<Submission> submissions;  // All choose the same devices.
  std::vector<Point> points = {Point()};
  std::vector<Route> routes;
  uint64_t least_memory_bytes = 0;
  bool patient = true;  // Without it, RunEverywhere() waits for no device that others are using.
};

// Such as "m=4,n=1Ki".
std::string LabelOf(const Point& point);

// One task on one device.
struct Spot {
  size_t route = 0;
  size_t task = 0;
  std::string device;  // Its DeviceKey(); empty where it is not known, or any will do.
};

// Where it all goes. It is called from many threads.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual bool WantsAnyOf(size_t route) = 0;
  virtual bool Wants(const Spot& spot) = 0;
  // A route has shown which devices are to be measured there.
  virtual void Enrol(const v1::Roster& roster) = 0;
  // So many more measurements are to come.
  virtual void Expect(size_t count) = 0;
  virtual void Tell(const Spot& spot, const v1::Progress& progress) = 0;
  // A host or a device is left out, which costs no measurement.
  virtual void PassOver(const v1::Failure& why) = 0;

  virtual void Add(const Spot& spot, const v1::OutputChunk& chunk) = 0;
  // The sink may change `result` if it puts it back as it was.
  virtual void Add(const Spot& spot, v1::Result& result) = 0;
  virtual void Add(const Spot& spot, const v1::Failure& failure) = 0;
};

// Every task on every chosen device.
void RunEverywhere(const Work& work, Sink& sink);

// Each task once, on the next free device. No calls can be made afterwards.
void RunSpread(const Work& work, Sink& sink);

}  // namespace gpucmp
