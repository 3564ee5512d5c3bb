#include "harness/search/suite_run.h"

#include "harness/base/text.h"
#include "harness/execute/series.h"

#include <math.h>
#include <pthread.h>
#include <unistd.h>

enum { MOST_FAILED_CALLS = 128, MOST_CRASHES = 8, MOST_FAILED_BATCHES = 8 };
enum { CALL_BYTES = 32 << 20, DEVICE_SWEEP_BYTES = 256 << 20 };

typedef struct {
  const nf_setup *setup;
  nf_test_run *test_runs;
  int count, jobs, gpus;
  bool may_be_known;
  nf_worker workers[NF_MAX_GPUS];
  pthread_mutex_t lock; // for the test runs, which suite jobs share in a sweep, and for the course
  nf_suite_progress course;
  _Atomic int running;
  _Atomic bool is_stopped;
} suite_run;

typedef struct {
  suite_run *suite_run;
  int number;
  pthread_t thread;
  nf_trial trial;
  nf_outcome outcome;
  nf_error error;
  nf_series_run series;
  double slowest; // of the calls that returned
  int crashes;    // in this test, or this batch of a sweep
  // In this batch.
  bool has_judged, has_failed, has_gaps;
} suite_job;

static int length_class(const nf_failed_call *failed_call) {
  return nf_bit_width(nf_view_length(&failed_call->spec.view)) / 3;
}

bool nf_failed_call_explains(const nf_failed_call *a, const nf_failed_call *b) {
  return !a->had_company && nf_same_form(&a->failure, &b->failure) &&
         length_class(a) == length_class(b) &&
         nf_view_layout(&a->spec.view) == nf_view_layout(&b->spec.view);
}

static void generate(const nf_test *test, const nf_failed_call *failed_call,
                     const nf_limits *limits, void *const *inputs) {
  nf_batch_generate(test, &failed_call->batch, failed_call->first, &failed_call->spec, inputs);
  nf_limits_fit_values(limits, &failed_call->spec, inputs);
}

nf_case nf_failed_call_case(const nf_test *test, const nf_failed_call *failed_call,
                            const nf_limits *limits) {
  const nf_arrays arrays = nf_arrays_new(&failed_call->spec);
  generate(test, failed_call, limits, arrays.values);
  nf_case c = {{nf_input_from_arrays(&failed_call->spec, &arrays)}, .repeat = 1};
  nf_input_settle(&c.calls[0]);
  return c;
}

static void keep(nf_test_run *test_run, const nf_failed_call *failed_call) {
  bool has_verdict = false;
  for (int i = 0; i < test_run->failed_call_count; i++) {
    if (nf_failed_call_explains(&test_run->failed_calls[i], failed_call))
      return;
    has_verdict |=
        nf_same_verdict(test_run->failed_calls[i].failure.verdict, failed_call->failure.verdict) &&
        test_run->failed_calls[i].failure.cause == failed_call->failure.cause &&
        length_class(&test_run->failed_calls[i]) == length_class(failed_call);
  }
  if (test_run->failed_call_count >= MOST_FAILED_CALLS && has_verdict)
    return;
  test_run->failed_calls = nf_realloc(
      test_run->failed_calls, (size_t)(test_run->failed_call_count + 1) * sizeof *failed_call);
  test_run->failed_calls[test_run->failed_call_count++] = *failed_call;
}

static void take_outcome(suite_job *s, nf_test_run *test_run, const nf_failed_call *call) {
  suite_run *t = s->suite_run;
  pthread_mutex_lock(&t->lock);
  nf_tally_count(&test_run->tally, &call->spec, &s->outcome);
  t->course.judged += s->outcome.judged;
  t->course.cost +=
      nf_cost_of_slices(nf_view_slices(&call->spec.view), nf_view_length(&call->spec.view));
  for (int i = 0; i < s->outcome.failure_count; i++) {
    nf_failed_call failed_call = *call;
    failed_call.failure = s->outcome.failures[i];
    const nf_kind kind = failed_call.failure.verdict.kind;
    failed_call.had_company =
        s->outcome.had_company || (kind == NF_HANG && s->trial.timeout > 0); // or slow
    nf_copy_text(failed_call.message, sizeof failed_call.message, s->outcome.message);
    s->crashes += t->may_be_known ? 0 : kind == NF_HANG ? MOST_CRASHES : kind == NF_CRASH;
    keep(test_run, &failed_call);
  }
  pthread_mutex_unlock(&t->lock);
  s->has_judged |= s->outcome.judged > 0;
  s->has_failed |= s->outcome.failure_count > 0;
  s->has_gaps |= s->trial.reply->ending != NF_ENDED_OK;
  const bool hung = nf_outcome_find(&s->outcome, (nf_verdict){NF_HANG});
  s->slowest = hung ? s->slowest : fmax(s->slowest, s->trial.reply->seconds);
  if (t->may_be_known && (hung || s->trial.timeout > 0) && !t->setup->compiles_per_shape)
    s->trial.timeout = fmin(fmax(NF_SHORT_TIMEOUT, 20 * s->slowest), t->setup->worker.timeout);
}

