// What an extension would take from libc10_cuda and libtorch_cuda. It is linked into each, beside
// the stand-in for CUDA's runtime. Any other function of theirs says that it is not modelled.
#include <c10/core/Allocator.h>
#include <c10/cuda/CUDAStream.h>

#include <array>
#include <atomic>
#include <cstring>

extern "C" [[noreturn]] void nf_runner_unmodelled(const char *reason);

namespace c10::cuda {

DeviceIndex device_count() noexcept { return 1; }
DeviceIndex device_count_ensure_non_zero() { return 1; }
DeviceIndex current_device() { return 0; }
DeviceIndex ExchangeDevice(DeviceIndex) { return 0; }
DeviceIndex MaybeExchangeDevice(DeviceIndex) { return 0; }
void set_device(DeviceIndex, bool) {}
void device_synchronize() { cudaDeviceSynchronize(); }
cudaError_t GetDeviceCount(int *count) { return cudaGetDeviceCount(count); }
cudaError_t SetDevice(DeviceIndex device, bool) { return cudaSetDevice(device); }
cudaError_t MaybeSetDevice(DeviceIndex) { return cudaSuccess; }
cudaError_t GetDevice(DeviceIndex *device) {
  *device = 0;
  return cudaSuccess;
}

CUDAStream getDefaultCUDAStream(DeviceIndex) {
  return CUDAStream(Stream(Stream::DEFAULT, Device(kCUDA, 0)));
}
CUDAStream getCurrentCUDAStream(DeviceIndex) { return getDefaultCUDAStream(); }
void setCurrentCUDAStream(CUDAStream) {}
cudaStream_t CUDAStream::stream() const { return nullptr; }

// Headers of other versions define these two inline.
extern "C" bool nf_query_stream(const CUDAStream *) __asm__("_ZNK3c104cuda10CUDAStream5queryEv");
extern "C" void
nf_sync_stream(const CUDAStream *) __asm__("_ZNK3c104cuda10CUDAStream11synchronizeEv");
bool nf_query_stream(const CUDAStream *) { return cudaStreamQuery(nullptr) == cudaSuccess; }
void nf_sync_stream(const CUDAStream *) { cudaStreamSynchronize(nullptr); }

void c10_cuda_check_implementation(int32_t error, const char *file, const char *, uint32_t line,
                                   bool) {
  TORCH_CHECK(!error, "CUDA error: ", cudaGetErrorString(cudaError_t(error)), ", at ", file, ":",
              line);
}

// Later versions keep a log of the driver's errors.
class CUDAErrorLogCapture;
extern "C" void nf_capture_log(void *) __asm__("_ZN3c104cuda19CUDAErrorLogCaptureC1Ev");
void nf_capture_log(void *) {}
void c10_cuda_check_implementation(int32_t error, const char *file, const char *function,
                                   uint32_t line, bool, CUDAErrorLogCapture *) {
  const auto check = static_cast<void (*)(int32_t, const char *, const char *, uint32_t, bool)>(
      c10_cuda_check_implementation);
  check(error, file, function, line, false);
}

// An object whose every virtual function says that it is not modelled.
namespace CUDACachingAllocator {
static const auto functions = [] {
  std::array<void (*)(), 128> all{};
  all.fill([] { nf_runner_unmodelled("a call of PyTorch's caching allocator itself"); });
  return all;
}();
static const void *object = functions.data();
std::atomic<const void *> allocator = &object;
} // namespace CUDACachingAllocator

} // namespace c10::cuda

namespace at::cuda {

cudaDeviceProp *getCurrentDeviceProperties() {
  static cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  return &properties;
}
cudaDeviceProp *getDeviceProperties(c10::DeviceIndex) { return getCurrentDeviceProperties(); }
int warp_size() { return 32; }
c10::Allocator *getCUDADeviceAllocator() { return c10::GetAllocator(c10::kCUDA); }

} // namespace at::cuda

// The stable ABI. Each returns 0 for success.
extern "C" {

int32_t aoti_torch_get_current_cuda_stream(int32_t, void **stream) {
  *stream = nullptr;
  return 0;
}
int32_t aoti_torch_create_cuda_guard(int32_t, void **guard) {
  *guard = nullptr;
  return 0;
}
int32_t aoti_torch_delete_cuda_guard(void *) { return 0; }
int32_t aoti_torch_cuda_guard_set_index(void *, int32_t) { return 0; }
int32_t torch_cuda_stream_synchronize(void *stream, int32_t) {
  return cudaStreamSynchronize(static_cast<cudaStream_t>(stream)) != cudaSuccess;
}
int32_t torch_c10_cuda_check_msg(int32_t error, const char *, const char *, uint32_t, bool,
                                 char **message) {
  *message = error ? strdup(cudaGetErrorString(cudaError_t(error))) : nullptr;
  return 0;
}
void torch_c10_cuda_free_error_msg(char *message) { free(message); }
}
