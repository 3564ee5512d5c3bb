// The cases of a replay. All are read first, so that a bad file is refused before anything runs.
#ifndef NF_CASE_LIST_H
#define NF_CASE_LIST_H

#include "harness/cli/archive.h"
#include "harness/cli/options.h"
#include "harness/target/catalog.h"

typedef struct {
  nf_words paths;
  nf_case **cases;
  nf_words archive_paths;
  nf_archive **archives; // they become cases once the targets are known
} nf_case_list;

// A case file, a .npy or .npz file, or a folder of them.
bool nf_case_list_add(nf_case_list *list, const char *path, const nf_options *options,
                      nf_error *error);
// Makes a case of each archive for each op and signature that it fits. It must fit one.
bool nf_case_list_complete(nf_case_list *list, const nf_catalog *catalog, const nf_options *options,
                           nf_error *error);
void nf_case_list_free(nf_case_list *list);

// A target that does not take a case's layout still gets its slices, as contiguous rows.
nf_case nf_case_fitted(const nf_case *c, const nf_limits *limits);
// Why the target does not take the case even so, or NULL.
const char *nf_case_refusal(const nf_target_desc *target, const nf_case *c);
// A project's corpus is all its own, so a case that no target takes is a test that has been lost.
bool nf_case_list_check_taken(const nf_case_list *list, const nf_catalog *catalog, nf_error *error);

#endif
