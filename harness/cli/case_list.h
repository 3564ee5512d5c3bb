// The cases of a replay. All are read first, so that a bad file is refused before anything runs.
#ifndef NF_CASE_LIST_H
#define NF_CASE_LIST_H

#include "harness/cli/options.h"

typedef struct {
  nf_words paths;
  nf_case **cases;
} nf_library;

// A case file, a .npy file, or a folder of them.
bool nf_library_add(nf_library *library, const char *path, const nf_options *options,
                    nf_error *error);
void nf_library_free(nf_library *library);

#endif
