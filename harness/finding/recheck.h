// Reruns a target's known and earlier findings, to see whether they still fail.
#ifndef NF_RECHECK_H
#define NF_RECHECK_H

#include "harness/finding/triage.h"

// Each known entry whose case now passes is added to the findings' `stale`.
bool nf_recheck_known(const nf_triage *triage, nf_error *error);
// Each finding in the campaign folder becomes one of this run if it still fails, and is marked
// there, and added to `stale`, if it does not.
bool nf_recheck_saved(const nf_triage *triage, nf_error *error);

#endif
