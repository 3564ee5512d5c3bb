// Case files: docs/cases.md has the format.
#ifndef NF_CASE_FILE_H
#define NF_CASE_FILE_H

#include "harness/base/json.h"
#include "harness/case/case.h"

// `c` is the caller's to free only on success.
bool nf_case_from_json(json_t *object, nf_case *c, nf_error *error);
// The same, for what was read from `path`, beside which its values may lie.
bool nf_case_of_file(json_t *object, const char *path, nf_case *c, nf_error *error);
bool nf_case_load(const char *path, nf_case *c, nf_error *error);

json_t *nf_case_to_json(const nf_case *c);
// The text of its file; the caller frees it.
char *nf_case_print(const nf_case *c);
// Writes the files that this text names, if there are any.
bool nf_case_write_values(const nf_case *c, const char *folder, nf_error *error);

#endif
