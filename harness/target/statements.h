// The statements that call a user's code, as a function that adapters and repros share.
#ifndef NF_STATEMENTS_H
#define NF_STATEMENTS_H

#include "harness/target/c_text.h"
#include "harness/target/description.h"

const char *nf_element_type(nf_language language, nf_dtype dtype);
extern const char *const nf_index_type_names[]; // it ends with NULL
// Such as "int32_t", and "i32".
const char *nf_index_c_type(nf_index_type type);
const char *nf_index_type_name(nf_index_type type);
bool nf_index_type_parse(const char *text, nf_index_type *type, nf_error *error);
// The arguments of the target's calls with this dtype. Only their names and types are true.
void nf_target_arguments(const nf_target_desc *target, nf_dtype dtype, nf_arguments *arguments);
// Declares each argument by its name, from the arrays `repro_tensors` and `repro_scalars`.
void nf_put_argument_names(FILE *out, nf_language language, const nf_spec *spec,
                           const nf_arguments *arguments);
const char *nf_tensor_c_type(nf_language language, const nf_tensor *tensor);
// `dtypes`, and those of the target's other arguments.
unsigned nf_all_dtypes(const nf_target_desc *target, unsigned dtypes);
// Writes the #include lines for these dtypes' C types, and for int64_t.
void nf_put_type_headers(FILE *out, nf_language language, unsigned dtypes);

// For each dtype, wraps the target's statements in a function named by NF_CALL_FUNCTION, which
// takes those two arrays. That function returns 0 if there was no
// memory for `scratch`. `origin` may be NULL.
void nf_put_call_functions(FILE *out, const nf_target_desc *target, unsigned dtypes,
                           const nf_origin *origin);
#define NF_CALL_FUNCTION "repro_call_%s"

#endif
