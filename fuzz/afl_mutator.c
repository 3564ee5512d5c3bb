// nanfuzz's mutator, as a library that afl-fuzz loads. It maps the state that the engines share.
#include "harness/search/job.h"

#include <sys/mman.h>

typedef struct {
  nf_shared_state *shared;
  int job;
  nf_rng rng;
  nf_recipe recipe;
} mutator;

void *afl_custom_init(void *afl, unsigned seed) {
  (void)afl;
  static mutator state;
  const char *job = getenv("NANFUZZ_JOB"); // afl-fuzz passes a mutator no arguments
  state.shared = mmap(NULL, sizeof(nf_shared_state), PROT_READ | PROT_WRITE, MAP_SHARED,
                      NF_SHARED_STATE_FD, 0);
  if (!job || state.shared == MAP_FAILED)
    abort();
  state.job = (int)strtol(job, NULL, 10) % NF_MAX_CHANNELS;
  state.rng = (nf_rng){seed};
  return &state;
}

size_t afl_custom_fuzz(mutator *m, uint8_t *data, size_t size, uint8_t **result, uint8_t *other,
                       size_t other_size, size_t room) {
  m->recipe = nf_recipe_from_bytes(data, size);
  if (other && nf_one_in(&m->rng, 4)) {
    const nf_recipe donor = nf_recipe_from_bytes(other, other_size);
    nf_crossover(&m->recipe, &donor, &m->rng);
  }
  nf_job_mutate(m->shared, m->job, &m->recipe, (uint32_t)nf_random(&m->rng));
  *result = (uint8_t *)&m->recipe;
  return room < sizeof m->recipe ? room : sizeof m->recipe;
}

void afl_custom_deinit(mutator *m) { munmap(m->shared, sizeof(nf_shared_state)); }
