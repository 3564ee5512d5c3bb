// Turns the TARGETs that a user names into things that can be run.
#ifndef NF_CATALOG_H
#define NF_CATALOG_H

#include "harness/target/list.h"

// What cannot be tested is added as unavailable. False for bad input.
bool nf_catalog_add(nf_catalog *catalog, const char *target, nf_error *error);
// The same, by another name and with other choices.
bool nf_catalog_add_as(nf_catalog *catalog, const char *target, const char *name,
                       const nf_choices *choices, nf_error *error);
bool nf_catalog_add_bundled(nf_catalog *catalog, nf_error *error);
// Replaces the targets of two TARGETs with pairs of them.
bool nf_catalog_pair(nf_catalog *catalog, nf_error *error);
// The temporary folder, made on first use; NULL on failure.
const char *nf_catalog_work(nf_catalog *catalog, nf_error *error);
void nf_catalog_free(nf_catalog *catalog);

// Whether it has the form FILE:FUNCTION.
bool nf_names_function(const char *target);

#endif
