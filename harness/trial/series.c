#include "harness/trial/series.h"

#include "harness/base/files.h"
#include "harness/case/case_file.h"

#include <inttypes.h>

// A scan's slice is judged by one thread.
enum { LONGEST_SCAN = 1 << 13, LONGEST = 1 << 30, SERIES_BYTES = 4 << 20, MOST_LOSSES = 8 };

int nf_series_room(const nf_subject *subject, const nf_spec *spec) {
  const nf_view *view = &spec->view;
  const int sets = nf_family_of(spec->op)->sets;
  if (!*subject->setup.stages || subject->is_diff || !sets || !nf_view_count(view) ||
      nf_view_length(view) > (sets == NF_PREFIXES ? LONGEST_SCAN : LONGEST) ||
      (sets == NF_PREFIXES && !nf_view_reduces_last(view)) || !nf_view_step(view) ||
      nf_view_needs(view) & NF_TAKES_BROADCAST ||
      (nf_ops[spec->op]->of_magnitudes && nf_spec_format(spec)->is_integer))
    return 0;
  const int64_t fit = nf_min(SERIES_BYTES, nf_lane_bytes(&subject->setup)) / nf_frame_of(spec).size;
  return subject->setup.entry_kind == NF_ENTRY_PYTHON
             ? 1
             : (int)nf_max(nf_min(fit, NF_MOST_SERIES_CALLS), 1);
}

// The CPU is a hundred times slower. So of each size it judges the first series, unless that is
// large, and then one in so many.
static bool is_sampled(nf_series_run *run, int64_t elements) {
  enum { SMALL = 1 << 16, LARGE = 1 << 22, SMALL_SHARE = 16, SHARE = 128, LARGE_SHARE = 1024 };
  uint16_t *count = &run->series_by_size[nf_bit_width(elements) / 2];
  *count = (uint16_t)((*count + 1) % (elements < SMALL   ? SMALL_SHARE
                                      : elements < LARGE ? SHARE
                                                         : LARGE_SHARE));
  return *count == (elements < LARGE);
}

static bool needs_cpu(const nf_series_run *run, int call) {
  return run->request.wants_results || !nf_account_is_clean(&run->accounts[call], &run->request);
}

// The lane's first frame is where the CPU lays out each call that it judges.
static void keep_frames(nf_series_run *run) {
  const nf_frame at = nf_frame_of(&run->request.spec);
  char *kept = NULL;
  for (int call = run->request.series_calls - 1; call >= 0; call--) {
    if (!needs_cpu(run, call))
      continue;
    kept = kept ? kept : nf_buffer_reserve(&run->frames, (call + 1) * at.size);
    memcpy(kept + call * at.size, run->trial->lane.frame + call * at.size,
           (size_t)(nf_account_adds_up(&run->accounts[call], &run->request) ? at.outputs_end
                                                                            : at.size));
  }
}

bool nf_series_make(nf_series_run *run, nf_trial *trial, const nf_spec *spec,
                    const nf_pattern *pattern, int calls, nf_error *error) {
  const nf_subject *subject = trial->subject;
  nf_mailbox *mailbox = trial->lane.mailbox;
  run->trial = trial;
  run->call = -1;
  run->request = (nf_request){.spec = *spec,
                              .timeout = trial->timeout,
                              .series_calls = calls,
                              .overlaps = calls > 1 && !run->must_wait,
                              .wants_results = is_sampled(run, calls * nf_view_count(&spec->view)),
                              .secret = nf_random(&(nf_rng){run->request.secret})};
  mailbox->series = run->series =
      (nf_series){*pattern, subject->contract, nf_op_outputs(spec->op, subject->limits.outputs),
                  nf_input_poison(spec), subject->limits.bars_nan};
  if (!(trial->reply = nf_lane_call(&trial->lane, &run->request, error)))
    return false;
  run->reply = *trial->reply;
  memcpy(run->accounts, mailbox->accounts, (size_t)calls * sizeof *run->accounts);
  const nf_ending ending = run->reply.ending;
  run->losses = ending == NF_ENDED_LOST ? run->losses + 1 : 0;
  run->is_explained =
      ending != NF_ENDED_CRASH && ending != NF_ENDED_HANG && ending != NF_ENDED_ERROR;
  run->goes_singly = run->is_explained ? ending != NF_ENDED_OK || *run->reply.message : calls > 1;
  if (ending == NF_ENDED_OK && !run->goes_singly)
    keep_frames(run);
  return run->losses < MOST_LOSSES ||
         nf_cannot_test(error, "the device's judge keeps failing: %s; --judge cpu does without it",
                        run->reply.message);
}

static void paint(const nf_series_run *run, void *const *inputs) {
  const nf_spec *spec = &run->request.spec;
  const nf_canvas canvas = {nf_spec_format(spec), nf_op_is_max(spec->op),
                            nf_view_length(&spec->view)};
  nf_pattern_paint(&run->series.pattern, &canvas, nf_view_slices(&spec->view), run->call,
                   inputs[0]);
  nf_limits_fit_values(&run->trial->subject->limits, spec, inputs);
}

