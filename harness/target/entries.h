// What the parts of the catalog share: catalog.c for files, function.c for functions and calls,
// bundled.c for families, pairs.c for diff.
#ifndef NF_ENTRIES_H
#define NF_ENTRIES_H

#include "harness/target/list.h"

// NAME, FILE or FILE:FUNCTION, with an optional @DEVICE. The parts point into `name`'s copy.
typedef struct {
  char *name; // without the device
  char *file;
  const char *function, *device;
} nf_target_text;

// Asks a worker for the targets of a module or a Python file, and adds each one whose name,
// FAMILY/ENTRY, begins as the user's does. Those that the user's choices rule out are left out,
// unless that is all of them.
bool nf_add_entries(nf_catalog *catalog, const nf_target_text *t, const char *family,
                    const char *module, nf_source *source, nf_error *error);
// Says that `what` needs an --op, and lists them.
bool nf_lacks_op(const char *what, nf_error *error);
// What a function, or a `call` if that is not NULL, is judged as: each op, less the outputs that it
// lacks.
bool nf_choose_ops(const nf_choices *choices, const char *call, nf_language language, nf_mask *ops,
                   nf_error *error);
// Takes over the source.
bool nf_add_function(nf_catalog *catalog, const nf_target_text *t, nf_mask ops, const char *module,
                     nf_source *source, const nf_placement *placement, nf_error *error);
bool nf_add_triton_call(nf_catalog *catalog, const nf_target_text *t, nf_mask ops,
                        nf_source *source, nf_error *error);
bool nf_add_family(nf_catalog *catalog, const nf_target_text *t, nf_error *error);
// For an item with an op that needs one; otherwise it only checks that none is given.
bool nf_add_reference(nf_catalog *catalog, int which, nf_error *error);

#endif
