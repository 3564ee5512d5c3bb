// Online softmax, or its logarithm: a warp to each row, and four elements at a time to each lane.
#pragma once

#include "switch.cuh"

namespace softmaxes {

enum Fault {
  MaskedPrefix, // https://github.com/flashinfer-ai/flashinfer/issues/1178
  NoShift,
  MaxFromZero,
  LanesNotRescaled,
  LogCancels
};

inline __device__ float scale(Fault fault, float from, float to) {
  return from == to && !HAS(MaskedPrefix) ? 1 : expf(from - to);
}

static __global__ void kernel(Fault fault, const float *x, int64_t rows, int64_t n, bool takes_log,
                              float *value) {
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    float top = HAS(MaxFromZero) || HAS(NoShift) ? 0 : -INFINITY, sum = 0;
    for (int64_t i = 4 * threadIdx.x; i < n; i += 128) {
      const float old = top;
      for (int64_t k = i; k < i + 4 && k < n && !HAS(NoShift); k++)
        top = outdoes(x[row * n + k], top) ? x[row * n + k] : top;
      sum *= scale(fault, old, top);
      for (int64_t k = i; k < i + 4 && k < n; k++)
        sum += scale(fault, x[row * n + k], top);
    }
    const float all = of_warp({top, threadIdx.x}).value;
    sum *= HAS(LanesNotRescaled) || top == all ? 1 : expf(top - all);
    sum = warp_sum(sum);
    for (int64_t i = row * n + threadIdx.x; i < (row + 1) * n; i += 32)
      value[i] = !takes_log        ? expf(x[i] - all) / sum
                 : HAS(LogCancels) ? x[i] - (all + logf(sum))
                                   : x[i] - all - logf(sum);
  }
}

inline void run(Fault fault, const float *x, int64_t rows, int64_t n, bool takes_log,
                float *value) {
  kernel<<<grid_for(rows), 32>>>(fault, x, rows, n, takes_log, value);
}

} // namespace softmaxes
