// Makes PyTorch's cuda:0 the CPU runner. Tensors have the device type CUDA and the runner's
// addresses, so each is an allocation whose bounds are checked.
#include "device.h"

#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <cstring>

namespace nf {
namespace {

struct Mapping {
  c10::DataPtr host;
  uint64_t address;
};

struct DeviceAllocator final : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    c10::DataPtr host = c10::GetCPUAllocator()->allocate(bytes);
    if (bytes)
      std::memset(host.get(), nf_undefined_byte(), bytes);
    return adopt(std::move(host), bytes);
  }
  void copy_data(void *to, const void *from, size_t bytes) const override {
    std::memcpy(nf_ptx_find(uint64_t(to), bytes), nf_ptx_find(uint64_t(from), bytes), bytes);
  }
};

struct PinnedAllocator final : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    void *memory = nf_ptx_allocate_pinned(bytes);
    return {memory, memory, nf_ptx_release_pinned, cpu};
  }
  void copy_data(void *to, const void *from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
};

c10::Stream default_stream() { return c10::Stream(c10::Stream::DEFAULT, gpu); }

struct Guard final : c10::impl::NoOpDeviceGuardImpl<c10::kCUDA> {
  c10::Device exchangeDevice(c10::Device) const override { return gpu; }
  c10::Device getDevice() const override { return gpu; }
  c10::Stream getStream(c10::Device) const noexcept override { return default_stream(); }
  c10::Stream getDefaultStream(c10::Device) const override { return default_stream(); }
  c10::Stream exchangeStream(c10::Stream) const noexcept override { return default_stream(); }
  c10::Stream getNewStream(c10::Device, int) const override {
    nf_runner_unmodelled("a stream of PyTorch's other than the default");
  }
  void record(void **, const c10::Stream &, c10::DeviceIndex, c10::EventFlag) const override {}
  void block(void *, const c10::Stream &) const override {}
  bool queryEvent(void *) const override { return true; }
  void synchronizeDevice(c10::DeviceIndex) const override {}
};

struct Hooks final : at::CUDAHooksInterface {
  void init() const override {}
  bool hasCUDA() const override { return true; }
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
  bool isPinnedPtr(const void *data) const override { return nf_ptx_find(uint64_t(data), 1); }
  long versionCuDNN() const override { return 0; }
  c10::DeviceIndex deviceCount() const override { return 1; }
  c10::DeviceIndex getCurrentDevice() const override { return 0; }
  c10::DeviceIndex current_device() const override { return 0; }
  c10::Device getDeviceFromPtr(void *) const override { return gpu; }
  c10::Allocator *getCUDADeviceAllocator() const override { return allocator(); }
  c10::Allocator *getPinnedMemoryAllocator() const override {
    static auto *const pinned = new PinnedAllocator;
    return pinned;
  }
};

} // namespace

c10::Allocator *allocator() {
  static auto *const only = new DeviceAllocator;
  return only;
}

c10::DataPtr adopt(c10::DataPtr host, size_t bytes) {
  if (!bytes)
    return {nullptr, gpu};
  const uint64_t address = nf_ptx_map(host.get(), bytes);
  if (!address)
    nf_runner_unmodelled("over 16,000 tensors at once");
  const auto release = [](void *context) {
    nf_ptx_unmap(static_cast<Mapping *>(context)->address);
    delete static_cast<Mapping *>(context);
  };
  // NOLINTNEXTLINE(performance-no-int-to-ptr): an address on the device
  return {reinterpret_cast<void *>(address), new Mapping{std::move(host), address}, release, gpu};
}

} // namespace nf

extern "C" void nf_torch_install() {
  c10::SetAllocator(c10::kCUDA, nf::allocator(), UINT8_MAX);
  c10::impl::device_guard_impl_registry[size_t(c10::kCUDA)] = new nf::Guard;
  // Importing torch has made its hooks, and it keeps them for good. Ours hold no more data.
  static_assert(sizeof(nf::Hooks) == sizeof(at::CUDAHooksInterface));
  new (const_cast<at::CUDAHooksInterface *>(&at::detail::getCUDAHooks())) nf::Hooks;
  nf::run_aten_on_cpu();
}
