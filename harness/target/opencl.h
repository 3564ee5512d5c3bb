// A call of an OpenCL file. The call is C++ for the host, and the driver compiles the file.
#ifndef NF_OPENCL_H
#define NF_OPENCL_H

#include "harness/target/source.h"

// Sets the source's `head` and `call`, and replaces its flags with those of the host's compiler.
bool nf_opencl_adopt_call(nf_source *source, const char *call, nf_error *error);

#endif
