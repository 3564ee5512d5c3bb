// Max pools with indices: a thread to each window.
#pragma once

#include "switch.cuh"

namespace pools {

enum Fault {
  FiniteFloor, // https://github.com/pytorch/pytorch/pull/23161
  ZeroPadding,
  ClipsFirst, // https://github.com/microsoft/onnxruntime/issues/29637
  SquareIndex,
  DropsNan,
  UniformWindows // https://github.com/pytorch/pytorch/issues/190064
};

// With no window, it adapts.
struct Axis {
  int64_t in, out, window, stride, pad;
};
struct Span {
  int64_t from, to;
};

inline __device__ Span span(Fault fault, Axis a, int64_t i) {
  if (!a.window && HAS(UniformWindows) && a.in >= a.out)
    a.stride = a.in / a.out, a.window = a.in - (a.out - 1) * a.stride;
  if (!a.window)
    return {i * a.in / a.out, ((i + 1) * a.in + a.out - 1) / a.out};
  const int64_t from = HAS(ClipsFirst) && i * a.stride < a.pad ? 0 : i * a.stride - a.pad;
  return {from, from + a.window};
}

static __global__ void kernel(Fault fault, const float *x, int64_t rows, Axis down, Axis along,
                              float *value, int64_t *index) {
  EACH_I(rows * down.out * along.out) {
    const float *plane = x + i / (down.out * along.out) * down.in * along.in;
    const Span hs = span(fault, down, i / along.out % down.out),
               ws = span(fault, along, i % along.out);
    Pick best = {-FLT_MAX, -1};
    for (int64_t h = hs.from; h < hs.to; h++) {
      for (int64_t w = ws.from; w < ws.to; w++) {
        const bool is_inside = h >= 0 && h < down.in && w >= 0 && w < along.in;
        const Pick own = {is_inside ? plane[h * along.in + w] : 0,
                          is_inside ? h * (HAS(SquareIndex) ? down.in : along.in) + w : 0};
        if ((is_inside || HAS(ZeroPadding)) && !(HAS(FiniteFloor) && own.value < -FLT_MAX) &&
            !(HAS(DropsNan) && best.index >= 0 && is_nan(own.value)))
          best = then(best, own);
      }
    }
    value[i] = best.value, index[i] = best.index;
  }
}

inline void run(Fault fault, const float *x, int64_t rows, Axis down, Axis along, float *value,
                int64_t *index) {
  kernel<<<grid_over(rows * down.out * along.out), 32>>>(fault, x, rows, down, along, value, index);
}

} // namespace pools
