// The distinct findings of a run. Each merges the failures of one fault, whose variants in values,
// shape, op or dtype are its "forms".
#ifndef NF_FINDING_H
#define NF_FINDING_H

#include "harness/finding/identity.h"
#include "harness/finding/known.h"
#include "harness/finding/locate.h"
#include "harness/search/minimize.h"
#include "harness/target/catalog.h"

// How often a case failed when it was run again in a fresh worker.
typedef struct {
  int failures, runs;
} nf_rate;

typedef struct {
  char id[48];
  const nf_target_desc *target;
  nf_witness witness;
  nf_traits traits;
  nf_rate rate;
  double seconds;             // into the run, when it first failed
  nf_mask kinds, ops, dtypes; // of all that was merged into it
  nf_words inputs;            // the replayed files that show it
  const nf_known_entry *known;
  nf_fault fault;
  nf_known forms;   // its forms, as the known entries that would cover them
  json_t *where;    // as nf_locate gives it
  json_t *map;      // where else it fails, or NULL
  bool is_surveyed; // its other forms have been looked for, or cannot be
  bool is_unsaved;  // it has changed since its files were written
  char *folder;
  const char *repro; // its file's name
  char *repro_command;
} nf_finding;

static inline bool nf_finding_has_variants(const nf_finding *f) {
  return nf_bit_count(f->kinds) + nf_bit_count(f->ops) + nf_bit_count(f->dtypes) > 3;
}

typedef struct {
  const char *out; // the campaign folder
  const nf_target_desc *asked;
  nf_known known;
  nf_locator locator;
  bool lets_hazards_pass;
  // Shows a new finding to the user. If `has_folder`, it first writes the finding's reports there.
  // True if the folder is then whole.
  bool (*report)(nf_finding *finding, bool has_folder, void *context, nf_error *error);
  void *context;
  nf_finding **items;
  int count;
  nf_finding *last; // the one that the latest failure was added or merged to
  json_t *stale;    // known entries and earlier findings that no longer fail
} nf_findings;

// Merges the failure into the finding of the same fault, and returns that; or NULL if none.
nf_finding *nf_findings_merge(nf_findings *findings, const nf_target_desc *target,
                              const nf_witness *witness);
// The finding that has such a form already, so that the failure need not be minimized; or NULL.
nf_finding *nf_findings_with_form(nf_findings *findings, const nf_target_desc *target,
                                  const nf_witness *witness);
void nf_finding_add_form(nf_finding *finding, const nf_witness *witness);
static inline bool nf_finding_fails(const nf_findings *findings, const nf_finding *f) {
  return !f->known && !(findings->lets_hazards_pass && f->witness.failure.verdict.hazard);
}
// New before known, then a violation before a hazard. Either may be NULL.
static inline const nf_finding *nf_worse_finding(const nf_finding *a, const nf_finding *b) {
  if (!a || !b)
    return a ? a : b;
  if (!a->known != !b->known)
    return a->known ? b : a;
  return a->witness.failure.verdict.hazard > b->witness.failure.verdict.hazard ? b : a;
}
// How many of a target's findings fail the run; or of all targets', for NULL.
int nf_findings_new(const nf_findings *findings, const nf_target_desc *target);
// How many of a target's findings were seen with this kind; or with any, for NF_PASS.
int nf_findings_of_kind(const nf_findings *findings, const nf_target_desc *target, nf_kind kind,
                        bool only_new);
int nf_findings_of_verdict(const nf_findings *findings, const nf_target_desc *target,
                           nf_verdict verdict, bool only_new);
void nf_findings_free(nf_findings *findings);

#endif
