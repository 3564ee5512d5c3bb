// cuBLAS's i?amax and i?amin, on each row. The 32-bit forms are those that most programs call.
#pragma once

#include <cstdint>
#include <cublas_v2.h>
#include <cuda_runtime.h>

inline auto blas_function(const float *, bool is_max) {
  return is_max ? cublasIsamax : cublasIsamin;
}
inline auto blas_function(const double *, bool is_max) {
  return is_max ? cublasIdamax : cublasIdamin;
}

template <typename T>
cublasStatus_t find_by_magnitude(const T *x, int64_t rows, int64_t n, const int64_t *strides,
                                 bool is_max, int64_t *index) {
  static cublasHandle_t handle;
  cublasStatus_t status =
      handle || !cublasCreate(&handle) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
  for (int64_t row = 0; row < rows && !status; row++) {
    int found = -1;
    status =
        blas_function(x, is_max)(handle, int(n), x + row * strides[0], int(strides[1]), &found);
    const int64_t at = found;
    cudaMemcpy(index + row, &at, sizeof at, cudaMemcpyHostToDevice);
  }
  return status;
}
