// The targets of a run, as they are gathered.
#ifndef NF_LIST_H
#define NF_LIST_H

#include "harness/target/description.h"

typedef struct {
  const nf_choices *choices;
  nf_target_desc *items;
  int count, groups, modules;
  bool has_call, has_function, has_python_function; // among the TARGETs
  bool is_adding_reference;
  char *work; // a temporary folder
  json_t *gpus, *opencl_devices;
  nf_target_desc *sides; // what the items are pairs of
  int side_count;
} nf_catalog;

// Takes over `name`.
nf_target_desc *nf_catalog_append(nf_catalog *catalog, char *name);
void nf_catalog_drop_last(nf_catalog *catalog);

#endif
