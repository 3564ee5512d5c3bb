// Known findings: docs/formats.md has the format.
#ifndef NF_KNOWN_H
#define NF_KNOWN_H

#include "harness/case/limits.h"
#include "harness/finding/traits.h"
#include "harness/search/minimize.h"
#include "harness/target/catalog.h"
#include "reference/verdict.h"

typedef struct {
  char *target, *reason, *link;
  char *device, *versions, *contract; // empty for any
  nf_kind kind;
  nf_case *sample;
  nf_traits traits; // of its case
  nf_mask ops, dtypes;
  nf_range length, rows;
  enum { NF_EITHER_SEVERITY, NF_VIOLATION, NF_HAZARD } severity;
  bool is_exact;              // its fault's variants were surveyed, and have entries of their own
  bool is_race;               // it covers any failure that depends on the order of threads
  json_t *chart;              // where else its values fail and pass, or NULL
  char output[NF_NAME_BYTES]; // for arithmetic, the wrong one; or empty for any
  char *line;                 // the source line of a race's write, or NULL
  uint32_t cause;             // a hash of its case's crash or error, once the case has been rerun
  uint32_t race;              // the same for a race that is behind its case's wrong result
} nf_known_entry;

typedef struct {
  nf_known_entry *entries;
  int count;
} nf_known;

// Adds a file's entries.
bool nf_known_load(nf_known *known, const char *path, nf_error *error);
// The entry that covers a failure as it is, or NULL.
const nf_known_entry *nf_known_match(const nf_known *known, const nf_target_desc *target,
                                     const nf_witness *witness);
// An entry with the failure's verdict and about its length, whatever the values; or NULL.
const nf_known_entry *nf_known_near(const nf_known *known, const nf_target_desc *target,
                                    const nf_witness *witness);
// Whether any entry applies to this target; with `is_loose`, any that is not exact.
bool nf_known_has_any(const nf_known *known, const nf_target_desc *target, bool is_loose);
// Whether the entry is about this target, on its device, in its version and under its contract.
bool nf_known_applies(const nf_known_entry *entry, const nf_target_desc *target);
// Widens the entry for failures like this one so that it covers it, or adds one.
void nf_known_cover(nf_known *known, const nf_target_desc *target, const nf_witness *witness);
// Whether `a` covers all that `b` does.
bool nf_known_includes(const nf_known_entry *a, const nf_known_entry *b);

bool nf_known_from_json(nf_known *known, json_t *object, const char *folder, nf_error *error);
// These write each case inline, not as a path.
json_t *nf_known_entry_to_json(const nf_known_entry *entry);
json_t *nf_known_to_json(const nf_known *known);
// Its kind and its case, and whatever else it covers, in words. The caller frees it.
char *nf_describe_entry(const nf_known_entry *entry);
void nf_known_free(nf_known *known);

#endif
