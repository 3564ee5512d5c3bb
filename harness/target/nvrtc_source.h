// In source that is written for NVRTC, a function needs no __device__. nvcc needs it, so it is
// added to those that nvcc names, in a copy of the file that holds its own headers too.
#ifndef NF_NVRTC_SOURCE_H
#define NF_NVRTC_SOURCE_H

#include "harness/target/description.h"

// Sets `rewritten`. False if the compiler's messages name no function that can be changed.
bool nf_mark_device_functions(nf_target_desc *target, const char *messages);

#endif
