// Where a target's tensors live: this process's memory, a CUDA device's or an OpenCL device's.
#ifndef NF_DEVICE_H
#define NF_DEVICE_H

#include "harness/base/json.h"
#include "harness/base/util.h"
#include "harness/execute/task.h"
#include "harness/target/setup.h"

// One channel's part of a device.
typedef struct {
  char *shared;         // the channel, which the client reads and writes
  int64_t shared_bytes; // its size
  char *memory;         // the copy of it that the target sees
  int64_t capacity;
  void *stream, *buffer; // CUDA's, and OpenCL's
  int64_t pinned_bytes;
  nf_buffer echo;    // for reading the input back
  bool is_exact;     // the copy is to end where the input does, for a sanitizer
  bool is_generated; // the input was made in the copy, and the channel lacks it
  const char *failure;
} nf_space;

// A false result leaves its cause in `failure`.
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
  // Compares a part of the copy with the channel.
  bool (*differs)(nf_space *space, int64_t offset, int64_t bytes, bool *result);
  // The kernels of harness/execute/device. A launch may return before it is done. OpenCL has
  // neither.
  bool (*load_stages)(const char *path, nf_error *error);
  bool (*launch)(nf_space *space, const nf_stage_launch *launch);
  // The rest are CUDA's alone.
  int64_t (*bytes_in_use)(void);
  // Records event number `which`, up to NF_MOST_MARKS, in the channel's stream or the default one.
  bool (*mark)(nf_space *space, bool in_channel, int which);
  double (*seconds_before)(int which);
  // Copies the first `bytes` of the copy to the next ones.
  bool (*copy_within)(nf_space *space, int64_t bytes);
} nf_device;

enum { NF_MOST_MARKS = 256 };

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

// Why the library or one of them is missing, or NULL.
const char *nf_import_all(const char *name, const nf_import *functions, int count);

// `differs`, for a device whose memory must be read back. A reader returns when it is done.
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
