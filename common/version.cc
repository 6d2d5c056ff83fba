#include "common/version.h"

namespace gpucmp {

std::string Version() { return GPUCMP_VERSION; }

}  // namespace gpucmp
