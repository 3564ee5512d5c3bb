// Thrust's scans, transform, reductions and sort.
#pragma once

#include <cstdint>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

struct Better {
  bool is_max;

  __host__ __device__ float operator()(float a, float b) const {
    return is_max ? thrust::maximum<float>()(a, b) : thrust::minimum<float>()(a, b);
  }
};

inline void scan_rows(const float *x, int64_t rows, int64_t n, bool is_max, float *value) {
  for (int64_t at = 0; at < rows * n; at += n)
    thrust::inclusive_scan(thrust::device, x + at, x + at + n, value + at, Better{is_max});
}

inline void sum_rows(const float *x, int64_t rows, int64_t n, bool is_running, float *value) {
  for (int64_t row = 0; row < rows; row++, x += n) {
    if (is_running)
      thrust::inclusive_scan(thrust::device, x, x + n, value + row * n);
    else
      thrust::device_pointer_cast(value)[row] = thrust::reduce(thrust::device, x, x + n);
  }
}

inline void transform_pairs(const float *x, const float *y, int64_t n, bool is_max, float *value) {
  thrust::transform(thrust::device, x, x + n, y, value, Better{is_max});
}

// An empty segment has no key, so Thrust gives it no value. It gets the identity.
inline void reduce_segments(const float *x, int64_t n, const int64_t *offsets, int64_t segments,
                            bool is_max, float *value) {
  thrust::device_vector<int64_t> keys(n), found(segments);
  thrust::device_vector<float> best(segments);
  const thrust::counting_iterator<int64_t> first(0);
  thrust::upper_bound(thrust::device, offsets + 1, offsets + segments + 1, first, first + n,
                      keys.begin());
  const auto ends =
      thrust::reduce_by_key(thrust::device, keys.begin(), keys.end(), x, found.begin(),
                            best.begin(), thrust::equal_to<int64_t>(), Better{is_max});
  thrust::fill_n(thrust::device, value, segments, is_max ? -INFINITY : INFINITY);
  thrust::scatter(thrust::device, best.begin(), ends.second, found.begin(), value);
}

inline void sort_rows(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  thrust::copy_n(thrust::device, x, rows * n, value);
  for (int64_t at = 0; at < rows * n; at += n) {
    thrust::sequence(thrust::device, index + at, index + at + n);
    thrust::stable_sort_by_key(thrust::device, value + at, value + at + n, index + at);
  }
}