// A call that was in flight when another took the worker down has not had its test.
static bool run_call(suite_job *s, const nf_test_run *test_run, const nf_failed_call *call) {
  generate(&test_run->test, call, &s->suite_run->setup->limits,
           nf_trial_inputs(&s->trial, &call->spec));
  for (int tries = 0; tries == 0 || (tries < 4 && s->outcome.had_company); tries++)
    if (!nf_trial_run(&s->trial, &call->spec, 1, &s->outcome, &s->error))
      return false;
  return true;
}

// Makes the call, which has `rows` of the batch's slices; and where the device judges, as many more
// like it as fit. Moves `first` past them.
static bool run_calls(suite_job *s, nf_test_run *test_run, nf_failed_call *call, int64_t rows) {
  const int64_t left = nf_view_slices(&call->batch.view) - call->first;
  const nf_spec *spec = &call->spec;
  nf_pattern pattern;
  const int room = nf_batch_pattern(&test_run->test, &call->batch, call->first, spec, &pattern)
                       ? nf_series_room(s->suite_run->setup, spec, &pattern)
                       : 0;
  const bool is_series = room > 0, has_them_as_rows = nf_view_slices(&spec->view) == rows &&
                                                      nf_view_length(&spec->view) == pattern.unit;
  const int calls = is_series && has_them_as_rows ? (int)nf_max(nf_min(room, left / rows), 1) : 1;
  if (is_series && !nf_series_make(&s->series, &s->trial, &call->spec, &pattern, calls, &s->error))
    return false;
  for (int i = 0; i < calls && s->crashes < MOST_CRASHES; i++, call->first += rows) {
    if (is_series && !nf_series_next(&s->series, &s->outcome, &s->error))
      return false;
    if ((!is_series || s->outcome.had_company) && !run_call(s, test_run, call))
      return false;
    take_outcome(s, test_run, call);
  }
  return true;
}

static bool run_batch(suite_job *s, nf_test_run *test_run, const nf_batch *batch) {
  suite_run *t = s->suite_run;
  const nf_limits *limits = &t->setup->limits;
  const int64_t all = nf_view_slices(&batch->view), length = nf_view_length(&batch->view);
  const int64_t bytes = nf_max(length, 1) * nf_formats[test_run->test.dtype].size,
                room = test_run->sweep.count && nf_judges_on_device(t->setup) ? DEVICE_SWEEP_BYTES
                                                                              : CALL_BYTES;
  int64_t most = nf_min(nf_min(limits->max_bytes, room) / bytes, nf_most_slices(limits->max_bytes));
  // Then one of each pair is in the same place from call to call.
  if (nf_test_placing(&test_run->test) == NF_AT_EVERY_PAIR && most > length && most < all)
    most -= most % length;
  nf_failed_call call = {*batch};
  s->has_judged = s->has_failed = s->has_gaps = false;
  do {
    const int64_t rows = nf_batch_call(
        &test_run->test, batch, nf_max(nf_min(all - call.first, most), 1), limits, &call.spec);
    if (nf_spec_refusal(&call.spec)) // the op has no such axes
      return true;
    const char *refusal = nf_limits_refusal(limits, &call.spec);
    if (refusal) {
      s->has_gaps = true;
      pthread_mutex_lock(&t->lock);
      nf_tally_skip(&test_run->tally, refusal, all - call.first);
      pthread_mutex_unlock(&t->lock);
      return true;
    }
    if (!run_calls(s, test_run, &call, rows))
      return false;
  } while (call.first < all && s->crashes < MOST_CRASHES && !t->is_stopped &&
           !(test_run->sweep.count && s->has_failed && !test_run->sweep.goes_on));
  return true;
}

// Each suite job has its tests by number, so that what a worker has seen before is the same every
// time.
static bool run_own_tests(suite_job *s) {
  suite_run *t = s->suite_run;
  // The stride is shifted each round, or a suite job would always have the same dtype.
  for (int round = 0; round * t->jobs < t->count && !t->is_stopped; round++) {
    const int i = round * t->jobs + (s->number + round) % t->jobs;
    nf_batch batch;
    s->crashes = 0;
    for (int number = 0;
         i < t->count && s->crashes < MOST_CRASHES && !t->is_stopped &&
         nf_test_batch_within(&t->test_runs[i].test, number, &t->setup->limits, &batch);
         number++)
      if (!run_batch(s, &t->test_runs[i], &batch))
        return false;
    if (i < t->count && !t->is_stopped) {
      t->test_runs[i].is_done = true;
      pthread_mutex_lock(&t->lock);
      t->course.done++;
      pthread_mutex_unlock(&t->lock);
    }
  }
  return true;
}

