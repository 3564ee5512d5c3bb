// The mutation step of a fuzzing job. AFL++ runs it in another process, so it has only shared
// state.
#ifndef NF_JOB_H
#define NF_JOB_H

#include "harness/search/shared_state.h"

// Replaces the recipe with the next one that another job has put in the queue, or else mutates it.
void nf_job_mutate(nf_shared_state *shared, int number, nf_recipe *recipe, uint32_t seed);

#endif
