// The targets that a plug-in lists, in C or in Python.
#ifndef NF_ENTRIES_H
#define NF_ENTRIES_H

#include "harness/target/catalog.h"

// What a worker says that a module or a Python file declares; NULL on failure.
json_t *nf_list_entries(nf_target_desc *target, const char *module, nf_error *error);
// Takes over `entries`, and adds each one whose name, FILE/ENTRY, the selector matches. An entry is
// left out if it has none of the ops, dtypes or shapes that were asked for.
bool nf_add_entries(nf_catalog *catalog, const nf_target_desc *asked, const char *module,
                    json_t *entries, nf_error *error);

#endif
