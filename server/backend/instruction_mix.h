// Counts instructions in the text of NVIDIA's two instruction sets.
#pragma once

#include <optional>
#include <string>

#include "gpucmp/v1/explanation.pb.h"

namespace gpucmp {

// Both are empty where the code has no such kernel.
std::optional<v1::InstructionMix> MixOfPtx(const std::string& ptx, const std::string& symbol);
std::optional<v1::InstructionMix> MixOfSass(const std::string& listing, const std::string& symbol);

// One kernel from nvdisasm's listing, without the addresses, which would spoil a diff.
std::string SassOf(const std::string& listing, const std::string& symbol);

}  // namespace gpucmp
