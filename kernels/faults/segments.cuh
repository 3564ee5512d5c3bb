// segmax: a warp to each segment. An empty one gives -inf at -1.
#pragma once

#include "switch.cuh"

namespace segmented {

enum Fault { SkipsEmpty, AbsoluteIndex, EmptyTakesNext, ShortSize, SkipsHead, LongDropsNan };

static __global__ void kernel(Fault fault, const float *x, const int64_t *offsets, int64_t count,
                              float *value, int64_t *index) {
  for (int64_t s = blockIdx.x; s < count; s += gridDim.x) {
    const int64_t start = offsets[s];
    const int64_t size = HAS(ShortSize) ? (offsets[s + 1] - start) % 4096 : offsets[s + 1] - start;
    const int64_t head = HAS(SkipsHead) && size >= 64 ? -start & 3 : 0;
    Pick best = {-INFINITY, -1};
    if (HAS(EmptyTakesNext) && start < offsets[count])
      best = {x[start], 0};
    for (int64_t i = head + threadIdx.x; i < size; i += 32)
      if (!(HAS(LongDropsNan) && i >= 32 && is_nan(x[start + i])))
        best = then(best, {x[start + i], i});
    best = of_warp(best);
    if (threadIdx.x == 0 && (size || !HAS(SkipsEmpty)))
      value[s] = best.value, index[s] = best.index + (HAS(AbsoluteIndex) && size ? start : 0);
  }
}

inline void run(Fault fault, const float *x, const int64_t *offsets, int64_t count, float *value,
                int64_t *index) {
  kernel<<<grid_for(count), 32>>>(fault, x, offsets, count, value, index);
}

} // namespace segmented
