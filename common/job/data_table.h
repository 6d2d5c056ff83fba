#pragma once

#include <filesystem>

#include "common/job/table_reader.h"

namespace gpucmp {

// Reads one entry of [data]. Its files get their paths from `folder`, and are not opened.
void ReadData(const TableReader& table, const std::filesystem::path& folder, v1::Data& data);

}  // namespace gpucmp
