#include "harness/search/job.h"

static bool import(const nf_queue *queue, int number, nf_job *job, nf_recipe *recipe) {
  while (job->queue_read < nf_min(queue->count, NF_COUNT(queue->entries)) &&
         queue->entries[job->queue_read].is_written) {
    if (queue->entries[job->queue_read++].job != number) {
      *recipe = queue->entries[job->queue_read - 1].recipe;
      job->imported++;
      return true;
    }
  }
  return false;
}

void nf_job_mutate(nf_shared_state *shared, int number, nf_recipe *recipe, uint32_t seed) {
  nf_job *job = &shared->job[number];
  nf_rng rng = {seed + ((uint64_t)job->tally.cases << 32)};
  // One turn in four, so that a long queue does not hold up the search.
  if (!nf_one_in(&rng, 4) || !import(&shared->queue, number, job, recipe))
    nf_mutate(recipe, &shared->setup.limits, &job->pace, &rng);
}
