// One fault has many forms. Those that differ in their values are looked for at once, so that a run
// shows them all, and accepting it does not depend on its seed.
#ifndef NF_SURVEY_H
#define NF_SURVEY_H

#include "harness/finding/triage.h"

// Whether a new finding of the target has yet to be surveyed.
bool nf_survey_is_due(const nf_triage *triage);
// Surveys one. False if the target cannot be tested.
bool nf_survey(const nf_triage *triage, nf_error *error);

#endif
