#include "harness/search/engine.h"

#include "harness/search/queue.h"
#include "harness/search/tall_grids.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <unistd.h>
#include <xxhash.h>

enum {
  HITS_PER_BUCKET = 2,
  CASES_PER_GRID_SEARCH = 64,
  FEW_ROWS = 64,
  SMALL = 1 << 16,
  LARGE = 1 << 18
};
// Examining a failure takes about as long as this many runs of its case.
static const double runs_in_examining = 6;

bool nf_engine_open(nf_engine *engine, int job) {
  nf_error error;
  *engine = (nf_engine){nf_map_shared(NF_SHARED_STATE_FD, 0, sizeof(nf_shared_state), &error), job};
  if (!engine->shared)
    return false;
  const nf_shared_state *shared = engine->shared;
  engine->job = &engine->shared->job[job];
  fcntl(NF_HITS_FD, F_SETFD, FD_CLOEXEC);
  if (!nf_trial_join(&engine->trial, &shared->setup,
                     (int[]){NF_SHARED_WORKER_FD, NF_SHARED_WORKER_FD + 1}, job / shared->gpus,
                     &engine->job->error))
    return false;
  engine->trial.spot_checks = true;
  engine->job->is_ready = true;
  return true;
}

// Sends a failure to the CLI, unless enough like it (in its bucket) were sent. False if not sent.
static bool report(nf_engine *engine, const nf_spec *spec, const nf_failure *failure, int calls) {
  nf_shared_state *shared = engine->shared;
  const uint32_t key[] = {spec->op,
                          spec->dtype,
                          failure->verdict.kind,
                          failure->verdict.hazard,
                          failure->classes,
                          failure->cause,
                          failure->place,
                          (uint32_t)nf_bit_width(nf_view_length(&spec->view)) / 3,
                          nf_view_layout(&spec->view)};
  _Atomic uint8_t *sent = &shared->buckets[XXH3_64bits(key, sizeof key) % sizeof shared->buckets];
  if (*sent >= HITS_PER_BUCKET
          ? !shared->wants_more || shared->waiting
          : *sent && shared->examine_by > 0 && shared->waiting >= shared->most_waiting)
    return false;
  while (shared->examine_by > 0 && shared->waiting >= shared->most_waiting)
    usleep(200);
  // A failure that another call in flight may have caused must not use up the bucket.
  *sent += !engine->outcome.was_concurrent && *sent < HITS_PER_BUCKET;
  shared->waiting++;
  nf_hit *hit = &engine->hit;
  hit->failure = *failure;
  hit->calls = calls;
  hit->was_concurrent = engine->outcome.was_concurrent;
  hit->time = nf_now();
  nf_outcome_message(&engine->outcome, failure, hit->message);
  if (TEMP_FAILURE_RETRY(write(NF_HITS_FD, hit, sizeof *hit)) < 0)
    *sent = 0;
  return true;
}

// Each case starts at another place in the list, since a large case can afford only a few reports.
static void report_failures(nf_engine *engine, const nf_spec *spec, int calls) {
  const nf_outcome *outcome = &engine->outcome;
  const int most = nf_pace_weight(&engine->job->pace, spec) > LARGE ? 2 : outcome->failure_count;
  engine->job->overdue_at = 0;
  for (int i = 0, sent = 0; i < outcome->failure_count && sent < most; i++)
    sent +=
        report(engine, spec,
               &outcome->failures[(i + engine->job->tally.cases) % outcome->failure_count], calls);
}

// A call that takes far longer than any before it is cut short, for the CLI to examine.
// Returns 0 for the usual timeout.
static double timeout_now(const nf_engine *engine) {
  const nf_shared_state *shared = engine->shared;
  const nf_worker_setup *worker_setup = &shared->setup.worker;
  const bool is_steady = engine->slowest > 0 && !shared->uses_full_timeout &&
                         !nf_may_compile(&shared->setup) && !shared->setup.is_diff;
  const double timeout = fmax(shared->has_hang ? NF_SHORT_TIMEOUT : 1, 20 * engine->slowest);
  return !shared->cases && (shared->has_hang || is_steady) && timeout < worker_setup->timeout
             ? timeout
             : 0;
}

static void remember(nf_hit *hit, const nf_recipe *recipe) {
  if (hit->count == NF_COUNT(hit->recipes))
    memmove(hit->recipes, hit->recipes + 1, (size_t)--hit->count * sizeof *recipe);
  hit->recipes[hit->count++] = *recipe;
}

