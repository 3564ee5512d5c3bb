// What the parts of the catalog share: catalog.c for files, function.c for functions and calls,
// bundled.c for families, pairs.c for diff.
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
#define NF_OP_NAMES "max, min, argmax, argmin, maxloc or minloc"
// What a function, or a `call` if that is not NULL, is judged as: each op, less the outputs that it
// lacks.
bool nf_choose_ops(const nf_choices *choices, const char *call, nf_language language, unsigned *ops,
                   nf_error *error);
// Takes over the source.
bool nf_add_function(nf_catalog *catalog, const nf_target_text *t, unsigned ops, const char *module,
                     nf_source *source, const nf_placement *placement, nf_error *error);
bool nf_add_family(nf_catalog *catalog, const nf_target_text *t, nf_error *error);

#endif
