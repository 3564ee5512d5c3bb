// Kernels with no race, which must give the same bytes in lockstep as when threads take turns.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define KERNEL(name) __global__ void name(const unsigned *x, unsigned *y)

namespace {

__device__ unsigned in_block() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
__device__ unsigned threads() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ unsigned in_grid() { return blockIdx.x * threads() + in_block(); }

KERNEL(diverges) {
  unsigned own = x[in_grid()] % 1000, steps = 0;
  for (; own > 1 && steps < 40; steps++) {
    if (own % 7 == 3)
      break;
    own = own % 2 ? 3 * own + x[own % 64] % 2 : own / 2;
  }
  if (steps % 5 == 4)
    return;
  y[in_grid()] = own << 8 | steps;
}

KERNEL(exchanges) {
  const unsigned lane = in_block() % 32, half = 0xffffU << (lane & 16);
  unsigned own = x[in_grid()];
  own += __shfl_up_sync(~0U, own, 3, 8) ^ __shfl_sync(~0U, own, int(own % 16));
  if (lane < 16)
    own -= __shfl_down_sync(half, own, 5, 16);
  own ^= __ballot_sync(half, own % 2) + __any_sync(~0U, own % 29 == 0) + __all_sync(half, own % 9);
  __syncwarp();
  y[in_grid()] = own + __shfl_xor_sync(half, own, 6);
}

KERNEL(shares) {
  __shared__ unsigned words[256];
  extern __shared__ short halves[];
  static_cast<volatile unsigned *>(words)[in_block()] = x[in_grid()];
  halves[in_block()] = short(x[in_grid() + 1]);
  if (in_block() >= threads() - 3)
    return;
  for (unsigned round = 1; round < 4; round++) {
    __syncthreads();
    const unsigned own = words[(in_block() * round + 7) % (threads() - 3)] + words[round];
    __syncthreads();
    static_cast<volatile unsigned *>(words)[in_block()] =
        own + unsigned(halves[own % (threads() - 3)]);
  }
  y[in_grid()] = words[in_block()];
}

KERNEL(widths) {
  const uint4 four = reinterpret_cast<const uint4 *>(x)[in_grid()];
  const long long wide = reinterpret_cast<const long long *>(x)[in_grid() * 3 % 500];
  const signed char byte = reinterpret_cast<const signed char *>(x)[four.x % 999];
  unsigned kept[11];
  for (unsigned i = 0; i < 11; i++)
    kept[(i + four.y) % 11] = four.z * i;
  reinterpret_cast<uint2 *>(y)[in_grid()] = {kept[four.w % 11] + unsigned(wide / (byte | 1) >> 20),
                                             unsigned(__popc(four.x) * byte)};
}

KERNEL(floats) {
  const float a = __uint_as_float(x[in_grid()]), b = float(int(x[in_grid() + 1])) * 1e-8F;
  const __half2 pair = __floats2half2_rn(b, a);
  const float sum = expf(b) + fmaxf(a, b) / b + float(__nv_bfloat16(a)) + float(double(b) * 0.1);
  y[in_grid()] = __float_as_uint(a < b ? sum : __low2float(pair * pair + pair) + logf(fabsf(b)));
}

KERNEL(has_an_atomic) { atomicAdd(y, x[in_grid()]); }

} // namespace

extern "C" void nanfuzz_launch(int which, int width, int height, const unsigned *x, unsigned *y) {
  const decltype(&widths) kernels[] = {diverges, exchanges, shares, widths, floats, has_an_atomic};
  kernels[which]<<<3, dim3(width, height, 2), 512>>>(x, y);
}
