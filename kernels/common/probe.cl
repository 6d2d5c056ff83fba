// A probe times the API, so its kernel does nothing.
#include "../common/portable.h"

KERNEL void nothing(IN(uint) data) {}
