// Chooses the device that a target runs on.
#ifndef NF_PLACEMENT_H
#define NF_PLACEMENT_H

#include "harness/base/json.h"
#include "harness/execute/trial.h"

typedef struct {
  int device;                       // as in nf_worker_setup
  const char *name, *arch, *driver; // unless that is the CPU; OpenCL has no `arch`
  nf_gpus gpus;                     // `device` is the first
} nf_placement;

// "cpu", which gives no GPU; or "cuda", "cuda:N" and "cuda:all", with commas between several.
// "cuda:all" gives a count of -1. "opencl" and "opencl:N" give one device.
bool nf_device_parse(const char *text, nf_gpus *gpus, nf_error *error);
// With `asked` NULL: the first GPU if `prefers_gpu` and there is one, and otherwise the CPU.
// `listed` caches the worker's list, and owns the strings.
bool nf_place(const char *asked, bool prefers_gpu, json_t **listed, nf_placement *placement,
              nf_error *error);
// For an OpenCL file. With `asked` NULL, the first device; with "cpu", the first that is a CPU.
bool nf_place_opencl(const char *asked, json_t **listed, nf_placement *placement, nf_error *error);

#endif