// Returns the kind of the call's first failure.
static nf_kind take_outcome(nf_engine *engine, const nf_recipe *recipe, const nf_spec *spec) {
  nf_outcome *outcome = &engine->outcome;
  const nf_kind first = outcome->failure_count ? outcome->failures[0].verdict.kind : NF_PASS;
  remember(&engine->hit, recipe);
  // A call that was cut short early may only be slow.
  outcome->was_concurrent |= first == NF_HANG && engine->trial.timeout > 0;
  report_failures(engine, spec, nf_recipe_calls(recipe));
  nf_tally_count(&engine->job->tally, spec, outcome);
  return first;
}

// Repeated calls, and inputs that an op's family draws itself, need the CPU. A large one takes as
// long as a hundred on the device, so nearly all are replaced by a pattern that a GPU can expand.
static bool keeps_own_inputs(const nf_recipe *recipe, const nf_spec *spec) {
  nf_rng rng = {(uint64_t)recipe->slice_recipe.seed << 32 | recipe->schedule};
  return nf_view_count(&spec->view) > SMALL ? nf_one_in(&rng, 64)
                                            : nf_recipe_calls(recipe) > 1 || nf_one_in(&rng, 3);
}

// How many calls of the recipe's shape the device is to generate and judge; 0 leaves it to the CPU.
// The CPU tries more small shapes a second, so it gets those that open the search. A target with
// few rows gets more calls. After a crash all go to the CPU, since avoiding one needs the values.
static int plan_series(const nf_engine *engine, nf_recipe *recipe, const nf_spec *spec,
                       nf_pattern *pattern) {
  const nf_shared_state *shared = engine->shared;
  nf_recipe planned = *recipe;
  if (!nf_judges_on_device(&shared->setup) || engine->has_crashed ||
      (engine->job->pace.opening && nf_view_count(&spec->view) <= SMALL))
    return 0;
  if (!keeps_own_inputs(recipe, spec)) {
    planned.again = 0;
    planned.is_patterned = true;
  }
  const int room = nf_recipe_calls(&planned) == 1 && nf_recipe_pattern(&planned, spec, pattern)
                       ? nf_series_capacity(&shared->setup, spec, pattern)
                       : 0;
  const int64_t wanted = shared->setup.limits.rows.max < FEW_ROWS ? 32 : 4;
  *recipe = room ? planned : *recipe;
  return (int)nf_min(nf_min(wanted, room),
                     shared->cases ? shared->cases - engine->job->tally.cases : wanted);
}

// Jobs that share a busy GPU each wait about as long, whatever their cases. So a size class is
// charged the device's time, plus the job's CPU time divided among the GPU's jobs. During the small
// cases that open the search, it is charged what the CPU would take.
static double cost_of(const nf_engine *engine, const nf_spec *spec, int calls, double in_series) {
  static const double for_series = 25e-6, for_element = 4e-12;
  const nf_shared_state *shared = engine->shared;
  const nf_pace *pace = &engine->job->pace;
  if (!nf_favours_large_cases(pace))
    return calls && pace->opening ? fmax(engine->seconds, nf_estimated_seconds(pace, spec))
                                  : engine->seconds;
  const double in_target = engine->trial.reply->seconds,
               own = (engine->seconds - in_series) * shared->gpus / shared->jobs;
  return calls ? in_target + own + for_series +
                     for_element * calls * (double)nf_pace_weight(pace, spec)
               : fmax(in_target, own);
}

static bool is_fatal(nf_kind kind) { return kind == NF_CRASH || kind == NF_HANG; }

// Any running job may report a failure, so fewer jobs run when all must be examined by a deadline.
static bool must_wait(const nf_engine *engine) {
  const nf_shared_state *shared = engine->shared;
  return engine->number < shared->paused ||
         (shared->examine_by > 0 && engine->number + shared->waiting > shared->most_waiting);
}

// If the target asks for the size of the CPU runner's device, each change of it takes a new worker.
// So the device stays the same for a stretch of cases, which grows as the search goes on.
static nf_recipe on_present_device(const nf_engine *engine, nf_recipe recipe) {
  const int64_t cases = engine->job->tally.cases, stretch = cases < 128    ? 16
                                                            : cases < 1152 ? 128
                                                                           : 1024;
  if (engine->trial.reply && engine->trial.reply->knows_device)
    recipe.schedule = nf_on_device(recipe.schedule, (unsigned)(cases / stretch + engine->number));
  return recipe;
}

