// CUDA for the CPU runner. docs/runner.md lists what is modelled.
#pragma once

// Before the macros below, which would disturb them.
#include <algorithm>
#include <assert.h>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <type_traits>

#define __NANFUZZ_RUNNER__ 1
#define __NANFUZZ_SOURCE_RUNNER__ 1
#define __CUDACC__ 1
#define __CUDA_ARCH__ 900
#define CUDART_VERSION 12000
#define CUDA_VERSION CUDART_VERSION

#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __noinline__
#define __forceinline__ inline
#define __align__(n) __attribute__((aligned(n)))

#include <runner/api.h>
#include <runner/atomics.h>
#include <runner/launch.h>
#include <runner/math.h>
#include <runner/sync.h>
#include <runner/vectors.h>
