// From a failure that was seen once to a finding: reproduce, minimize, merge, confirm.
#ifndef NF_TRIAGE_H
#define NF_TRIAGE_H

#include "harness/findings/finding.h"

typedef struct {
  nf_findings *findings;
  const nf_testee *target;
  nf_trial *trial; // with a host of its own, which is started when it is first needed
  double budget;   // seconds for minimizing one case
} nf_triage;

bool nf_triage_ready(const nf_triage *triage, nf_error *error);
// Takes over the witness, whose case holds the calls that came before the failure. `doubtful`
// says that the host died with other calls in flight: then only a repeat of it counts.
bool nf_triage_run(const nf_triage *triage, nf_witness *seen, bool doubtful, double seconds,
                   nf_error *error);

#endif
