// What CUDA's runtime library answers to calls that are wrong or unusual, as on an H100.
#include "check.cuh"

#include <cstdlib>

#define GIVES(error, call) (CHECK(int(call) == (error)), cudaGetLastError())

__global__ void allocates(int *got, size_t bytes) {
  void *memory = malloc(bytes);
  *got = memory != nullptr;
  free(memory);
}
__global__ void nothing() {}
__device__ int symbol[4];
__managed__ int managed_symbol;

static char plain[256], *pinned, *registered, *managed, *device;

static void check_pointers() {
  char *const all[] = {plain, pinned, registered, managed, device};
  const int types[] = {0, 1, 1, 3, 2};
  for (int i = 0; i < 5; i++) {
    cudaPointerAttributes a;
    cudaPointerGetAttributes(&a, all[i]);
    CHECK(a.type == types[i] && a.device == (i ? 0 : -2));
    GIVES(i == 0, cudaMemset(all[i], 0, 8));
    GIVES(types[i] != 1, cudaHostGetDevicePointer(&a.devicePointer, all[i], 0));
    for (int k = 0; k < 5; k++) {
      GIVES(i == 0, cudaMemcpy(all[i], all[k] + 64, 8, cudaMemcpyHostToDevice));
      GIVES(k == 0, cudaMemcpy(all[i], all[k] + 64, 8, cudaMemcpyDeviceToHost));
      GIVES(!i || !k, cudaMemcpy(all[i], all[k] + 64, 8, cudaMemcpyDeviceToDevice));
      GIVES(0, cudaMemcpy(all[i], all[k] + 64, 8, cudaMemcpyDefault));
    }
  }
  cudaPointerAttributes a;
  cudaPointerGetAttributes(&a, &managed_symbol);
  CHECK(a.type == cudaMemoryTypeManaged);
}

static void check_copies() {
  GIVES(21, cudaMemcpy(device, plain, 8, cudaMemcpyKind(9)));
  GIVES(1, cudaMemcpy(device, nullptr, 8, cudaMemcpyHostToDevice));
  GIVES(1, cudaMemcpy(device + 250, plain, 8, cudaMemcpyHostToDevice));
  GIVES(1, cudaMemcpy(pinned + 250, device, 8, cudaMemcpyDeviceToHost));
  GIVES(21, cudaMemcpyToSymbol(symbol, plain, 8, 0, cudaMemcpyDeviceToHost));
  GIVES(21, cudaMemcpyFromSymbol(plain, symbol, 8, 0, cudaMemcpyHostToDevice));
  GIVES(1, cudaMemcpyToSymbol(symbol, plain, 8, 12));
  GIVES(1, cudaMemset2D(device, 4, 0, 8, 2));
  GIVES(12, cudaMemcpy2D(device, 4, plain, 8, 8, 2, cudaMemcpyDefault));
}

static void check_allocation() {
  char *other;
  for (char *memory : {pinned, registered, +plain, device + 16})
    GIVES(1, cudaFree(memory));
  for (char *memory : {device, managed, registered, +plain})
    GIVES(1, cudaFreeHost(memory));
  GIVES(1, cudaFree(&managed_symbol));
  GIVES(801, cudaFreeAsync(managed, nullptr));
  GIVES(712, cudaHostRegister(registered + 16, 16, 0));
  GIVES(1, cudaHostRegister(pinned, 16, 0));
  GIVES(1, cudaHostUnregister(pinned));
  GIVES(713, cudaHostUnregister(plain));
  GIVES(1, cudaMallocManaged(&other, 16, 0));
  GIVES(1, cudaHostAlloc(&other, 16, 16));
  GIVES(2, cudaMalloc(&other, size_t(1) << 42));
  for (const int megabytes : {1, 64}) {
    int got = -1;
    allocates<<<1, 1>>>((int *)device, size_t(megabytes) << 20);
    cudaMemcpy(&got, device, sizeof got, cudaMemcpyDeviceToHost);
    CHECK(got == (megabytes == 1));
  }
  GIVES(1, cudaDeviceSetLimit(cudaLimitMallocHeapSize, 128 << 20));
}

static void check_streams() {
  cudaStream_t stream;
  cudaEvent_t timed, untimed, unrecorded;
  float ms;
  GIVES(1, cudaStreamCreateWithFlags(&stream, 2));
  GIVES(400, cudaStreamDestroy(nullptr));
  GIVES(1, cudaEventCreateWithFlags(&timed, cudaEventInterprocess));
  cudaEventCreate(&timed);
  cudaEventCreate(&unrecorded);
  cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  cudaEventRecord(timed);
  cudaEventRecord(untimed);
  cudaDeviceSynchronize();
  GIVES(0, cudaEventQuery(unrecorded));
  GIVES(0, cudaEventElapsedTime(&ms, timed, timed));
  GIVES(400, cudaEventElapsedTime(&ms, timed, unrecorded));
  GIVES(400, cudaEventElapsedTime(&ms, timed, untimed));
  GIVES(400, cudaEventRecord(nullptr));
  GIVES(400, cudaStreamWaitEvent(nullptr, nullptr, 0));
}

int main() {
  cudaMallocHost(&pinned, 256);
  cudaMallocManaged(&managed, 256);
  cudaMalloc(&device, 256);
  cudaHostRegister(registered = (char *)aligned_alloc(4096, 4096), 256, 0);
  check_pointers();
  check_copies();
  check_allocation();
  check_streams();
  GIVES(1, cudaFuncSetAttribute(nothing, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  GIVES(101, cudaSetDevice(-1));
  cudaDeviceProp p;
  cudaGetDeviceProperties(&p, 0);
  const bool is_turing = p.major == 7;
  CHECK(p.sharedMemPerBlockOptin == (is_turing ? 64U : 227U) << 10);
  CHECK(p.maxThreadsPerMultiProcessor == (is_turing ? 1024 : 2048));
  GIVES(is_turing,
        cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10));
  return finish();
}
