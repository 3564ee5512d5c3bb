// Chooses the device that a target runs on.
#ifndef NF_PLACEMENT_H
#define NF_PLACEMENT_H

#include "harness/host/client.h"

typedef struct {
  int device;                       // NF_CPU, or a CUDA ordinal
  const char *name, *arch, *driver; // of a GPU
} nf_placement;

// "cpu", "cuda" or "cuda:N".
bool nf_device_parse(const char *text, int *device, nf_error *error);

// With `asked` NULL: the first GPU if `prefers_gpu` and there is one, and otherwise the CPU.
// `gpus` caches the host's list, and owns the strings.
bool nf_place(const char *asked, bool prefers_gpu, json_t **gpus, nf_placement *placement,
              nf_error *error);

#endif