// Stands in for the host, with what the call has already given.
static const nf_reply *recall(nf_trial *trial, const nf_request *request) {
  nf_series_run *run = trial->context;
  if (run->reply.ending != NF_ENDED_OK)
    return &run->reply;
  const nf_frame at = nf_frame_of(&request->spec);
  const char *kept = (const char *)run->frames.data + run->call * at.size;
  memcpy(trial->lane.frame, kept, (size_t)at.outputs_end);
  run->reply.input_changed = !nf_account_adds_up(&run->accounts[run->call], &run->request) &&
                             memcmp(trial->lane.frame + at.outputs_end, kept + at.outputs_end,
                                    (size_t)(at.size - at.outputs_end)) != 0;
  return &run->reply;
}

static bool judge_on_cpu(nf_series_run *run, bool calls_again, nf_outcome *outcome,
                         nf_error *error) {
  nf_trial *trial = run->trial;
  paint(run, nf_trial_inputs(trial, &run->request.spec));
  trial->call = calls_again ? NULL : recall;
  trial->context = run;
  const bool ok = nf_trial_run(trial, &run->request.spec, 1, outcome, error);
  trial->call = NULL;
  return ok;
}

// NULL if the judges agree.
static const char *disagreement(const nf_series_run *run, const nf_outcome *outcome) {
  const nf_account *a = &run->accounts[run->call];
  if (outcome->failure_count)
    return nf_account_is_clean(a, &run->request) ? "the device passed a call that the CPU fails"
                                                 : NULL;
  if (!nf_account_adds_up(a, &run->request) || a->judged != (uint64_t)outcome->judged ||
      a->skipped != (uint64_t)outcome->skipped)
    return "the device's account of a call does not add up";
  return a->seen & NF_SAW_FAILURE ? "the device failed a call that the CPU passes" : NULL;
}

static bool report_disagreement(const nf_series_run *run, const char *what, nf_error *error) {
  const nf_arrays arrays = nf_arrays_new(&run->request.spec);
  paint(run, arrays.values);
  nf_case c = {{nf_input_from_arrays(&run->request.spec, &arrays)}, .repeat = 1};
  char *folder = nf_sprintf("%s/disagreements/%016" PRIx64, run->trial->subject->out, nf_entropy()),
       *text = nf_case_print(&c);
  if (nf_write_file(folder, "case.json", text, error) && nf_case_write_values(&c, folder, error))
    nf_error_set(
        error, NF_EXIT_CANNOT_TEST,
        "the two judges disagree: %s. Either the target writes over device memory that is not "
        "its own, or nanfuzz is at fault. The call is in %s/case.json; --judge cpu does without "
        "the device's judge",
        what, folder);
  free(text);
  free(folder);
  nf_case_free(&c);
  return false;
}

// If no call fails alone as the series did, it is put down to the last, in company.
static bool call_singly(nf_series_run *run, nf_outcome *outcome, nf_error *error) {
  if (!judge_on_cpu(run, true, outcome, error))
    return false;
  run->is_explained |= outcome->failure_count && run->trial->reply->ending != NF_ENDED_OK;
  if (run->is_explained || run->call + 1 < run->request.series_calls || outcome->failure_count)
    return true;
  run->must_wait = run->reply.had_company = true;
  return judge_on_cpu(run, false, outcome, error);
}

// A target need not bear a call while the last is under way. So a failure must show without that
// too; or else it is in doubt, and calls overlap no more.
static bool rule_out_overlap(nf_series_run *run, nf_outcome *outcome, nf_error *error) {
  if (!judge_on_cpu(run, true, outcome, error))
    return false;
  if (outcome->failure_count)
    return true;
  run->must_wait = true;
  const bool ok = judge_on_cpu(run, false, outcome, error);
  outcome->had_company = true;
  return ok;
}

bool nf_series_next(nf_series_run *run, nf_outcome *outcome, nf_error *error) {
  const nf_account *a = &run->accounts[++run->call];
  if (run->goes_singly)
    return call_singly(run, outcome, error);
  if (run->reply.ending != NF_ENDED_OK)
    return judge_on_cpu(run, false, outcome, error);
  if (!needs_cpu(run, run->call)) {
    nf_outcome_clear(outcome);
    outcome->calls = 1;
    outcome->reply = run->trial->reply = &run->reply;
    nf_outcome_count(outcome, (int64_t)a->judged, (int64_t)a->skipped, a->seen & NF_SAW_NAN);
  } else if (!judge_on_cpu(run, false, outcome, error)) {
    return false;
  } else if (disagreement(run, outcome)) {
    return report_disagreement(run, disagreement(run, outcome), error);
  }
  outcome->on_device = true;
  outcome->on_both = needs_cpu(run, run->call);
  return !outcome->failure_count || !run->request.overlaps || rule_out_overlap(run, outcome, error);
}

void nf_series_free(nf_series_run *run) { free(run->frames.data); }
