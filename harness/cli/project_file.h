// nanfuzz.yaml, as JSON: docs/project.md has the format.
#ifndef NF_PROJECT_FILE_H
#define NF_PROJECT_FILE_H

#include "harness/base/json.h"

#define NF_PROJECT_FILE "nanfuzz.yaml"
enum { NF_PROJECT_MOST_BYTES = 1 << 20 };

// An object of settings, with an object of more for each of its "targets". Keys have their usual
// spelling, and each setting is {"line": N, "text": "..."} or {"line": N, "items": ["..."]}. NULL
// on failure.
json_t *nf_project_parse(const char *bytes, size_t size, nf_error *error);

#endif
