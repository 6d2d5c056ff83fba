#include "../common/portable.h"

KERNEL void empty() {}