static bool run_case(nf_engine *engine, const nf_recipe *given) {
  nf_recipe planned = on_present_device(engine, *given), *recipe = &planned;
  const nf_shared_state *shared = engine->shared;
  nf_job *job = engine->job;
  while (must_wait(engine))
    usleep(500);
  const double start = nf_now();
  const nf_spec spec = nf_recipe_spec(recipe, &shared->setup.limits);
  nf_outcome *outcome = &engine->outcome;
  const double weight = (double)nf_pace_weight(&job->pace, &spec);
  // The rate may be the device's, but a failure is examined on the CPU.
  const double on_cpu = fmax(engine->rate * weight, nf_estimated_seconds(&job->pace, &spec));
  engine->was_avoided =
      shared->examine_by > 0 && weight > LARGE &&
      start + runs_in_examining * on_cpu * (1 + engine->number + shared->waiting) >
          shared->examine_by;
  const double most = engine->trial.most_seconds =
      shared->setup.on_runner && !shared->cases
          ? nf_runner_time_limit(&engine->runner_pace, &spec, job->busy)
          : 0;
  engine->was_avoided |=
      most > 0 && !engine->seeks_tall_grid && nf_runner_seconds(&engine->runner_pace, &spec) > most;
  if (engine->was_avoided) {
    nf_pace_charge(&job->pace, &spec, on_cpu); // or its size class would be chosen again at once
    return true;
  }
  nf_pattern pattern = {0};
  const int calls = plan_series(engine, recipe, &spec, &pattern);
  if (!calls) {
    void *const *inputs = nf_trial_inputs(&engine->trial, &spec);
    nf_recipe_generate(recipe, &shared->setup.limits, &spec, inputs);
    // A run that is bounded by a number of cases must not depend on the clock.
    engine->was_avoided = !shared->cases && nf_avoids(&job->avoidance, &spec, inputs[0], job->busy);
  }
  if (engine->was_avoided) {
    job->avoided++;
    job->busy += nf_now() - start;
    nf_pace_charge(&job->pace, &spec, nf_now() - start);
    return true;
  }
  engine->trial.timeout = timeout_now(engine);
  job->overdue_at = nf_now() + fmax(0.3, 5 * engine->slowest) + 1e-6 * weight;
  if (calls ? !nf_series_make(&engine->series, &engine->trial, &spec, &pattern, calls, &job->error)
            : !nf_trial_run(&engine->trial, &spec, nf_recipe_calls(recipe), outcome, &job->error))
    return false;
  engine->seconds = shared->cases ? nf_estimated_seconds(&job->pace, &spec) : nf_now() - start;
  const double in_series = calls ? engine->seconds : 0;
  nf_kind first = NF_PASS;
  for (int call = 0; call < nf_max(calls, 1) && !is_fatal(first); call++) {
    const nf_recipe own = nf_recipe_of_call(recipe, &pattern, &spec, call);
    const double before = nf_now();
    if (calls && !nf_series_next(&engine->series, outcome, &job->error))
      return false;
    engine->seconds += shared->cases ? 0 : nf_now() - before;
    first = take_outcome(engine, &own, &spec);
  }
  job->busy += engine->seconds;
  nf_runner_pace_note(&engine->runner_pace, &spec, engine->trial.reply, most);
  engine->has_crashed |= is_fatal(first);
  if (!calls)
    nf_avoidance_note(&job->avoidance, is_fatal(first), engine->seconds);
  if (first != NF_HANG) { // a hang would use up its size class's time for a long while
    nf_pace_charge(&job->pace, &spec, cost_of(engine, &spec, calls, in_series));
    engine->slowest = fmax(engine->slowest, engine->trial.reply->seconds);
    engine->rate = 4 * weight > LARGE ? engine->seconds / weight : engine->rate;
  }
  return !shared->cases || job->tally.cases < shared->cases;
}

// Returns whether the last call launched something that this campaign had not seen.
static bool count_launches(nf_engine *engine) {
  const uint32_t launches = engine->trial.reply->launches;
  _Atomic uint8_t *seen =
      &engine->shared->launch_shapes[launches % sizeof engine->shared->launch_shapes];
  const bool is_new = launches && !*seen && !atomic_exchange(seen, 1);
  if (is_new)
    engine->shared->launch_count++;
  return is_new;
}

