// Chooses the device that a target runs on.
#ifndef NF_PLACEMENT_H
#define NF_PLACEMENT_H

#include "harness/target/catalog.h"

// "cpu", which gives no GPU; or "cuda", "cuda:N" and "cuda:all", with commas between several.
// "cuda:all" gives a count of -1. "opencl" and "opencl:N" give one device.
bool nf_device_parse(const char *text, nf_gpus *gpus, nf_error *error);
// By default, chooses the first GPU if `prefers_gpu` and there is one, and otherwise the CPU.
bool nf_place(nf_catalog *catalog, nf_target_desc *target, bool prefers_gpu, nf_error *error);
// For an OpenCL file: by default the first device, and for "cpu" the first that is a CPU.
bool nf_place_opencl(nf_catalog *catalog, nf_target_desc *target, nf_error *error);
bool nf_has_gpu(nf_catalog *catalog);

#endif
