// The cases of a replay. All are read first, so that a bad file is refused before anything runs.
#ifndef NF_CASE_LIST_H
#define NF_CASE_LIST_H

#include "harness/cli/options.h"

typedef struct {
  nf_words paths;
  nf_case **cases;
} nf_case_list;

// A case file, a .npy file, or a folder of them.
bool nf_case_list_add(nf_case_list *list, const char *path, const nf_options *options,
                      nf_error *error);
void nf_case_list_free(nf_case_list *list);

#endif
