// The OpenCL device that a call runs on, and its memory. In nanfuzz, the worker process owns both;
// a repro opens the device itself. OpenCL buffers have no addresses, so each is given a range of
// inaccessible host addresses to stand for it.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/mman.h>
#include <vector>

#ifdef NANFUZZ_IN_WORKER
extern "C" cl_command_queue nf_opencl_queue();
extern "C" cl_mem nf_opencl_buffer_at(const char *address, const char **start, size_t *bytes);
#endif

namespace repro {

// As harness/execute/module.c reads them.
enum ending { misused = -1, refused = 1, out_of_memory = 2 };

struct stopped {
  ending how;
  std::string why;
};

[[noreturn]] inline void stop(ending how, const std::string &why) {
#ifdef NANFUZZ_IN_WORKER
  throw stopped{how, why};
#else
  printf("%s\n", why.c_str());
  exit(how == refused ? 1 : 2);
#endif
}

inline void require(cl_int result, const char *what) {
  const bool lacks_memory = result == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                            result == CL_OUT_OF_HOST_MEMORY || result == CL_INVALID_BUFFER_SIZE;
  if (result != CL_SUCCESS)
    stop(lacks_memory ? out_of_memory : refused,
         "OpenCL error " + std::to_string(result) + " from " + what);
}

// What one of the clGet...Info functions says.
template <class Get, class... Subjects>
std::string text_from(Get get, Subjects... subjects) {
  size_t size = 0;
  get(subjects..., 0, nullptr, &size);
  std::vector<char> text(size + 1);
  get(subjects..., size, text.data(), nullptr);
  return text.data();
}

template <class Value, class Get, class... Subjects>
Value value_from(Get get, Subjects... subjects) {
  Value value[1] = {};
  get(subjects..., sizeof value, value, nullptr);
  return *value;
}

#ifdef NANFUZZ_IN_WORKER
inline cl_command_queue queue() { return nf_opencl_queue(); }
#else
// The device of the finding, if this machine has it; otherwise a GPU, or any.
inline cl_command_queue open_queue() {
  cl_platform_id platforms[64];
  cl_device_id devices[64], best = nullptr;
  cl_uint platform_count = 0, count = 0;
  int best_rank = -1;
  clGetPlatformIDs(64, platforms, &platform_count);
  for (cl_uint p = 0; p < platform_count && p < 64; p++) {
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &count) != CL_SUCCESS)
      continue;
    for (cl_uint d = 0; d < count && d < 64; d++) {
      const auto type = value_from<cl_device_type>(clGetDeviceInfo, devices[d], CL_DEVICE_TYPE);
      const int rank = text_from(clGetDeviceInfo, devices[d], CL_DEVICE_NAME) == REPRO_DEVICE
                           ? 2
                           : (type & CL_DEVICE_TYPE_GPU) != 0;
      best = rank > best_rank ? devices[d] : best;
      best_rank = rank > best_rank ? rank : best_rank;
    }
  }
  cl_context context =
      best ? clCreateContext(nullptr, 1, &best, nullptr, nullptr, nullptr) : nullptr;
  cl_command_queue opened = context ? clCreateCommandQueue(context, best, 0, nullptr) : nullptr;
  if (!opened)
    stop(misused, "there is no OpenCL device that works");
  printf("on %s\n", text_from(clGetDeviceInfo, best, CL_DEVICE_NAME).c_str());
  return opened;
}

inline cl_command_queue queue() {
  static cl_command_queue opened = open_queue();
  return opened;
}
#endif

inline cl_context context() {
  return value_from<cl_context>(clGetCommandQueueInfo, queue(), CL_QUEUE_CONTEXT);
}

inline cl_device_id device() {
  return value_from<cl_device_id>(clGetCommandQueueInfo, queue(), CL_QUEUE_DEVICE);
}

struct region {
  const char *start;
  size_t bytes;
  cl_mem buffer;
};

inline std::vector<region> regions;

// Its buffer is null if the address is not the device's.
inline region region_at(const void *address) {
  for (const region &r : regions)
    if (uintptr_t(address) - uintptr_t(r.start) < r.bytes)
      return r;
  region r = {};
#ifdef NANFUZZ_IN_WORKER
  r.buffer = nf_opencl_buffer_at(static_cast<const char *>(address), &r.start, &r.bytes);
#endif
  return r;
}

// Null if there is no memory.
inline void *allocate(size_t bytes) {
  cl_mem buffer = clCreateBuffer(context(), CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
  void *start =
      buffer ? mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : nullptr;
  if (!buffer || start == MAP_FAILED)
    return nullptr;
  regions.push_back({static_cast<char *>(start), bytes, buffer});
  return start;
}

inline void release(void *start) {
  for (auto r = regions.begin(); r != regions.end(); ++r) {
    if (r->start == start) {
      clReleaseMemObject(r->buffer);
      munmap(start, r->bytes);
      regions.erase(r);
      return;
    }
  }
}

inline std::string read(cl_mem buffer, size_t offset, size_t bytes) {
  std::string data(bytes, 0);
  require(clEnqueueReadBuffer(queue(), buffer, CL_TRUE, offset, bytes, data.data(), 0, nullptr,
                              nullptr),
          "clEnqueueReadBuffer");
  return data;
}

inline std::string read(const char *address, size_t bytes) {
  const region r = region_at(address);
  return read(r.buffer, address - r.start, bytes);
}

inline void fill(void *address, int byte, size_t bytes) {
  const region r = region_at(address);
  const char pattern = char(byte);
  if (!r.buffer)
    stop(misused, "clear() takes the device's memory");
  require(clEnqueueFillBuffer(queue(), r.buffer, &pattern, 1,
                              static_cast<char *>(address) - r.start, bytes, 0, nullptr, nullptr),
          "clEnqueueFillBuffer");
}

} // namespace repro
