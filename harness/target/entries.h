// What the parts of the catalog share: catalog.c for files, bundled.c for families, pairs.c for
// diff.
#ifndef NF_ENTRIES_H
#define NF_ENTRIES_H

#include "harness/target/testee.h"

// NAME, FILE or FILE:FUNCTION, with an optional @DEVICE. The parts point into `name`'s copy.
typedef struct {
  char *name; // without the device
  char *file;
  const char *function, *device;
} nf_target_text;

// Takes over `name`.
nf_testee *nf_catalog_append(nf_catalog *catalog, char *name);
void nf_catalog_drop_last(nf_catalog *catalog);
// Asks a host for the targets of a module or a Python file, and adds each one whose name,
// FAMILY/ENTRY, begins as the user's does. Those that the user's choices rule out are left out,
// unless that is all of them.
bool nf_add_entries(nf_catalog *catalog, const nf_target_text *t, const char *family,
                    const char *module, nf_source *source, nf_error *error);
bool nf_check_function_op(const nf_choices *choices, nf_error *error);
bool nf_add_family(nf_catalog *catalog, const nf_target_text *t, nf_error *error);

#endif