static void fill_map(nf_engine *engine, uint8_t map[NF_MAP_BYTES]) {
  const unsigned feedback = engine->shared->feedback;
  const nf_reply *reply = engine->trial.reply;
  if (feedback & NF_FEEDBACK_EDGES && engine->shared->setup.worker.device == NF_CPU)
    memcpy(map, reply->edges, NF_EDGE_BYTES);
  // Edges fill their part of the map from its start, and comparisons from its end.
  for (int i = 0; feedback & NF_FEEDBACK_COMPARISONS && i < 4 * reply->comparison_count; i++)
    map[NF_EDGE_BYTES - 1 - i % NF_EDGE_BYTES] |= reply->comparisons[i / 4] >> i % 4 & 1;
  if (feedback & NF_FEEDBACK_LAUNCHES && reply->launches)
    map[NF_MAP_LAUNCHES + reply->launches % (NF_MAP_BYTES - NF_MAP_LAUNCHES)] = 1;
}

// A call that is far slower than its size explains may have compiled, so its shape gets more cases.
static bool reuse_shape(nf_engine *engine, nf_recipe recipe, const nf_spec *spec, nf_rng *rng) {
  enum { DECLARED_LEAST = 32 };
  const nf_setup *setup = &engine->shared->setup;
  const double first = engine->seconds,
               usual = 2e-3 + 200e-9 * (double)nf_pace_weight(&engine->job->pace, spec);
  // A first call waits for the library to start, and a slice of one has few values worth trying.
  if (engine->job->tally.cases == 1 || nf_view_length(&spec->view) <= 1 ||
      (setup->on_runner && !setup->compiles_per_shape))
    return true;
  const uint64_t shape =
      XXH3_64bits_withSeed(spec->view.shape, sizeof spec->view.shape,
                           (uint64_t)spec->view.axes << 16 | (unsigned)spec->op << 8 | spec->dtype);
  bool goes_on = nf_reuse_begins(&engine->reuse, shape, first, usual) || setup->compiles_per_shape;
  const int least =
      setup->compiles_per_shape && nf_view_count(&spec->view) <= 1 << 20 ? DECLARED_LEAST : 0;
  for (int i = 0; i < least || goes_on; i++) {
    if (engine->was_avoided ||
        (engine->outcome.failure_count && engine->outcome.failures[0].slice < 0))
      break; // the time went on a hang, or a new worker
    nf_mutate_values(&recipe, rng);
    engine->job->reused++;
    if (!run_case(engine, &recipe))
      return false;
    goes_on = nf_reuse_goes_on(&engine->reuse, engine->seconds);
    if (setup->compiles_per_shape) // declared, so nothing has to be guessed
      goes_on = engine->reuse.spent < 2 * first && engine->seconds < first / 4;
  }
  return true;
}

static bool search_thresholds(nf_engine *engine, nf_rng *rng) {
  const nf_limits *limits = &engine->shared->setup.limits;
  nf_recipe probe;
  nf_bisection *step =
      nf_thresholds_next(&engine->thresholds, limits, &engine->job->pace, rng, &probe);
  if (!step)
    return true;
  nf_mutate_values(&probe, rng);
  if (!run_case(engine, &probe))
    return false;
  if (engine->was_avoided)
    return true;
  nf_thresholds_report(&engine->thresholds, step, &probe, engine->trial.reply, limits,
                       &engine->job->pace);
  if (count_launches(engine))
    nf_thresholds_begin(&engine->thresholds, &probe, limits);
  return true;
}

