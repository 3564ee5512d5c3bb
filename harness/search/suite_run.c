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
  pthread_mutex_t lock; // guards `progress`, and the test runs, which jobs share in a sweep
  nf_suite_progress progress;
  _Atomic int running;
  _Atomic bool is_stopped;
} suite_run;

typedef struct {
  suite_run *suite;
  int number;
  pthread_t thread;
  nf_trial trial;
  nf_outcome outcome;
  nf_error error;
  nf_series_run series;
  double slowest; // seconds, of the slowest call that returned
  int crashes;    // in this test, or this batch of a sweep
  // These describe the current batch.
  bool has_judged, has_failed, has_gaps;
} suite_job;

static int length_class(const nf_failed_call *failed) {
  return nf_bit_width(nf_view_length(&failed->spec.view)) / 3;
}

bool nf_failed_call_explains(const nf_failed_call *a, const nf_failed_call *b) {
  return !a->was_concurrent && nf_same_form(&a->failure, &b->failure) &&
         length_class(a) == length_class(b) &&
         nf_view_layout(&a->spec.view) == nf_view_layout(&b->spec.view);
}

static void generate(const nf_test *test, const nf_failed_call *failed, const nf_limits *limits,
                     void *const *inputs) {
  nf_batch_generate(test, &failed->batch, failed->first, &failed->spec, inputs);
  nf_limits_fit_values(limits, &failed->spec, inputs);
}

nf_case nf_failed_call_case(const nf_test *test, const nf_failed_call *failed,
                            const nf_limits *limits) {
  const nf_arrays arrays = nf_arrays_new(&failed->spec);
  generate(test, failed, limits, arrays.values);
  nf_case c = {{nf_input_from_arrays(&failed->spec, &arrays)}, .repeat = 1};
  nf_input_resolve_aliases(&c.calls[0]);
  return c;
}

static void keep(nf_test_run *run, const nf_failed_call *failed) {
  bool has_verdict = false;
  for (int i = 0; i < run->failed_call_count; i++) {
    if (nf_failed_call_explains(&run->failed_calls[i], failed))
      return;
    has_verdict |= nf_same_verdict(run->failed_calls[i].failure.verdict, failed->failure.verdict) &&
                   run->failed_calls[i].failure.cause == failed->failure.cause &&
                   length_class(&run->failed_calls[i]) == length_class(failed);
  }
  if (run->failed_call_count >= MOST_FAILED_CALLS && has_verdict)
    return;
  run->failed_calls =
      nf_realloc(run->failed_calls, (size_t)(run->failed_call_count + 1) * sizeof *failed);
  run->failed_calls[run->failed_call_count++] = *failed;
}

static void take_outcome(suite_job *job, nf_test_run *run, const nf_failed_call *call) {
  suite_run *suite = job->suite;
  pthread_mutex_lock(&suite->lock);
  nf_tally_count(&run->tally, &call->spec, &job->outcome);
  suite->progress.judged += job->outcome.judged;
  suite->progress.cost +=
      nf_cost_of_slices(nf_view_slices(&call->spec.view), nf_view_length(&call->spec.view));
  for (int i = 0; i < job->outcome.failure_count; i++) {
    nf_failed_call failed = *call;
    failed.failure = job->outcome.failures[i];
    const nf_kind kind = failed.failure.verdict.kind;
    failed.was_concurrent =
        job->outcome.was_concurrent || (kind == NF_HANG && job->trial.timeout > 0); // or only slow
    nf_outcome_message(&job->outcome, &failed.failure, failed.message);
    job->crashes += suite->may_be_known ? 0 : kind == NF_HANG ? MOST_CRASHES : kind == NF_CRASH;
    keep(run, &failed);
  }
  pthread_mutex_unlock(&suite->lock);
  job->has_judged |= job->outcome.judged > 0;
  job->has_failed |= job->outcome.failure_count > 0;
  job->has_gaps |= job->trial.reply->ending != NF_ENDED_OK || !job->outcome.judged;
  const bool hung = nf_outcome_find(&job->outcome, (nf_verdict){NF_HANG});
  job->slowest = hung ? job->slowest : fmax(job->slowest, job->trial.reply->seconds);
  if (suite->may_be_known && (hung || job->trial.timeout > 0) && !nf_may_compile(suite->setup))
    job->trial.timeout =
        fmin(fmax(NF_SHORT_TIMEOUT, 20 * job->slowest), suite->setup->worker.timeout);
}

