#include "client/store/run_encoder.h"

#include "common/hash.h"

namespace gpucmp {

void SwapStation(v1::Station& station, v1::Result& result) {
  station.mutable_host()->swap(*result.mutable_host());
  station.mutable_device()->Swap(result.mutable_device());
  station.mutable_environment()->swap(*result.mutable_environment());
  station.mutable_gpucmp_version()->swap(*result.mutable_gpucmp_version());
  const bool sandboxed = station.sandboxed();
  station.set_sandboxed(result.sandboxed());
  result.set_sandboxed(sandboxed);
}

std::string RunEncoder::Encode(const v1::Beginning& beginning) {
  v1::StoredRun piece;
  piece.set_format(kRunFormat);
  *piece.add_beginnings() = beginning;
  return piece.SerializeAsString();
}

std::string RunEncoder::Encode(const v1::Failure& failure) {
  v1::StoredRun piece;
  *piece.add_failures() = failure;
  return piece.SerializeAsString();
}

std::string RunEncoder::Encode(const v1::Sweep& sweep) {
  v1::StoredRun piece;
  *piece.add_sweeps() = sweep;
  return piece.SerializeAsString();
}

std::string RunEncoder::Encode(const v1::Ending& ending) {
  v1::StoredRun piece;
  *piece.add_endings() = ending;
  return piece.SerializeAsString();
}

std::string RunEncoder::Encode(v1::Result& result, uint32_t task, bool repeat) {
  v1::StoredRun piece;
  v1::Entry& entry = *piece.add_entries();
  entry.set_task(task);
  entry.set_repeat(repeat);
  if (result.job_digest().empty() || !digests_.contains(result.job_digest())) {
    const std::string hash = HashName(result.definition());
    if (!jobs_.contains(hash)) Remember(*piece.add_jobs() = result.definition());
    digests_[result.job_digest()] = jobs_[hash];
  }
  entry.set_job(digests_[result.job_digest()]);
  v1::Station station;
  SwapStation(station, result);
  const std::string hash = HashName(station);
  if (!stations_.contains(hash)) Remember(*piece.add_stations() = station);
  entry.set_station(stations_[hash]);

  v1::Job* const definition = result.unsafe_arena_release_definition();
  entry.unsafe_arena_set_allocated_result(&result);
  std::string bytes = piece.SerializeAsString();
  static_cast<void>(entry.unsafe_arena_release_result());
  result.unsafe_arena_set_allocated_definition(definition);
  SwapStation(station, result);
  return bytes;
}

void RunEncoder::Remember(const v1::Job& job) { jobs_[HashName(job)] = job_count_++; }

void RunEncoder::Remember(const v1::Station& station) {
  stations_[HashName(station)] = station_count_++;
}

}  // namespace gpucmp
