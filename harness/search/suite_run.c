#include "harness/search/suite_run.h"

#include "harness/base/text.h"
#include "harness/execute/series.h"

#include <math.h>
#include <pthread.h>
#include <unistd.h>

enum { MOST_SLIPS = 128, MOST_CRASHES = 8, MOST_FAILED_BATCHES = 8 };
enum { CALL_BYTES = 32 << 20, DEVICE_SWEEP_BYTES = 256 << 20 };

typedef struct {
  const nf_subject *subject;
  nf_paper *papers;
  int count, jobs, gpus;
  bool may_be_known;
  nf_host hosts[NF_MAX_GPUS];
  pthread_mutex_t lock; // for the papers, which seats share in a sweep, and for the course
  nf_sitting_course course;
  _Atomic int running;
  _Atomic bool is_stopped;
} sitting;

typedef struct {
  sitting *sitting;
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
} seat;

static int length_class(const nf_slip *slip) {
  return nf_bit_width(nf_view_length(&slip->spec.view)) / 3;
}

bool nf_slip_explains(const nf_slip *a, const nf_slip *b) {
  return !a->had_company && nf_same_form(&a->failure, &b->failure) &&
         length_class(a) == length_class(b) &&
         nf_view_layout(&a->spec.view) == nf_view_layout(&b->spec.view);
}

static void paint(const nf_test *test, const nf_slip *slip, const nf_limits *limits,
                  void *const *inputs) {
  nf_batch_paint(test, &slip->batch, slip->first, &slip->spec, inputs);
  nf_limits_fit_values(limits, &slip->spec, inputs);
}

nf_case nf_slip_case(const nf_test *test, const nf_slip *slip, const nf_limits *limits) {
  const nf_arrays arrays = nf_arrays_new(&slip->spec);
  paint(test, slip, limits, arrays.values);
  nf_case c = {{nf_input_from_arrays(&slip->spec, &arrays)}, .repeat = 1};
  nf_input_settle(&c.calls[0]);
  return c;
}

static void keep(nf_paper *paper, const nf_slip *slip) {
  bool has_verdict = false;
  for (int i = 0; i < paper->slip_count; i++) {
    if (nf_slip_explains(&paper->slips[i], slip))
      return;
    has_verdict |= nf_same_verdict(paper->slips[i].failure.verdict, slip->failure.verdict) &&
                   paper->slips[i].failure.cause == slip->failure.cause &&
                   length_class(&paper->slips[i]) == length_class(slip);
  }
  if (paper->slip_count >= MOST_SLIPS && has_verdict)
    return;
  paper->slips = nf_realloc(paper->slips, (size_t)(paper->slip_count + 1) * sizeof *slip);
  paper->slips[paper->slip_count++] = *slip;
}

static void take_outcome(seat *s, nf_paper *paper, const nf_slip *call) {
  sitting *t = s->sitting;
  pthread_mutex_lock(&t->lock);
  nf_tally_count(&paper->tally, &call->spec, &s->outcome);
  t->course.judged += s->outcome.judged;
  t->course.cost +=
      nf_cost_of_slices(nf_view_slices(&call->spec.view), nf_view_length(&call->spec.view));
  for (int i = 0; i < s->outcome.failure_count; i++) {
    nf_slip slip = *call;
    slip.failure = s->outcome.failures[i];
    const nf_kind kind = slip.failure.verdict.kind;
    slip.had_company =
        s->outcome.had_company || (kind == NF_HANG && s->trial.timeout > 0); // or slow
    nf_copy_text(slip.message, sizeof slip.message, s->outcome.message);
    s->crashes += t->may_be_known ? 0 : kind == NF_HANG ? MOST_CRASHES : kind == NF_CRASH;
    keep(paper, &slip);
  }
  pthread_mutex_unlock(&t->lock);
  s->has_judged |= s->outcome.judged > 0;
  s->has_failed |= s->outcome.failure_count > 0;
  s->has_gaps |= s->trial.reply->ending != NF_ENDED_OK;
  const bool hung = nf_outcome_find(&s->outcome, (nf_verdict){NF_HANG});
  s->slowest = hung ? s->slowest : fmax(s->slowest, s->trial.reply->seconds);
  if (t->may_be_known && (hung || s->trial.timeout > 0) && !t->subject->compiles_per_shape)
    s->trial.timeout = fmin(fmax(NF_SHORT_TIMEOUT, 20 * s->slowest), t->subject->setup.timeout);
}

