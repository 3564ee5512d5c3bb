// Fills in a testee: what the target declares, narrowed by what the user chose.
#ifndef NF_TESTEE_H
#define NF_TESTEE_H

#include "harness/target/catalog.h"
#include "harness/target/placement.h"

// `description` has the fields of nf_target, as the host lists them. The testee's `source` must be
// set. A failure with status 3 means that the choices leave nothing to test.
bool nf_testee_describe(nf_testee *testee, const json_t *description, const nf_choices *choices,
                        const nf_placement *placement, nf_error *error);
nf_limits nf_declared_limits(const json_t *description);
void nf_testee_set_entry(nf_testee *testee, const char *module, nf_entry_kind kind,
                         const char *entry);
void nf_testee_free(nf_testee *testee);

#endif
