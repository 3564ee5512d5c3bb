// A call of an OpenCL file. The call is C++ for the host, and the driver compiles the file.
#ifndef NF_OPENCL_H
#define NF_OPENCL_H

#include "harness/target/description.h"

// Sets `head` and `statements`, and replaces its flags with those of the host's compiler.
bool nf_opencl_adopt_call(nf_target_desc *target, nf_error *error);

#endif
