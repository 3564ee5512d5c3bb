// FlashInfer's CUDA kernels, which are all in headers.
#include <flashinfer/attention/cascade.cuh>
#include <flashinfer/norm.cuh>
#include <flashinfer/sampling.cuh>

// Its launchers take their inputs without const.
template <typename T>
T *in(const T *x) {
  return const_cast<T *>(x);
}