// A call that was in flight when another took the host down has not had its test.
static bool run_call(seat *s, const nf_paper *paper, const nf_slip *call) {
  paint(&paper->test, call, &s->sitting->subject->limits, nf_trial_inputs(&s->trial, &call->spec));
  for (int tries = 0; tries == 0 || (tries < 4 && s->outcome.had_company); tries++)
    if (!nf_trial_run(&s->trial, &call->spec, 1, &s->outcome, &s->error))
      return false;
  return true;
}

// Makes the call, which has `rows` of the batch's slices; and where the device judges, as many more
// like it as fit. Moves `first` past them.
static bool run_calls(seat *s, nf_paper *paper, nf_slip *call, int64_t rows) {
  const int64_t left = nf_view_slices(&call->batch.view) - call->first;
  const nf_spec *spec = &call->spec;
  nf_pattern pattern;
  const int room = nf_batch_pattern(&paper->test, &call->batch, call->first, spec, &pattern)
                       ? nf_series_room(s->sitting->subject, spec, &pattern)
                       : 0;
  const bool is_series = room > 0, has_them_as_rows = nf_view_slices(&spec->view) == rows &&
                                                      nf_view_length(&spec->view) == pattern.unit;
  const int calls = is_series && has_them_as_rows ? (int)nf_max(nf_min(room, left / rows), 1) : 1;
  if (is_series && !nf_series_make(&s->series, &s->trial, &call->spec, &pattern, calls, &s->error))
    return false;
  for (int i = 0; i < calls && s->crashes < MOST_CRASHES; i++, call->first += rows) {
    if (is_series && !nf_series_next(&s->series, &s->outcome, &s->error))
      return false;
    if ((!is_series || s->outcome.had_company) && !run_call(s, paper, call))
      return false;
    take_outcome(s, paper, call);
  }
  return true;
}

static bool run_batch(seat *s, nf_paper *paper, const nf_batch *batch) {
  sitting *t = s->sitting;
  const nf_limits *limits = &t->subject->limits;
  const int64_t all = nf_view_slices(&batch->view), length = nf_view_length(&batch->view);
  const int64_t bytes = nf_max(length, 1) * nf_formats[paper->test.dtype].size,
                room = paper->sweep.count && nf_judges_on_device(t->subject) ? DEVICE_SWEEP_BYTES
                                                                             : CALL_BYTES;
  int64_t most = nf_min(nf_min(limits->max_bytes, room) / bytes, nf_most_slices(limits->max_bytes));
  // Then one of each pair is in the same place from call to call.
  if (nf_test_placing(&paper->test) == NF_AT_EVERY_PAIR && most > length && most < all)
    most -= most % length;
  nf_slip call = {*batch};
  s->has_judged = s->has_failed = s->has_gaps = false;
  do {
    const int64_t rows = nf_batch_call(
        &paper->test, batch, nf_max(nf_min(all - call.first, most), 1), limits, &call.spec);
    if (nf_spec_refusal(&call.spec)) // the op has no such axes
      return true;
    const char *refusal = nf_limits_refusal(limits, &call.spec);
    if (refusal) {
      s->has_gaps = true;
      pthread_mutex_lock(&t->lock);
      nf_tally_skip(&paper->tally, refusal, all - call.first);
      pthread_mutex_unlock(&t->lock);
      return true;
    }
    if (!run_calls(s, paper, &call, rows))
      return false;
  } while (call.first < all && s->crashes < MOST_CRASHES && !t->is_stopped &&
           !(paper->sweep.count && s->has_failed && !paper->sweep.goes_on));
  return true;
}