// A call is repeated if the worker died with other calls in flight, since it may not be at fault.
static bool run_call(suite_job *job, const nf_test_run *run, const nf_failed_call *call) {
  generate(&run->test, call, &job->suite->setup->limits, nf_trial_inputs(&job->trial, &call->spec));
  for (int tries = 0; tries == 0 || (tries < 4 && job->outcome.was_concurrent); tries++)
    if (!nf_trial_run(&job->trial, &call->spec, 1, &job->outcome, &job->error))
      return false;
  return true;
}

// Makes the call, which has `rows` of the batch's slices, and where the device judges, as many more
// like it as fit. Advances call->first past them.
static bool run_calls(suite_job *job, nf_test_run *run, nf_failed_call *call, int64_t rows) {
  const int64_t left = nf_view_slices(&call->batch.view) - call->first;
  const nf_spec *spec = &call->spec;
  nf_pattern pattern;
  const int room = nf_batch_pattern(&run->test, &call->batch, call->first, spec, &pattern)
                       ? nf_series_capacity(job->suite->setup, spec, &pattern)
                       : 0;
  const bool is_series = room > 0, has_them_as_rows = nf_view_slices(&spec->view) == rows &&
                                                      nf_view_length(&spec->view) == pattern.unit;
  const int calls = is_series && has_them_as_rows ? (int)nf_max(nf_min(room, left / rows), 1) : 1;
  if (is_series &&
      !nf_series_make(&job->series, &job->trial, &call->spec, &pattern, calls, &job->error))
    return false;
  for (int i = 0; i < calls && job->crashes < MOST_CRASHES; i++, call->first += rows) {
    if (is_series && !nf_series_next(&job->series, &job->outcome, &job->error))
      return false;
    if ((!is_series || job->outcome.was_concurrent) && !run_call(job, run, call))
      return false;
    take_outcome(job, run, call);
  }
  return true;
}

static bool run_batch(suite_job *job, nf_test_run *run, const nf_batch *batch) {
  suite_run *suite = job->suite;
  const nf_limits *limits = &suite->setup->limits;
  const int64_t all = nf_view_slices(&batch->view), length = nf_view_length(&batch->view);
  const int64_t bytes = nf_max(length, 1) * nf_formats[run->test.dtype].size,
                room = run->sweep.count && nf_judges_on_device(suite->setup) ? DEVICE_SWEEP_BYTES
                                                                             : CALL_BYTES;
  int64_t most = nf_min(nf_min(limits->max_bytes, room) / bytes, nf_most_slices(limits->max_bytes));
  // With a multiple of the length, each row's planted value keeps its position from call to call.
  if (nf_test_placing(&run->test) == NF_AT_EVERY_PAIR && most > length && most < all)
    most -= most % length;
  nf_failed_call call = {*batch};
  job->has_judged = job->has_failed = job->has_gaps = false;
  do {
    const int64_t rows = nf_batch_call(&run->test, batch, nf_max(nf_min(all - call.first, most), 1),
                                       limits, &call.spec);
    if (suite->setup->on_runner)
      call.spec.schedule =
          nf_on_device(0, (unsigned)(run->sweep.count ? batch->number / 128 : run->test.group));
    if (nf_spec_refusal(&call.spec)) // the op has no such axes
      return true;
    const char *refusal = nf_limits_refusal(limits, &call.spec);
    if (refusal) {
      job->has_gaps = true;
      pthread_mutex_lock(&suite->lock);
      nf_tally_skip(&run->tally, refusal, all - call.first);
      pthread_mutex_unlock(&suite->lock);
      return true;
    }
    if (!run_calls(job, run, &call, rows))
      return false;
  } while (call.first < all && job->crashes < MOST_CRASHES && !suite->is_stopped &&
           !(run->sweep.count && job->has_failed && !run->sweep.goes_on));
  return true;
}

// Tests go to jobs by number, so that each worker sees the same calls in every run.
static bool run_own_tests(suite_job *job) {
  suite_run *suite = job->suite;
  // The assignment rotates each round, or a job would always get the same dtype.
  for (int round = 0; round * suite->jobs < suite->count && !suite->is_stopped; round++) {
    const int i = round * suite->jobs + (job->number + round) % suite->jobs;
    nf_batch batch;
    job->crashes = 0;
    for (int number = 0;
         i < suite->count && job->crashes < MOST_CRASHES && !suite->is_stopped &&
         nf_test_batch_within(&suite->test_runs[i].test, number, &suite->setup->limits, &batch);
         number++)
      if (!run_batch(job, &suite->test_runs[i], &batch))
        return false;
    if (i < suite->count && !suite->is_stopped) {
      suite->test_runs[i].is_done = true;
      pthread_mutex_lock(&suite->lock);
      suite->progress.done++;
      pthread_mutex_unlock(&suite->lock);
    }
  }
  return true;
}

