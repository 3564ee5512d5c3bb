// A call of an OpenCL file. The call is C++ for the host, and the driver compiles the file.
#ifndef NF_OPENCL_H
#define NF_OPENCL_H

#include "harness/target/description.h"

// Sets `head` and `statements`, and replaces the target's flags with those for the host compiler.
bool nf_opencl_adopt_call(nf_target_desc *target, nf_error *error);

#endif
