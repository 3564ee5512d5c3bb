#include "harness/conform/sitting.h"

#include "harness/base/text.h"

#include <math.h>
#include <pthread.h>
#include <unistd.h>

enum { MOST_SLIPS = 128, MOST_CRASHES = 8, CALL_BYTES = 32 << 20 };

typedef struct {
  const nf_subject *subject;
  nf_paper *papers;
  int count, jobs, host_fd;
  bool may_be_known;
  _Atomic int done, running;
  _Atomic int64_t judged;
  _Atomic bool is_stopped;
} sitting;

typedef struct {
  sitting *sitting;
  int number;
  pthread_t thread;
  nf_trial trial;
  nf_outcome outcome;
  nf_error error;
  double slowest; // of the calls that returned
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

static bool run_call(seat *s, nf_paper *paper, const nf_slip *call, int *crashes) {
  const nf_subject *subject = s->sitting->subject;
  paint(&paper->test, call, &subject->limits, nf_trial_inputs(&s->trial, &call->spec));
  // A call that was in flight when another took the host down has not had its test.
  for (int tries = 0; tries == 0 || (tries < 4 && s->outcome.had_company); tries++)
    if (!nf_trial_run(&s->trial, &call->spec, 1, &s->outcome, &s->error))
      return false;
  nf_tally_count(&paper->tally, &call->spec, &s->outcome);
  s->sitting->judged += s->outcome.judged;
  for (int i = 0; i < s->outcome.failure_count; i++) {
    nf_slip slip = *call;
    slip.failure = s->outcome.failures[i];
    const nf_kind kind = slip.failure.verdict.kind;
    slip.had_company =
        s->outcome.had_company || (kind == NF_HANG && s->trial.timeout > 0); // or slow
    nf_copy_text(slip.message, sizeof slip.message, s->outcome.message);
    *crashes += s->sitting->may_be_known ? 0 : kind == NF_HANG ? MOST_CRASHES : kind == NF_CRASH;
    keep(paper, &slip);
  }
  const bool hung = nf_outcome_find(&s->outcome, (nf_verdict){NF_HANG});
  s->slowest = hung ? s->slowest : fmax(s->slowest, s->trial.reply->seconds);
  if (s->sitting->may_be_known && (hung || s->trial.timeout > 0) && !subject->compiles_per_shape)
    s->trial.timeout = fmin(fmax(NF_SHORT_TIMEOUT, 20 * s->slowest), subject->setup.timeout);
  return true;
}

static bool run_batch(seat *s, nf_paper *paper, const nf_batch *batch, int *crashes) {
  const nf_limits *limits = &s->sitting->subject->limits;
  const int64_t all = nf_view_slices(&batch->view), length = nf_view_length(&batch->view);
  const int64_t bytes = nf_max(length, 1) * nf_formats[paper->test.dtype].size;
  const int64_t most =
      nf_min(nf_min(limits->max_bytes, CALL_BYTES) / bytes, nf_most_slices(limits->max_bytes));
  nf_slip call = {*batch};
  do {
    const int64_t rows = nf_batch_call(
        &paper->test, batch, nf_max(nf_min(all - call.first, most), 1), limits, &call.spec);
    if (nf_spec_refusal(&call.spec)) // the op has no such axes
      return true;
    const char *refusal = nf_limits_refusal(limits, &call.spec);
    if (refusal) {
      nf_tally_skip(&paper->tally, refusal, all - call.first);
      return true;
    }
    if (!run_call(s, paper, &call, crashes))
      return false;
    call.first += rows;
  } while (call.first < all && *crashes < MOST_CRASHES && !s->sitting->is_stopped);
  return true;
}

// Each seat has its tests by number, so that what a host has seen before is the same every time.
static void *work(void *argument) {
  seat *s = argument;
  sitting *t = s->sitting;
  bool ok = nf_trial_join(&s->trial, t->subject, (int[]){t->host_fd, -1}, s->number, &s->error);
  s->trial.spot_checks = true;
  // The stride is shifted each round, or a seat would always have the same dtype.
  for (int round = 0; ok && round * t->jobs < t->count && !t->is_stopped; round++) {
    const int i = round * t->jobs + (s->number + round) % t->jobs;
    nf_batch batch;
    for (int number = 0, crashes = 0;
         ok && i < t->count && crashes < MOST_CRASHES && !t->is_stopped &&
         nf_test_batch_within(&t->papers[i].test, number, &t->subject->limits, &batch);
         number++)
      ok = run_batch(s, &t->papers[i], &batch, &crashes);
    if (i < t->count && ok && !t->is_stopped) {
      t->papers[i].is_done = true;
      t->done++;
    }
  }
  if (ok)
    s->error.status = NF_EXIT_CLEAN;
  else
    t->is_stopped = true;
  nf_trial_stop(&s->trial);
  t->running--;
  return NULL;
}

bool nf_sit(const nf_subject *subject, nf_paper *papers, int count, int jobs, bool may_be_known,
            nf_sitting_progress *progress, void *context, nf_error *error) {
  sitting t = {subject, papers, count, (int)nf_min(jobs, count), -1, may_be_known};
  nf_host host = {0};
  bool ok = subject->setup.device == NF_CPU || nf_host_start(&host, &subject->setup, t.jobs, error);
  seat *seats = nf_alloc((size_t)t.jobs * sizeof *seats);
  int started = 0;
  t.host_fd = host.keeper ? host.fd : -1;
  for (; ok && started < t.jobs; started += ok) {
    seats[started] = (seat){&t, started};
    t.running++;
    ok = pthread_create(&seats[started].thread, NULL, work, &seats[started]) == 0 ||
         nf_cannot_test(error, "cannot start a thread for each job");
  }
  while (ok && t.running > 0) {
    ok = nf_host_tend(&host, error) && progress(t.done, count, t.judged, context, error);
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
  nf_host_stop(&host);
  free(seats);
  return ok;
}
