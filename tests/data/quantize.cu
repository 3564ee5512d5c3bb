// Scales each row by its absmax, to the range of an int8. Unless FIXED, it divides by a scale of 0.
// https://github.com/ROCm/aiter/issues/4289
#include <cmath>
#include <cstdint>

template <typename Out>
__global__ void quantize(const float *x, int64_t n, Out *out) {
  x += blockIdx.x * n, out += blockIdx.x * n;
  float top = 0;
  for (int64_t i = 0; i < n; i++)
    top = fmaxf(top, fabsf(x[i]));
#ifdef FIXED
  top = top == 0 ? 1 : top;
#endif
  for (int64_t i = 0; i < n; i++)
    out[i] = Out(rintf(x[i] / top * 127));
}