// Now and then a case that passed is repeated many times, while the worker's memory is watched. A
// small leak shows soon on the heap, but needs more calls on a GPU, which allocates by megabytes.
static bool check_for_leak(nf_engine *engine, const nf_recipe *recipe, const nf_spec *spec) {
  const double share = 0.02, start = nf_now();
  const nf_shared_state *shared = engine->shared;
  nf_job *job = engine->job;
  const bool is_small_on_gpu =
      shared->setup.worker.device != NF_CPU && shared->setup.worker.entry_kind != NF_ENTRY_PYTHON &&
      nf_view_count(&spec->view) <= 1 << 16 && job->busy > 5 && job->tally.cases % 2;
  const int calls = NF_LEAK_CALLS * (is_small_on_gpu ? 64 : 1);
  if (engine->number || shared->setup.is_diff || engine->outcome.failure_count ||
      !engine->outcome.judged ||
      job->in_leak_checks + NF_LEAK_CALLS * engine->seconds > share * job->busy)
    return true;
  nf_recipe_generate(recipe, &shared->setup.limits, spec, nf_trial_inputs(&engine->trial, spec));
  if (!nf_trial_run(&engine->trial, spec, calls, &engine->outcome, &job->error))
    return false;
  job->in_leak_checks += shared->cases ? calls * engine->seconds : nf_now() - start;
  for (int i = 0; i < engine->outcome.failure_count; i++) {
    const nf_failure *failure = &engine->outcome.failures[i];
    report(engine, spec, failure, failure->verdict.kind == NF_LEAK ? calls : 1);
  }
  return true;
}

static bool run_input(nf_engine *engine, const nf_recipe *recipe, uint8_t map[NF_MAP_BYTES]) {
  nf_shared_state *shared = engine->shared;
  const nf_spec spec = nf_recipe_spec(recipe, &shared->setup.limits);
  if (!run_case(engine, recipe))
    return false;
  map[NF_MAP_ALWAYS] = 1; // libFuzzer and AFL++ refuse an input that reaches nothing
  if (engine->was_avoided)
    return true;
  // An engine runs what it keeps again and again, so a large case must not seem worth keeping.
  const bool is_cheap = nf_pace_weight(&engine->job->pace, &spec) <= 1 << 20;
  if (is_cheap) {
    fill_map(engine, map);
    nf_queue_offer(&shared->queue, engine->number, recipe, map);
  }
  const bool shapes_are_costly =
      nf_shapes_are_costly(&engine->reuse); // each bisection step would compile
  const bool may_search = engine->trial.reply->launches &&
                          shared->feedback & NF_FEEDBACK_LAUNCHES && !shapes_are_costly;
  nf_rng rng = {recipe->slice_recipe.seed + ((uint64_t)engine->job->tally.cases << 32)};
  if (count_launches(engine) && may_search)
    nf_thresholds_begin(&engine->thresholds, recipe, &shared->setup.limits);
  else if (may_search && is_cheap && nf_one_in(&rng, CASES_PER_GRID_SEARCH))
    nf_thresholds_begin_by_grid(&engine->thresholds, recipe, &shared->setup.limits);
  return check_for_leak(engine, recipe, &spec) && reuse_shape(engine, *recipe, &spec, &rng) &&
         search_thresholds(engine, &rng);
}

static bool try_tall_grids(nf_engine *engine) {
  nf_tall_grids search = {0};
  nf_recipe recipe;
  bool goes_on = true;
  engine->seeks_tall_grid = true;
  for (int64_t height = 0;
       goes_on && nf_next_tall_grid(&search, &engine->shared->setup.limits, height, &recipe);) {
    goes_on = run_case(engine, &recipe);
    height = goes_on && !engine->was_avoided ? engine->trial.reply->grid_height : 0;
  }
  engine->seeks_tall_grid = false;
  return goes_on;
}

// The first engine opens a search of arithmetic with the cases that real faults have needed.
static bool run_opening(nf_engine *engine) {
  const nf_shared_state *shared = engine->shared;
  bool is_arithmetic = false;
  for (nf_op op = 0; op < nf_op_count && !engine->job->has_opened; op++)
    is_arithmetic |= shared->setup.limits.ops & nf_bit(op) && nf_is_arithmetic(op);
  nf_recipe recipe = {.sweep = shared->seed};
  while (is_arithmetic && !engine->number &&
         nf_opening_recipe(engine->job->opening_cases, &recipe)) {
    engine->job->opening_cases++;
    if (!run_case(engine, &recipe))
      return false;
  }
  engine->job->has_opened = true;
  return !is_arithmetic || engine->number || !shared->setup.on_runner || try_tall_grids(engine);
}

bool nf_engine_run(nf_engine *engine, const uint8_t *data, size_t size, uint8_t map[NF_MAP_BYTES]) {
  const nf_recipe recipe = on_present_device(engine, nf_recipe_from_bytes(data, size));
  engine->job->is_done = engine->job->is_done || !run_opening(engine);
  engine->job->is_done = engine->job->is_done || !run_input(engine, &recipe, map);
  return !engine->job->is_done;
}
