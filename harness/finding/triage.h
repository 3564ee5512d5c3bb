// From a failure that was seen once to a finding: reproduce, minimize, merge, confirm.
#ifndef NF_TRIAGE_H
#define NF_TRIAGE_H

#include "harness/finding/folder.h"

typedef struct {
  nf_findings *findings;
  const nf_target_desc *target;
  nf_trial *trial;     // with a worker of its own, which is started when it is first needed
  double budget;       // seconds for minimizing one case
  double deadline;     // for all triage, on nf_now()'s clock; 0 for none
  bool stops_on_first; // the first finding is all that is wanted
} nf_triage;

static inline bool nf_triage_is_late(const nf_triage *t) {
  return t->deadline > 0 && nf_now() > t->deadline;
}
static inline nf_shrink_budget nf_triage_budget(const nf_triage *t, bool cold, nf_error *error) {
  const double end = nf_now() + t->budget;
  return (nf_shrink_budget){t->trial, cold,
                            t->deadline > 0 && t->deadline < end ? t->deadline : end, error};
}

bool nf_triage_start(const nf_triage *triage, nf_error *error);
// Takes over the witness, whose case holds the calls that came before the failure. `doubtful` means
// that other calls may have caused it, so it counts only if it recurs. If time runs out, the
// failure is reported without being minimized.
bool nf_triage_run(const nf_triage *triage, nf_witness *seen, bool doubtful, double seconds,
                   nf_error *error);

// Takes over the witness, and reports it as it is, without running it.
bool nf_triage_keep(const nf_triage *triage, nf_witness *seen, double seconds, nf_error *error);

#endif
