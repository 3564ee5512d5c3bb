// The wrapper around a user's function or statements. It includes the user's file, so what it calls
// may be static, overloaded, a template or in a namespace, and the compiler checks the call.
#ifndef NF_ADAPTER_H
#define NF_ADAPTER_H

#include "harness/target/statements.h"

// Each sets the source's `head` and `call`, and builds `nanfuzz_adapter` in `module`; unless the
// source is a library already.
bool nf_compile_function(nf_source *source, const char *function, unsigned dtypes,
                         const char *module, nf_error *error);
bool nf_compile_call(nf_source *source, const char *call, nf_origin origin, unsigned dtypes,
                     const char *module, nf_error *error);

// The top of an adapter or a repro. `include` is the lines that take in the user's file.
void nf_put_user_file(FILE *out, const nf_source *source, unsigned dtypes, const char *include);
// The call that one of those has settled on, as for another device.
bool nf_compile_again(const nf_source *source, unsigned dtypes, const char *module,
                      nf_error *error);

#endif
