// Where a target's tensors live: this process's memory, a CUDA device's or an OpenCL device's.
#ifndef NF_DEVICE_H
#define NF_DEVICE_H

#include "harness/base/json.h"
#include "harness/base/util.h"
#include "harness/execute/task.h"
#include "harness/target/setup.h"

// The device memory of one channel: a copy of the shared memory through which a client calls.
typedef struct {
  char *shared;         // the channel, which the client reads and writes
  int64_t shared_bytes; // its size
  char *memory;         // the copy of it that the target sees
  int64_t capacity;
  void *stream, *buffer; // CUDA's, and OpenCL's
  int64_t pinned_bytes;
  nf_buffer readback;
  bool is_exact;     // the copy is to end where the input does, for a sanitizer
  bool is_generated; // the input was generated on the device, and is not in `shared`
  const char *failure;
} nf_space;

// A function that returns false leaves the cause in the space's `failure`.
typedef struct {
  const char *name;
  bool (*open)(int ordinal, nf_error *error);
  // Called in the channel's own thread.
  bool (*attach)(nf_space *space);
  bool (*reserve)(nf_space *space, int64_t bytes);
  // These copy the first bytes of the channel, and may return before they are done.
  bool (*upload)(nf_space *space, int64_t bytes);
  bool (*download)(nf_space *space, int64_t bytes);
  bool (*wait_for_channel)(nf_space *space);
  bool (*wait_for_all)(nf_space *space);
  // Compares a range of the device's copy with the channel.
  bool (*differs)(nf_space *space, int64_t offset, int64_t bytes, bool *result);
  // These load and launch the kernels in device/, which generate inputs and judge outputs. A launch
  // is asynchronous. OpenCL has neither function.
  bool (*load_stages)(const char *path, nf_error *error);
  bool (*launch)(nf_space *space, const nf_stage_launch *launch);
  // Only CUDA has the rest.
  int64_t (*bytes_in_use)(void);
  // Records event `which`, below NF_MOST_EVENTS, in the channel's stream or the default one.
  bool (*record_event)(nf_space *space, bool in_channel, int which);
  double (*seconds_before)(int which);
  // Copies the first `bytes` of the device's copy to the `bytes` that follow them.
  bool (*copy_within)(nf_space *space, int64_t bytes);
} nf_device;

enum { NF_MOST_EVENTS = 256 };

extern const nf_device nf_cpu_device, nf_cuda_device, nf_opencl_device;
static inline const nf_device *nf_device_of(int device) {
  return device == NF_CPU     ? &nf_cpu_device
         : nf_is_cuda(device) ? &nf_cuda_device
                              : &nf_opencl_device;
}

// A function of a driver, and the pointer that is to hold it.
typedef struct {
  void *slot;
  const char *name;
} nf_import;

// Loads the functions from the library `name`. Returns the loader's error, or NULL on success.
const char *nf_import_all(const char *name, const nf_import *functions, int count);

// Implements `differs` for a device whose memory must be read back. The reader is synchronous.
typedef bool nf_part_reader(nf_space *space, void *to, int64_t offset, int64_t bytes);
bool nf_differs_in_parts(nf_part_reader *read_part, nf_space *space, int64_t offset, int64_t bytes,
                         bool *result);

// {"driver": "13.0", "devices": [{"name": ..., "arch": "sm_90"}]}, or with no devices and a
// "reason". NULL if there is an NVIDIA device and its driver does not work.
json_t *nf_cuda_list(nf_error *error);
// {"devices": [{"name": ..., "driver": ..., "is_cpu": true}]}, and the "reason" if
// there are none.
json_t *nf_opencl_list(void);

#endif
