// scattermax: neighbours with one id are merged in their warp, and then go to an atomic.
#pragma once

#include "switch.cuh"

namespace scatters {

enum Fault {
  DropsNan, // https://github.com/tensorflow/tensorflow/issues/118197
  ShortIds,
  ClearsOutputs,
  SignedBits,
  MergesAcrossGap
};

inline __device__ void atomic_max(Fault fault, float *place, float x) {
  int *bits = reinterpret_cast<int *>(place);
  if (HAS(SignedBits) && !is_nan(x) && !is_nan(*place)) {
    atomicMax(bits, __float_as_int(x));
    return;
  }
  for (int seen = *bits, expected = ~seen;
       seen != expected &&
       (HAS(DropsNan) ? x > __int_as_float(seen) : outdoes(x, __int_as_float(seen)));)
    expected = seen, seen = atomicCAS(bits, expected, __float_as_int(x));
}

static __global__ void kernel(Fault fault, const float *x, const int64_t *ids, int64_t n,
                              float *value) {
  EACH_I((n + 31) / 32 * 32) {
    const int64_t id = i >= n ? -1 : HAS(ShortIds) ? uint16_t(ids[i]) : ids[i];
    float own = i < n ? x[i] : 0;
    const float next = __shfl_down_sync(~0U, own, 1);
    const int64_t next_id = __shfl_down_sync(~0U, id, 1), later_id = __shfl_down_sync(~0U, id, 2);
    if ((next_id == id || (HAS(MergesAcrossGap) && later_id == id && next_id >= 0)) &&
        outdoes(next, own))
      own = next;
    if (id >= 0)
      atomic_max(fault, value + id, own);
  }
}

static __global__ void clear(float *value, int64_t count) { EACH_I(count) value[i] = -INFINITY; }

inline void run(Fault fault, const float *x, const int64_t *ids, int64_t n, int64_t count,
                float *value) {
  if (HAS(ClearsOutputs))
    clear<<<grid_over(count), 32>>>(value, count);
  kernel<<<grid_over(n), 32>>>(fault, x, ids, n, value);
}

} // namespace scatters