// At the exhaustive level, each job claims the next free batch of any test, short lengths first.
static bool run_sweeps(suite_job *job) {
  suite_run *suite = job->suite;
  for (int number = 0, most = 1; number < most; number++) {
    for (nf_test_run *run = suite->test_runs;
         run < suite->test_runs + suite->count && !suite->is_stopped; run++) {
      nf_sweep *sweep = &run->sweep;
      most = (int)nf_max(most, sweep->count);
      if (number >= sweep->count || (sweep->failures >= MOST_FAILED_BATCHES && !sweep->goes_on) ||
          !atomic_compare_exchange_strong(&sweep->states[number], &(uint8_t){NF_TO_DO}, NF_RUNNING))
        continue;
      const nf_batch batch = nf_sweep_batch(sweep, &run->test, number);
      job->crashes = 0;
      const bool ok = run_batch(job, run, &batch);
      sweep->failures += job->has_failed;
      sweep->states[number] = job->has_failed                     ? NF_FAILED
                              : !ok || suite->is_stopped          ? NF_TO_DO
                              : job->has_gaps || !job->has_judged ? NF_BATCH_SKIPPED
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
  suite_job *job = argument;
  suite_run *suite = job->suite;
  const nf_worker *worker = &suite->workers[job->number % suite->gpus];
  bool ok = nf_trial_join(&job->trial, suite->setup, (int[]){worker->fd ? worker->fd : -1, -1},
                          job->number / suite->gpus, &job->error);
  job->trial.spot_checks = true;
  if (ok && (is_exhaustive(suite->test_runs) ? run_sweeps(job) : run_own_tests(job)))
    job->error.status = NF_EXIT_CLEAN;
  else
    suite->is_stopped = true;
  nf_trial_stop(&job->trial);
  nf_series_free(&job->series);
  suite->running--;
  return NULL;
}

static bool start_workers(suite_run *suite, nf_error *error) {
  nf_worker_setup worker_setup = suite->setup->worker;
  for (int gpu = 0; worker_setup.device != NF_CPU && gpu < suite->gpus; gpu++) {
    worker_setup.device = gpu ? suite->setup->gpus.ordinals[gpu] : worker_setup.device;
    if (!nf_worker_start(&suite->workers[gpu], &worker_setup,
                         (suite->jobs + suite->gpus - 1) / suite->gpus, error))
      return false;
  }
  return true;
}

static bool poll_progress(suite_run *suite, nf_suite_callback *on_progress, void *context,
                          nf_error *error) {
  for (int gpu = 0; gpu < suite->gpus; gpu++)
    if (!nf_worker_check(&suite->workers[gpu], error))
      return false;
  pthread_mutex_lock(&suite->lock);
  const nf_suite_progress progress = suite->progress;
  pthread_mutex_unlock(&suite->lock);
  return on_progress(progress, context, error);
}

bool nf_suite_run(const nf_setup *setup, nf_test_run *test_runs, int count, int jobs,
                  bool may_be_known, nf_suite_callback *on_progress, void *context,
                  nf_error *error) {
  jobs = is_exhaustive(test_runs) ? jobs : (int)nf_min(jobs, count);
  suite_run suite = {setup,
                     test_runs,
                     count,
                     jobs,
                     (int)nf_min(nf_max(setup->gpus.count, 1), jobs),
                     may_be_known,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .progress.count = count};
  bool ok = start_workers(&suite, error);
  suite_job *suite_jobs = nf_alloc((size_t)suite.jobs * sizeof *suite_jobs);
  int started = 0;
  for (; ok && started < suite.jobs; started += ok) {
    suite_jobs[started] = (suite_job){&suite, started};
    suite.running++;
    ok = pthread_create(&suite_jobs[started].thread, NULL, work, &suite_jobs[started]) == 0 ||
         nf_cannot_test(error, "cannot start a thread for each job");
  }
  while (ok && suite.running > 0) {
    ok = poll_progress(&suite, on_progress, context, error);
    usleep(5000);
  }
  suite.is_stopped = true;
  for (int i = 0; i < started; i++) {
    pthread_join(suite_jobs[i].thread, NULL);
    if (ok && suite_jobs[i].error.status) {
      *error = suite_jobs[i].error;
      ok = false;
    }
  }
  for (int i = 0; i < count && is_exhaustive(test_runs); i++)
    test_runs[i].is_done = ok;
  for (int gpu = 0; gpu < suite.gpus; gpu++)
    nf_worker_stop(&suite.workers[gpu]);
  free(suite_jobs);
  return ok;
}
