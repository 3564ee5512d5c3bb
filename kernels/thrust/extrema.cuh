// Thrust's searches for an extreme element, on each row.
#pragma once

#include <cstdint>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>

// With `both`, through minmax_element.
template <typename T>
void find_extreme(const T *x, int64_t rows, int64_t n, bool is_max, bool both, int64_t *index) {
  for (int64_t row = 0; row < rows; row++, x += n) {
    const T *found;
    if (both) {
      const auto pair = thrust::minmax_element(thrust::device, x, x + n);
      found = is_max ? pair.second : pair.first;
    } else {
      found = is_max ? thrust::max_element(thrust::device, x, x + n)
                     : thrust::min_element(thrust::device, x, x + n);
    }
    const int64_t at = found - x;
    cudaMemcpy(index + row, &at, sizeof at, cudaMemcpyHostToDevice);
  }
}