// Suite jobs take what is left of all sweeps, the short lengths first.
static bool run_sweeps(suite_job *s) {
  suite_run *t = s->suite_run;
  for (int number = 0, most = 1; number < most; number++) {
    for (nf_test_run *p = t->test_runs; p < t->test_runs + t->count && !t->is_stopped; p++) {
      nf_sweep *sweep = &p->sweep;
      most = (int)nf_max(most, sweep->count);
      if (number >= sweep->count || (sweep->failures >= MOST_FAILED_BATCHES && !sweep->goes_on) ||
          !atomic_compare_exchange_strong(&sweep->states[number], &(uint8_t){NF_TO_DO},
                                          NF_UNDER_WAY))
        continue;
      const nf_batch batch = nf_sweep_batch(sweep, &p->test, number);
      s->crashes = 0;
      const bool ok = run_batch(s, p, &batch);
      sweep->failures += s->has_failed;
      sweep->states[number] = s->has_failed                   ? NF_FAILED
                              : !ok || t->is_stopped          ? NF_TO_DO
                              : s->has_gaps || !s->has_judged ? NF_LEFT_OUT
                                                              : NF_PASSED;
      if (!ok)
        return false;
    }
  }
  return true;
}

static bool is_exhaustive(const nf_test_run *test_runs) {
  return test_runs->test.level == NF_EXHAUSTIVE;
}

static void *work(void *argument) {
  suite_job *s = argument;
  suite_run *t = s->suite_run;
  const nf_worker *worker = &t->workers[s->number % t->gpus];
  bool ok = nf_trial_join(&s->trial, t->setup, (int[]){worker->fd ? worker->fd : -1, -1},
                          s->number / t->gpus, &s->error);
  s->trial.spot_checks = true;
  if (ok && (is_exhaustive(t->test_runs) ? run_sweeps(s) : run_own_tests(s)))
    s->error.status = NF_EXIT_CLEAN;
  else
    t->is_stopped = true;
  nf_trial_stop(&s->trial);
  nf_series_free(&s->series);
  t->running--;
  return NULL;
}

static bool start_workers(suite_run *t, nf_error *error) {
  nf_worker_setup worker_setup = t->setup->worker;
  for (int gpu = 0; worker_setup.device != NF_CPU && gpu < t->gpus; gpu++) {
    worker_setup.device = gpu ? t->setup->gpus.ordinals[gpu] : worker_setup.device;
    if (!nf_worker_start(&t->workers[gpu], &worker_setup, (t->jobs + t->gpus - 1) / t->gpus, error))
      return false;
  }
  return true;
}

static bool tend(suite_run *t, nf_suite_callback *progress, void *context, nf_error *error) {
  for (int gpu = 0; gpu < t->gpus; gpu++)
    if (!nf_worker_tend(&t->workers[gpu], error))
      return false;
  pthread_mutex_lock(&t->lock);
  const nf_suite_progress course = t->course;
  pthread_mutex_unlock(&t->lock);
  return progress(course, context, error);
}

bool nf_suite_run(const nf_setup *setup, nf_test_run *test_runs, int count, int jobs,
                  bool may_be_known, nf_suite_callback *progress, void *context, nf_error *error) {
  jobs = is_exhaustive(test_runs) ? jobs : (int)nf_min(jobs, count);
  suite_run t = {setup,
                 test_runs,
                 count,
                 jobs,
                 (int)nf_min(nf_max(setup->gpus.count, 1), jobs),
                 may_be_known,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .course.count = count};
  bool ok = start_workers(&t, error);
  suite_job *suite_jobs = nf_alloc((size_t)t.jobs * sizeof *suite_jobs);
  int started = 0;
  for (; ok && started < t.jobs; started += ok) {
    suite_jobs[started] = (suite_job){&t, started};
    t.running++;
    ok = pthread_create(&suite_jobs[started].thread, NULL, work, &suite_jobs[started]) == 0 ||
         nf_cannot_test(error, "cannot start a thread for each job");
  }
  while (ok && t.running > 0) {
    ok = tend(&t, progress, context, error);
    usleep(5000);
  }
  t.is_stopped = true;
  for (int i = 0; i < started; i++) {
    pthread_join(suite_jobs[i].thread, NULL);
    if (ok && suite_jobs[i].error.status) {
      *error = suite_jobs[i].error;
      ok = false;
    }
  }
  for (int i = 0; i < count && is_exhaustive(test_runs); i++)
    test_runs[i].is_done = ok;
  for (int gpu = 0; gpu < t.gpus; gpu++)
    nf_worker_stop(&t.workers[gpu]);
  free(suite_jobs);
  return ok;
}
