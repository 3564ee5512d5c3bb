// Reads nanfuzz.yaml: docs/formats.md has the format.
#ifndef NF_PROJECT_FILE_H
#define NF_PROJECT_FILE_H

#include "harness/base/text.h"

#define NF_PROJECT_FILE "nanfuzz.yaml"
enum { NF_PROJECT_MOST_BYTES = 1 << 20 };

typedef struct {
  const char *key; // in its usual spelling
  int line;
  bool is_list;
  nf_words values; // one, unless it is a list
} nf_project_key;

// The settings of one target, or those at the top of the file, which have no name.
typedef struct {
  char *name;
  nf_project_key *items;
  int count;
} nf_project_keys;

typedef struct {
  nf_project_keys defaults, *targets;
  int count;
} nf_project_file;

// NULL on failure.
nf_project_file *nf_project_parse(const char *bytes, size_t size, nf_error *error);
void nf_project_file_free(nf_project_file *file);
// NULL if the key is not there.
const nf_project_key *nf_project_find(const nf_project_keys *settings, const char *key);
// NULL also if it is a list.
const char *nf_project_text(const nf_project_keys *settings, const char *key);

#endif
