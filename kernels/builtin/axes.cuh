// From a slice's number, or a position in a slice, to an offset in strided memory.
#pragma once

#include <cstdint>

namespace builtin {

struct Axes {
  int rank;
  int64_t shape[8], strides[8];

  __device__ int64_t offset(int64_t position) const {
    int64_t offset = 0;
    for (int d = rank - 1; d > 0; d--) {
      offset += position % shape[d] * strides[d];
      position /= shape[d];
    }
    return offset + position * strides[0];
  }
};

// The axes in `mask`, with neighbours merged where one stride serves for both.
inline Axes select_axes(int rank, const int64_t *shape, const int64_t *strides, unsigned mask) {
  Axes axes = {};
  for (int d = 0; d < rank; d++) {
    if (!((mask >> d) & 1) || shape[d] == 1)
      continue;
    int last = axes.rank - 1;
    if (last >= 0 && axes.strides[last] == shape[d] * strides[d]) {
      axes.shape[last] *= shape[d];
      axes.strides[last] = strides[d];
    } else {
      axes.shape[axes.rank] = shape[d];
      axes.strides[axes.rank++] = strides[d];
    }
  }
  return axes;
}

} // namespace builtin
