#pragma once

#include <string>
#include <unordered_map>

#include "gpucmp/v1/stored.pb.h"

namespace gpucmp {

// The version of the format that runs are saved in.
inline constexpr int kRunFormat = 1;

// Exchanges the fields that both have.
void SwapStation(v1::Station& station, v1::Result& result);

// Makes the pieces of a .run file, which is whole after each. stored.proto describes it.
class RunEncoder {
 public:
  static std::string Encode(const v1::Beginning& beginning);
  static std::string Encode(const v1::Failure& failure);
  static std::string Encode(const v1::Sweep& sweep);
  static std::string Encode(const v1::Roster& roster);
  static std::string Encode(const v1::Ending& ending);

  // The part of a result's encoding that threads can do side by side.
  struct Parts {
    std::string station_hash;
    std::string rest;
  };
  // `result` is taken apart and put together again, which spares a copy.
  static Parts Split(v1::Result& result);
  std::string Encode(const v1::Result& result, Parts parts, uint32_t task, bool repeat);

  // Tells it of what the file already holds, in order.
  void Remember(const v1::Job& job);
  void Remember(const v1::Station& station);

 private:
  // Indices by hash.
  std::unordered_map<std::string, uint32_t> jobs_;
  std::unordered_map<std::string, uint32_t> stations_;
  std::unordered_map<std::string, uint32_t> digests_;  // A daemon's hashes of jobs.
  uint32_t job_count_ = 0;
  uint32_t station_count_ = 0;
};

}  // namespace gpucmp
