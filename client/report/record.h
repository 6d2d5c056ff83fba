// The hardware and software behind a result.
#pragma once

#include <string>
#include <vector>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

struct Fact {
  std::string name;
  std::string value;  // Never empty.
};

// The result's host and device, with its driver and APIs.
std::vector<Fact> DeviceFacts(const v1::Result& result);

// The worker's variables, and where its toolkits lie. These may name a user's folders.
std::vector<Fact> EnvironmentFacts(const v1::Result& result);

// The job, its settings, and the conditions that it met.
std::vector<Fact> JobFacts(const v1::Result& result);

// How it was built and launched, and what it wrote.
std::vector<Fact> VariantFacts(const v1::VariantResult& variant);

}  // namespace gpucmp
