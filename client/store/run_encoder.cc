#include "client/store/run_encoder.h"

#include <google/protobuf/unknown_field_set.h>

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

std::string RunEncoder::Encode(const v1::Roster& roster) {
  v1::StoredRun piece;
  *piece.add_rosters() = roster;
  return piece.SerializeAsString();
}

std::string RunEncoder::Encode(const v1::Ending& ending) {
  v1::StoredRun piece;
  *piece.add_endings() = ending;
  return piece.SerializeAsString();
}

RunEncoder::Parts RunEncoder::Split(v1::Result& result) {
  Parts parts;
  // Between two arenas a swap makes copies.
  v1::Station on_heap;
  v1::Station& station =
      result.GetArena() == nullptr
          ? on_heap
          : *google::protobuf::Arena::CreateMessage<v1::Station>(result.GetArena());
  SwapStation(station, result);
  parts.station_hash = HashName(station);
  v1::Device* const device = result.unsafe_arena_release_device();
  v1::Job* const definition = result.unsafe_arena_release_definition();
  parts.rest = result.SerializeAsString();
  result.unsafe_arena_set_allocated_definition(definition);
  result.unsafe_arena_set_allocated_device(device);
  SwapStation(station, result);
  return parts;
}

std::string RunEncoder::Encode(const v1::Result& result, Parts parts, uint32_t task, bool repeat) {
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
  if (!stations_.contains(parts.station_hash)) {
    v1::Result copy = result;
    SwapStation(*piece.add_stations(), copy);
    Remember(piece.stations(0));
  }
  entry.set_station(stations_[parts.station_hash]);
  // An unknown field is written as it is.
  *v1::Entry::GetReflection()->MutableUnknownFields(&entry)->AddLengthDelimited(
      v1::Entry::kResultFieldNumber) = std::move(parts.rest);
  return piece.SerializeAsString();
}

void RunEncoder::Remember(const v1::Job& job) { jobs_[HashName(job)] = job_count_++; }

void RunEncoder::Remember(const v1::Station& station) {
  stations_[HashName(station)] = station_count_++;
}

}  // namespace gpucmp
