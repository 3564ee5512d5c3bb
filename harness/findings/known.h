// Known findings: docs/results.md has the format.
#ifndef NF_KNOWN_H
#define NF_KNOWN_H

#include "harness/case/limits.h"
#include "harness/findings/traits.h"
#include "reference/verdict.h"

typedef struct {
  char *target, *reason, *link;
  nf_kind kind;
  nf_traits traits; // of its case
  unsigned ops, dtypes;
  nf_range length, rows;
} nf_known_entry;

typedef struct {
  nf_known_entry *entries;
  int count;
} nf_known;

// Adds a file's entries.
bool nf_known_load(nf_known *known, const char *path, nf_error *error);
// The entry that covers a finding, or NULL.
const nf_known_entry *nf_known_match(const nf_known *known, const char *target, nf_kind kind,
                                     const nf_traits *traits);
void nf_known_free(nf_known *known);

#endif
