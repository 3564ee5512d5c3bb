#include "harness/campaign/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

enum { HITS_PER_BUCKET = 2 };

bool nf_engine_open(nf_engine *engine, int job) {
  nf_error error;
  *engine = (nf_engine){nf_map_shared(NF_BOARD_FD, 0, sizeof(nf_board), &error)};
  if (!engine->board)
    return false;
  const nf_board *board = engine->board;
  engine->job = &engine->board->job[job];
  fcntl(NF_HITS_FD, F_SETFD, FD_CLOEXEC);
  if (board->shares_host ? !nf_trial_join(&engine->trial, &board->subject, NF_SHARED_HOST_FD, job,
                                          &engine->job->error)
                         : !nf_trial_start(&engine->trial, &board->subject, &engine->job->error))
    return false;
  engine->trial.spot_checks = true;
  engine->job->is_ready = true;
  return true;
}

static void note_features(const nf_spec *spec, uint8_t features[NF_FEATURE_BYTES]) {
  features[spec->op * NF_DTYPE_COUNT + spec->dtype] = 1;
}

static void report(nf_engine *engine, const nf_spec *spec, const nf_failure *failure) {
  const uint32_t key[] = {spec->op,
                          spec->dtype,
                          failure->verdict.kind,
                          failure->verdict.hazard,
                          failure->classes,
                          (uint32_t)nf_bit_width(nf_view_length(&spec->view)) / 3,
                          nf_view_needs(&spec->view) &
                              ~(unsigned)(NF_TAKES_ANY_AXIS | NF_TAKES_AXIS_SETS)};
  _Atomic uint8_t *sent =
      &engine->board->buckets[XXH3_64bits(key, sizeof key) % sizeof engine->board->buckets];
  if (*sent >= HITS_PER_BUCKET)
    return;
  *sent += !engine->outcome.had_company; // it may be innocent, and must not use up the bucket
  nf_hit *hit = &engine->hit;
  hit->failure = *failure;
  hit->had_company = engine->outcome.had_company;
  hit->time = nf_now();
  memcpy(hit->message, engine->outcome.message, sizeof hit->message);
  if (TEMP_FAILURE_RETRY(write(NF_HITS_FD, hit, sizeof *hit)) < 0)
    *sent = 0;
}

static void remember(nf_hit *hit, const nf_recipe *recipe) {
  if (hit->count == NF_COUNT(hit->recipes))
    memmove(hit->recipes, hit->recipes + 1, (size_t)--hit->count * sizeof *recipe);
  hit->recipes[hit->count++] = *recipe;
}

bool nf_engine_run(nf_engine *engine, const uint8_t *data, size_t size, uint8_t map[NF_MAP_BYTES]) {
  const nf_board *board = engine->board;
  nf_job *job = engine->job;
  while (board->paused)
    usleep(500);
  const double start = nf_now();
  const nf_recipe recipe = nf_recipe_from_bytes(data, size);
  const nf_spec spec = nf_recipe_spec(&recipe, &board->subject.limits);
  nf_outcome *outcome = &engine->outcome;
  nf_recipe_paint(&recipe, &spec, nf_trial_slices(&engine->trial, &spec));
  if (!nf_trial_run(&engine->trial, &spec, nf_recipe_calls(&recipe), outcome, &job->error))
    return false;

  // A run that is bounded by a count must not depend on the clock, so its cost is estimated.
  double cost =
      board->cases ? (double)(nf_pace_weight(&job->pace, &spec) + 4096) : nf_now() - start;
  nf_pace_charge(&job->pace, &spec, cost);
  remember(&engine->hit, &recipe);
  for (int i = 0; i < outcome->failure_count; i++)
    report(engine, &spec, &outcome->failures[i]);
  nf_tally_count(&job->tally, &spec, outcome);
  memcpy(map, engine->trial.lane.mailbox->reply.edges, NF_EDGE_BYTES);
  note_features(&spec, map + NF_EDGE_BYTES);
  return !board->cases || job->tally.cases < board->cases;
}
