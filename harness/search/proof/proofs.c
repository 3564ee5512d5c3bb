#include "harness/search/proof/proofs.h"

#include "harness/base/process.h"
#include "harness/case/recipe.h"

#include <pthread.h>
#include <unistd.h>

typedef struct {
  const nf_proof_plan *plan;
  nf_setup setup;
  pthread_mutex_t lock; // for the proofs
  int started;          // of the proofs
  _Atomic int64_t done;
  _Atomic int running;
  atomic_bool is_stopped;
} proof_run;

typedef struct {
  proof_run *run;
  pthread_t thread;
  nf_trial trial;
  nf_error error;
} job;

// The planes of one size take turns, tall ones too.
static nf_view view_of_planes(int64_t rows, int64_t length, int number) {
  int count = 1;
  for (int64_t height = 2; height <= length; height++)
    count += length % height == 0;
  int64_t height = 1;
  for (int left = number % count; left; left -= length % height == 0)
    height++;
  nf_view view = {3, 6, {rows, height, length / height}};
  nf_view_make_contiguous(&view);
  return view;
}

// False if the target takes no such call, whatever --max-bytes is.
static bool make_call(const proof_run *run, const nf_proof *proof, int64_t rows, int64_t length,
                      int choice, nf_spec *spec) {
  enum { DEVICE = 1 }; // one as large as an H100
  const nf_limits *limits = &run->setup.limits;
  const nf_set_kind kind = nf_family_of(proof->op)->sets;
  const int number = (int)(length * run->plan->sizes.choices + choice);
  *spec =
      (nf_spec){proof->op, proof->dtype, nf_view_of_rows(rows, length), nf_on_device(0, DEVICE)};
  if (kind == NF_WINDOWS && choice && length) // the first is the squarest
    spec->view = view_of_planes(rows, length, (int)length / 2 + choice);
  nf_spec_fix(spec, kind == NF_RUNS ? nf_max(length >> 2 * (choice % 3), 1) : length, number);
  if (kind == NF_RANKINGS)
    spec->params[0] = nf_ops[proof->op]->params->name ? choice + 1 : 0;
  else if (nf_ops[proof->op]->params->name)
    nf_limits_fit_params(limits, spec);
  nf_limits unbounded = *limits;
  unbounded.max_bytes = INT64_C(1) << 40;
  return nf_view_length(&spec->view) == length && !nf_spec_refusal(spec) &&
         !nf_limits_refusal(&unbounded, spec);
}

// The calls of contiguous rows come first, and then those with drawn layouts.
static bool make_numbered_call(const proof_run *run, const nf_proof *proof, int64_t length,
                               int choices, int number, nf_spec *spec) {
  const nf_proof_sizes *sizes = &run->plan->sizes;
  const bool is_flat = nf_family_of(proof->op)->form == NF_FLAT_ARRAY;
  const int which = number / choices;
  if (sizes->stored) {
    *spec = sizes->stored->spec;
    return number == 0;
  }
  if (which < sizes->row_count)
    return (!is_flat || !which) &&
           make_call(run, proof, is_flat ? 1 : sizes->rows[which], length, number % choices, spec);
  nf_rng rng = {(uint64_t)length << 32 | (uint32_t)number};
  const int64_t rows =
      nf_range_clamp(sizes->layout_rows, 1 + nf_below(&rng, sizes->layout_rows.max));
  if (!make_call(run, proof, is_flat ? 1 : rows, length, (int)nf_below(&rng, choices), spec))
    return false;
  const uint64_t seeds = nf_random(&rng);
  *spec = nf_draw_layout(*spec, &run->setup.limits, (uint32_t)seeds, (uint32_t)(seeds >> 32));
  return !nf_limits_refusal(&run->setup.limits, spec);
}

