// Loads of data that is read once, and that nothing writes while the kernel runs.
#pragma once

#include <cuda_runtime.h>

namespace builtin {

template <typename Bits>
__device__ Bits load_once(const Bits *from) {
  return __ldcs(from);
}

#if __CUDA_ARCH__ >= 750
// Where rows do not start on a cache line, neighbouring warps share one. This has the first of
// them fetch all of it.
inline __device__ uint4 load_once(const uint4 *from) {
  uint4 bits;
  asm volatile("ld.global.nc.L1::no_allocate.L2::128B.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(bits.x), "=r"(bits.y), "=r"(bits.z), "=r"(bits.w)
               : "l"(from));
  return bits;
}
#endif

} // namespace builtin
