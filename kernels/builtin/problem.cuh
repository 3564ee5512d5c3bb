// One reduction, as the kernels see it: how to read an element, and where a result goes.
#pragma once

#include "axes.cuh"
#include "combine.cuh"
#include "load.cuh"
#include "overlap.cuh"

#include <algorithm>
#include <cstring>
#include <cuda_runtime.h>
#include <type_traits>

namespace builtin {

constexpr int warp_size = 32, block_size = 256;
constexpr int unroll = 4;       // loads that a thread has in flight
constexpr int least_blocks = 4; // on a multiprocessor, which leaves registers for those loads
constexpr int least_team = 8;   // threads that read side by side: one cache line

template <int Bytes>
struct Word {
  using Small =
      std::conditional_t<Bytes == 1, uint8_t, std::conditional_t<Bytes == 2, uint16_t, uint32_t>>;
  using Type = std::conditional_t<Bytes == 16, uint4, std::conditional_t<Bytes == 8, uint2, Small>>;
};

// Elements that are loaded with one instruction.
template <typename T, int Width>
struct Pack {
  T elements[Width];

  static __device__ Pack load(const T *from) {
    using Bits = typename Word<sizeof(Pack)>::Type;
    Pack pack;
    const Bits bits = load_once(reinterpret_cast<const Bits *>(from));
    memcpy(static_cast<void *>(&pack), &bits, sizeof pack);
    return pack;
  }
};

// A round of loads, `stride` apart, of which only `left` are there. In place of the
// others, the first is read again: it cannot beat itself.
template <typename T, int Width>
__device__ void load_round(Pack<T, Width> (&packs)[unroll], const T *from, int64_t stride,
                           int left) {
  for (int u = 0; u < unroll; u++)
    packs[u] = Pack<T, Width>::load(u == 0 || u < left ? from + u * stride : from);
}

template <typename T, typename O>
struct Problem {
  using Element = T;
  using Order = O;
  using Number = std::conditional_t<std::is_same_v<T, double>, double, float>;
  using Best = Candidate<Number>;

  const T *x;
  Axes kept, reduced;
  int64_t rows, n;
  Number sign; // -1 for min
  T *value;
  int64_t *index; // or null
  Best *parts;    // where gridDim.y blocks share a slice

  static __device__ Best none() { return nobody<Order, Number>(); }
  static __device__ Best better(Best a, Best b) { return combine<Order>(a, b); }
  __device__ Number read(T element) const { return sign * Number(element); }

  // A conversion keeps neither a NaN's bits nor an fp8 infinity, so those are read again. An empty
  // slice gives NaN at -1.
  __device__ void deliver(int64_t row, Best best) const {
    if (gridDim.y > 1) {
      parts[row * gridDim.y + blockIdx.y] = best;
      return;
    }
    if (n == 0)
      value[row] = T(NAN);
    else
      value[row] = isfinite(best.value) ? T(sign * best.value)
                                        : x[kept.offset(row) + reduced.offset(best.index)];
    if (index)
      index[row] = n == 0 ? -1 : best.index;
  }
};

inline int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

inline __device__ int steps_in(int64_t span, int64_t stride) {
  return span > 0 ? int((span - 1) / stride + 1) : 0;
}

// The exponent of the largest power of two up to `n`, but no more than that of a block.
inline int team_log(int64_t n) {
  int log = 0;
  while ((2 << log) <= std::min<int64_t>(n, block_size))
    log++;
  return log;
}

template <typename Kernel>
int64_t resident_blocks(Kernel kernel) {
  int device = 0, processors = 0, blocks = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, block_size, 0);
  return std::max(processors * blocks, 1);
}

} // namespace builtin
