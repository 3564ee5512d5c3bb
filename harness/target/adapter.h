// The wrapper around a user's function or statements. It includes the user's file, so what it calls
// may be static, overloaded, a template or in a namespace, and the compiler checks the call.
#ifndef NF_ADAPTER_H
#define NF_ADAPTER_H

#include "harness/target/statements.h"

// Each sets the target's `head` and `statements`, and compiles a module that exports
// `nanfuzz_adapter`. A function in a shared library needs no adapter, so nothing is compiled.
bool nf_compile_function(nf_target_desc *target, nf_error *error);
bool nf_compile_call(nf_target_desc *target, nf_error *error);
// Compiles the statements that are already set, such as for another device.
bool nf_compile_adapter(const nf_target_desc *target, nf_error *error);

// The top of an adapter or a repro. `include` is the lines that take in the user's file.
void nf_put_user_file(FILE *out, const nf_target_desc *target, unsigned dtypes,
                      const char *include);

#endif