static uint8_t reason_number(nf_proof *proof, const char *reason) {
  int i = 0;
  while (i < proof->reason_count && i + 1 < NF_MOST_PROOF_REASONS &&
         strcmp(proof->reasons[i], reason) != 0)
    i++;
  if (i == proof->reason_count)
    nf_copy_text(proof->reasons[proof->reason_count++], NF_REASON_BYTES,
                 i + 1 < NF_MOST_PROOF_REASONS ? reason
                                               : "there are more reasons like those above");
  return (uint8_t)i;
}

// Takes over the witness. The shortest of each form is kept.
static int8_t witness_number(nf_proof *proof, nf_witness *w) {
  int i = 0;
  while (i < proof->witness_count &&
         !(nf_same_verdict(proof->witnesses[i]->failure.verdict, w->failure.verdict) &&
           proof->witnesses[i]->failure.cause == w->failure.cause))
    i++;
  if (i == proof->witness_count && i < NF_MOST_PROOF_WITNESSES)
    proof->witnesses[proof->witness_count++] = w;
  else
    nf_witness_free(w);
  return (int8_t)(i < NF_MOST_PROOF_WITNESSES ? i : -1);
}

static void record(proof_run *run, nf_proof *proof, int which, const nf_spec *spec,
                   nf_proof_outcome *outcome) {
  struct nf_length_proof *own = &proof->lengths[which];
  const int64_t length = run->plan->sizes.lengths[which];
  nf_outcome counts = {.judged = outcome->state == NF_PROVED ? nf_output_count(spec) : 0,
                       .judged_nan = true};
  pthread_mutex_lock(&run->lock);
  nf_tally_count(&proof->tally, spec, &counts);
  own->state = outcome->state;
  if (outcome->state == NF_UNKNOWN)
    own->reason = reason_number(proof, outcome->reason);
  if (outcome->witness) {
    const nf_kind kind = outcome->witness->failure.verdict.kind;
    proof->is_stopped |= kind == NF_HANG || kind == NF_CRASH;
    run->is_stopped |= run->plan->stops_on_first;
    own->witness = witness_number(proof, outcome->witness);
  }
  if (outcome->state == NF_PROVED && length >= proof->launch_length &&
      (run->plan->sizes.stored || !(nf_spec_needs(spec) & ~(unsigned)NF_TAKES_EMPTY))) {
    proof->launch_length = length;
    memcpy(proof->launches, outcome->launches, sizeof proof->launches);
  }
  proof->multiprocessors = (int)nf_max(proof->multiprocessors, outcome->multiprocessors);
  pthread_mutex_unlock(&run->lock);
}

static bool is_over(const proof_run *run) {
  return run->is_stopped || nf_interrupted() ||
         (run->plan->deadline > 0 && nf_now() > run->plan->deadline);
}

// A length is proved if all of its calls are, so the first that is not decides it.
static bool prove_length(job *j, nf_prover *prover, nf_proof *proof, int which) {
  const nf_proof_sizes *sizes = &j->run->plan->sizes;
  const nf_family *family = nf_family_of(proof->op);
  const int64_t length = sizes->lengths[which];
  const int choices = !nf_ops[proof->op]->params->name || sizes->stored ? 1
                      : family->sets == NF_RANKINGS                     ? (int)length
                                                                        : sizes->choices;
  proof->lengths[which].state = NF_NO_SUCH_CALL;
  for (int i = 0; choices && i < sizes->row_count * choices + sizes->layouts; i++) {
    nf_proof_call call = {.seed = (uint32_t)(length * choices + i), sizes->stored};
    if (!make_numbered_call(j->run, proof, length, choices, i, &call.spec))
      continue;
    const char *refusal = nf_view_count(&call.spec.view) > NF_MOST_PROVED_ELEMENTS
                              ? "too many elements for a proof"
                              : nf_limits_refusal(&j->run->setup.limits, &call.spec);
    nf_proof_outcome outcome = {refusal ? NF_UNKNOWN : NF_NOT_TRIED};
    if (refusal)
      snprintf(outcome.reason, sizeof outcome.reason, "a call has %s", refusal);
    const bool ok = refusal || is_over(j->run) || nf_prove_call(prover, &call, &outcome, &j->error);
    if (outcome.state == NF_NO_SUCH_CALL && sizes->stored)
      outcome =
          (nf_proof_outcome){NF_UNKNOWN, "it is broadcast, or its slices have several strides"};
    if (ok && outcome.state == NF_NO_SUCH_CALL)
      continue;
    record(j->run, proof, which, &call.spec, &outcome);
    if (!ok || outcome.state != NF_PROVED)
      return ok;
  }
  return true;
}

