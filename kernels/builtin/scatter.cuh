// scattermax and scattermin, for elements of 4 or 8 bytes.
#pragma once

#include "best.cuh"

#include <cstring>

namespace builtin {

// The loop compares bits, since a NaN does not equal itself.
template <typename T>
__device__ void atomic_best(T *place, T x, bool is_max) {
  using Bits = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
  Bits own;
  memcpy(&own, &x, sizeof x);
  for (Bits seen = atomicCAS(reinterpret_cast<Bits *>(place), own, own);;) { // which only reads
    T held;
    memcpy(&held, &seen, sizeof held);
    if (!outdoes(x, held, is_max))
      return;
    const Bits expected = seen;
    seen = atomicCAS(reinterpret_cast<Bits *>(place), expected, own);
    if (seen == expected)
      return;
  }
}

template <typename T>
__global__ void scatter_elements(const T *x, const int64_t *ids, int64_t n, bool is_max, T *value) {
  for (int64_t i = thread_number(); i < n; i += thread_count())
    atomic_best(value + ids[i], x[i], is_max);
}

template <typename T>
void scatter(const T *x, const int64_t *ids, int64_t n, bool is_max, T *value,
             cudaStream_t stream = nullptr) {
  scatter_elements<<<blocks_for(n, 512), 64, 0, stream>>>(x, ids, n, is_max, value);
}

} // namespace builtin