// Each seat has its tests by number, so that what a host has seen before is the same every time.
static bool run_own_tests(seat *s) {
  sitting *t = s->sitting;
  // The stride is shifted each round, or a seat would always have the same dtype.
  for (int round = 0; round * t->jobs < t->count && !t->is_stopped; round++) {
    const int i = round * t->jobs + (s->number + round) % t->jobs;
    nf_batch batch;
    s->crashes = 0;
    for (int number = 0;
         i < t->count && s->crashes < MOST_CRASHES && !t->is_stopped &&
         nf_test_batch_within(&t->papers[i].test, number, &t->subject->limits, &batch);
         number++)
      if (!run_batch(s, &t->papers[i], &batch))
        return false;
    if (i < t->count && !t->is_stopped) {
      t->papers[i].is_done = true;
      pthread_mutex_lock(&t->lock);
      t->course.done++;
      pthread_mutex_unlock(&t->lock);
    }
  }
  return true;
}

// Seats take what is left of all sweeps, the short lengths first.
static bool run_sweeps(seat *s) {
  sitting *t = s->sitting;
  for (int number = 0, most = 1; number < most; number++) {
    for (nf_paper *p = t->papers; p < t->papers + t->count && !t->is_stopped; p++) {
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

static bool is_exhaustive(const nf_paper *papers) { return papers->test.level == NF_EXHAUSTIVE; }

static void *work(void *argument) {
  seat *s = argument;
  sitting *t = s->sitting;
  const nf_host *host = &t->hosts[s->number % t->gpus];
  bool ok = nf_trial_join(&s->trial, t->subject, (int[]){host->fd ? host->fd : -1, -1},
                          s->number / t->gpus, &s->error);
  s->trial.spot_checks = true;
  if (ok && (is_exhaustive(t->papers) ? run_sweeps(s) : run_own_tests(s)))
    s->error.status = NF_EXIT_CLEAN;
  else
    t->is_stopped = true;
  nf_trial_stop(&s->trial);
  nf_series_free(&s->series);
  t->running--;
  return NULL;
}

static bool start_hosts(sitting *t, nf_error *error) {
  nf_host_setup setup = t->subject->setup;
  for (int gpu = 0; setup.device != NF_CPU && gpu < t->gpus; gpu++) {
    setup.device = gpu ? t->subject->gpus.ordinals[gpu] : setup.device;
    if (!nf_host_start(&t->hosts[gpu], &setup, (t->jobs + t->gpus - 1) / t->gpus, error))
      return false;
  }
  return true;
}

static bool tend(sitting *t, nf_sitting_progress *progress, void *context, nf_error *error) {
  for (int gpu = 0; gpu < t->gpus; gpu++)
    if (!nf_host_tend(&t->hosts[gpu], error))
      return false;
  pthread_mutex_lock(&t->lock);
  const nf_sitting_course course = t->course;
  pthread_mutex_unlock(&t->lock);
  return progress(course, context, error);
}

bool nf_sit(const nf_subject *subject, nf_paper *papers, int count, int jobs, bool may_be_known,
            nf_sitting_progress *progress, void *context, nf_error *error) {
  jobs = is_exhaustive(papers) ? jobs : (int)nf_min(jobs, count);
  sitting t = {subject,
               papers,
               count,
               jobs,
               (int)nf_min(nf_max(subject->gpus.count, 1), jobs),
               may_be_known,
               .lock = PTHREAD_MUTEX_INITIALIZER,
               .course.count = count};
  bool ok = start_hosts(&t, error);
  seat *seats = nf_alloc((size_t)t.jobs * sizeof *seats);
  int started = 0;
  for (; ok && started < t.jobs; started += ok) {
    seats[started] = (seat){&t, started};
    t.running++;
    ok = pthread_create(&seats[started].thread, NULL, work, &seats[started]) == 0 ||
         nf_cannot_test(error, "cannot start a thread for each job");
  }
  while (ok && t.running > 0) {
    ok = tend(&t, progress, context, error);
    usleep(5000);
  }
  t.is_stopped = true;
  for (int i = 0; i < started; i++) {
    pthread_join(seats[i].thread, NULL);
    if (ok && seats[i].error.status) {
      *error = seats[i].error;
      ok = false;
    }
  }
  for (int i = 0; i < count && is_exhaustive(papers); i++)
    papers[i].is_done = ok;
  for (int gpu = 0; gpu < t.gpus; gpu++)
    nf_host_stop(&t.hosts[gpu]);
  free(seats);
  return ok;
}
