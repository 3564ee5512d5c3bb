// A survey tries every pair of special values at a new finding's length, in each op and dtype. A
// run then shows all such variants of the fault, and what is accepted does not depend on its seed.
#ifndef NF_SURVEY_H
#define NF_SURVEY_H

#include "harness/finding/triage.h"

// Whether a new finding of the target has yet to be surveyed.
bool nf_survey_is_due(const nf_triage *triage);
// Surveys the next such finding. False if the target cannot be tested.
bool nf_survey(const nf_triage *triage, nf_error *error);

#endif
