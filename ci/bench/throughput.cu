// One kernel, three ways: as a plug-in, as a row function, and in the loops that one would write
// by hand. `throughput SECONDS` prints the slices a second of the plain loop; of the transfer
// limit, which is pinned copies and launches of 4,096 slices with nothing generated or judged; and
// of the target alone, on 256 MiB that stay on the device. Last comes the target alone at the
// lengths of the exhaustive sweep, as so many slices of 1,024.
#include "reduce.cuh"

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <sys/mman.h>
#include <vector>

// Not every release says how many elements it judged, so they are counted here, in the file $COUNT.
static void count(int64_t elements) {
  static void *const total = getenv("COUNT") ? mmap(nullptr, sizeof elements, PROT_WRITE,
                                                    MAP_SHARED, open(getenv("COUNT"), O_RDWR), 0)
                                             : nullptr;
  if (total)
    __atomic_fetch_add(static_cast<int64_t *>(total), elements, __ATOMIC_RELAXED);
}

// As one would first write it: a block for each row, and a tree in shared memory.
__global__ void ordinary(const float *x, int n, float *value, int64_t *index) {
  struct Best {
    float value;
    int place;
  };
  __shared__ Best best[256];
  const auto better = [](Best a, Best b) {
    const Best first = a.place < b.place ? a : b, second = a.place < b.place ? b : a;
    return first.value != first.value || second.value <= first.value ? first : second;
  };
  const float *row = x + int64_t(blockIdx.x) * n;
  const int own = int(threadIdx.x);
  Best mine = {row[min(own, n - 1)], min(own, n - 1)};
  for (int i = own + 256; i < n; i += 256)
    mine = better(mine, {row[i], i});
  best[own] = mine;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (own < half)
      best[own] = better(best[own], best[own + half]);
  }
  if (own == 0) {
    value[blockIdx.x] = best[0].value;
    index[blockIdx.x] = best[0].place;
  }
}

static cudaError_t maxloc(const float *x, int64_t rows, int64_t n, float *value, int64_t *index,
                          cudaStream_t stream) {
  count(rows * n);
#ifdef ORDINARY
  ordinary<<<unsigned(rows), 256, 0, stream>>>(x, int(n), value, index);
  return cudaGetLastError();
#else
  const int64_t shape[] = {rows, n}, strides[] = {n, 1};
  return builtin::reduce<builtin::Propagate>(x, 2, shape, strides, 2, rows, n, true, value, index,
                                             stream);
#endif
}

void row_max(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  maxloc(x, rows, n, value, index, nullptr);
}

#ifdef AS_PLUGIN
#include <nanfuzz/target.h>

static nf_target describe() {
  nf_target t = {};
  t.name = "maxloc";
  t.ops = NF_OP_MAXLOC;
  t.dtypes = NF_DTYPE_F32;
  t.flags = NF_USES_CUDA | NF_CONCURRENT;
  t.reduce = [](const nf_call *call) {
    return maxloc(static_cast<const float *>(call->input->data), call->rows, call->length,
                  static_cast<float *>(call->value->data),
                  static_cast<int64_t *>(call->index->data),
                  static_cast<cudaStream_t>(call->stream))
               ? NF_ERROR
               : NF_OK;
  };
  return t;
}
static const nf_target targets[] = {describe()};
NF_PLUGIN(targets)
#endif

template <typename Step>
static double rate(double seconds, Step step) {
  using Clock = std::chrono::steady_clock;
  step();
  const auto start = Clock::now();
  double elapsed = 0, steps = 0;
  for (; elapsed < seconds; steps++) {
    step();
    elapsed = std::chrono::duration<double>(Clock::now() - start).count();
  }
  return steps / elapsed;
}

int main(int argc, char **argv) {
  constexpr int64_t n = 1024, copied_rows = 4096, most_rows = 65536;
  const double seconds = argc > 1 ? atof(argv[1]) : 3;
  float *x, *value, *pinned, result[2];
  int64_t *index;
  cudaMalloc(&x, most_rows * n * sizeof *x);
  cudaMalloc(&value, 2 * most_rows * sizeof *value);
  cudaMalloc(&index, 2 * most_rows * sizeof *index);
  cudaMallocHost(&pinned, copied_rows * n * sizeof *x);
  std::vector<float> slice(n, 1);
  const double plain = rate(seconds, [&] {
    cudaMemcpy(x, slice.data(), n * sizeof *x, cudaMemcpyHostToDevice);
    row_max(x, 1, n, value, index);
    cudaMemcpy(result, index, sizeof *index, cudaMemcpyDeviceToHost);
  });
  const double limit =
      copied_rows * rate(seconds, [&] {
        cudaMemcpyAsync(x, pinned, copied_rows * n * sizeof *x, cudaMemcpyHostToDevice);
        row_max(x, copied_rows, n, value, index);
        cudaDeviceSynchronize();
      });
  cudaMemset(x, 1, most_rows * n * sizeof *x);
  const double alone = most_rows * rate(seconds, [&] {
                         row_max(x, most_rows, n, value, index);
                         cudaDeviceSynchronize();
                       });
  double slices = 0, time = 0;
  for (int64_t length = n / 2; length <= n * 3 / 2; length += 33) {
    const int64_t rows = most_rows * n / length;
    const double pairs = double(length * length) / 2;
    slices += pairs * double(length) / n;
    time += pairs / double(rows) / rate(seconds / 32, [&] {
              row_max(x, rows, length, value, index);
              cudaDeviceSynchronize();
            });
  }
  printf("%.0f %.0f %.0f %.0f\n", plain, limit, alone, slices / time);
  return cudaGetLastError() != cudaSuccess;
}
