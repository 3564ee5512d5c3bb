// How each engine is started.
#ifndef NF_COMMANDS_H
#define NF_COMMANDS_H

#include "harness/campaign/campaign.h"

// The command line of one job. Each `start` of it has another seed. False if its engine is not
// installed.
bool nf_engine_command(nf_words *argv, const nf_plan *plan, int job, int start, nf_error *error);

#endif
