#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "gpucmp/v1/device.pb.h"

namespace gpucmp {

// The host's toolkits of CUDA 12 to `newest_major`, one for each version. First comes the default:
// that of CUDA_HOME, CUDA_PATH, the loader's path or /usr/local/cuda. It loads none of them.
std::vector<v1::Toolkit> FindToolkits(int newest_major);

// The folder that holds its bin.
std::filesystem::path RootOf(const v1::Toolkit& toolkit);

// The path of one of its programs; empty if it lacks that.
std::string ProgramOf(const v1::Toolkit& toolkit, const char* name);

}  // namespace gpucmp
