// Each fault stands beside its fix. Compile with -DFIXED=1 for the fix.
#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>

#ifndef FIXED
#define FIXED 0
#endif

// For kernels that loop over the rows.
inline unsigned grid_for(int64_t blocks) { return unsigned(std::min<int64_t>(blocks, 4096)); }
