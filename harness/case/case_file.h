// Case files: docs/formats.md has the format.
#ifndef NF_CASE_FILE_H
#define NF_CASE_FILE_H

#include "harness/base/json.h"
#include "harness/case/case.h"

// `c` is the caller's to free only on success.
bool nf_case_from_json(json_t *object, nf_case *c, nf_error *error);
// The same, for JSON that was read from `path`. A "values_file" is looked for in that folder.
bool nf_case_of_file(json_t *object, const char *path, nf_case *c, nf_error *error);
bool nf_case_load(const char *path, nf_case *c, nf_error *error);

json_t *nf_case_to_json(const nf_case *c);
// The text of the case's file. The caller frees it.
char *nf_case_print(const nf_case *c);
// Writes the binary "values_file" of each dense input, which the case's text refers to.
bool nf_case_write_values(const nf_case *c, const char *folder, nf_error *error);

#endif