// The next length of the proof, or -1.
static int take_length(proof_run *run, nf_proof *proof) {
  pthread_mutex_lock(&run->lock);
  const bool has_more =
      proof->next < run->plan->sizes.length_count && !proof->is_stopped && !is_over(run);
  const int which = has_more ? proof->next++ : -1;
  pthread_mutex_unlock(&run->lock);
  return which;
}

// Each job finds its lemmas for itself, so it takes a proof of its own while there is one, and only
// then helps with those of others.
static nf_proof *take_proof(proof_run *run, int *helped) {
  const nf_proof_plan *plan = run->plan;
  pthread_mutex_lock(&run->lock);
  const int which = run->started < plan->count ? run->started++ : plan->count - ++*helped;
  pthread_mutex_unlock(&run->lock);
  return which < 0 ? NULL : &plan->proofs[which];
}

static void *work(void *argument) {
  job *j = argument;
  proof_run *run = j->run;
  bool ok = nf_trial_start(&j->trial, &run->setup, &j->error);
  int helped = 0;
  for (nf_proof *proof; ok && (proof = take_proof(run, &helped));) {
    nf_prover *prover = nf_prover_new(&j->trial, run->plan->method, run->plan->deadline);
    for (int which; ok && (which = take_length(run, proof)) >= 0; run->done++)
      ok = prove_length(j, prover, proof, which);
    nf_prover_free(prover);
  }
  j->error.status = ok ? NF_EXIT_CLEAN : j->error.status;
  run->is_stopped |= !ok;
  nf_trial_stop(&j->trial);
  run->running--;
  return NULL;
}

bool nf_proofs_run(const nf_proof_plan *plan, nf_error *error) {
  proof_run *run = nf_alloc(sizeof *run);
  job *jobs = nf_alloc((size_t)plan->jobs * sizeof *jobs);
  run->plan = plan;
  run->setup = *plan->setup;
  run->setup.races = NF_ALL_RACES;
  run->setup.worker.max_bytes = nf_max(run->setup.worker.max_bytes, NF_DEFAULT_MAX_BYTES);
  pthread_mutex_init(&run->lock, NULL);
  for (int i = 0; i < plan->count; i++)
    plan->proofs[i].lengths =
        nf_alloc((size_t)plan->sizes.length_count * sizeof *plan->proofs->lengths);
  bool ok = true;
  int started = 0;
  for (; ok && started < nf_min(plan->jobs, (int64_t)plan->count * plan->sizes.length_count);
       started += ok) {
    jobs[started].run = run;
    run->running++;
    ok = pthread_create(&jobs[started].thread, NULL, work, &jobs[started]) == 0 ||
         nf_cannot_test(error, "cannot start a thread for each job");
  }
  while (ok && run->running > 0) {
    ok = plan->progress(run->done, plan->context, error);
    usleep(5000);
  }
  run->is_stopped = true;
  for (int i = 0; i < started; i++) {
    pthread_join(jobs[i].thread, NULL);
    if (ok && jobs[i].error.status) {
      *error = jobs[i].error;
      ok = false;
    }
  }
  free(jobs);
  free(run);
  return ok;
}

void nf_proof_free(nf_proof *proof) {
  for (int i = 0; i < proof->witness_count; i++)
    nf_witness_free(proof->witnesses[i]);
  free(proof->lengths);
}
