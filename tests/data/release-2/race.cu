// The barrier between the write and the read is missing.
__global__ void copy(const float *x, float *value) {
  __shared__ float cell;
  if (threadIdx.x == 0)
    cell = *x;
  if (threadIdx.x == 32)
    *value = cell;
}
