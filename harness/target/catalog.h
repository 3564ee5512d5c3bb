// The targets of a run, as they are gathered.
#ifndef NF_CATALOG_H
#define NF_CATALOG_H

#include "harness/target/description.h"

typedef struct {
  nf_target_desc **items;
  int count, groups;
  nf_target_desc **sides; // in a diff, the targets that `items` are pairs of
  int side_count;
  bool has_call, has_function, has_python_function; // among the TARGETs
  char *why_left_out;                               // why a plug-in's entry was last dropped
  bool is_for_diff;                                 // so a signature needs no reference
  bool only_lists;                                  // no bundled module is to be compiled
  void (*say)(const char *line, void *context);
  void *context;
  char *work;                    // a temporary folder
  int modules;                   // how many paths have been made in `work`
  json_t *gpus, *opencl_devices; // as a worker listed them
} nf_catalog;

// Adds a copy of `target`, and returns it.
nf_target_desc *nf_catalog_append(nf_catalog *catalog, const nf_target_desc *target);
void nf_catalog_drop_last(nf_catalog *catalog);
// The temporary folder, made on first use; NULL on failure.
const char *nf_catalog_work(nf_catalog *catalog, nf_error *error);
// A new path in that folder, which the caller frees; NULL on failure.
char *nf_catalog_new_path(nf_catalog *catalog, const char *ending, nf_error *error);
void nf_catalog_free(nf_catalog *catalog);

#endif
