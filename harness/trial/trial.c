#include "harness/trial/trial.h"

#include "harness/base/text.h"
#include "harness/trial/judge.h"

nf_bits nf_input_poison(const nf_spec *spec) {
  const nf_format *f = nf_spec_format(spec);
  return (nf_op_is_max(spec->op) ? 0 : f->sign) | (nf_largest(f) - 1);
}

bool nf_trial_start(nf_trial *trial, const nf_subject *subject, nf_error *error) {
  *trial = (nf_trial){subject};
  nf_host host;
  if (!nf_host_start(&host, &subject->setup, 1, error))
    return false;
  bool ok = nf_lane_open(&trial->lane, host, 0, error);
  if (!ok)
    nf_host_stop(&host);
  return ok;
}

bool nf_trial_join(nf_trial *trial, const nf_subject *subject, int host_fd, int lane,
                   nf_error *error) {
  *trial = (nf_trial){subject};
  return nf_lane_open(&trial->lane, (nf_host){host_fd}, lane, error);
}

void nf_trial_stop(nf_trial *trial) {
  if (trial->lane.host.keeper)
    nf_host_stop(&trial->lane.host);
  nf_lane_close(&trial->lane);
  free(trial->slices.data);
  free(trial->earlier.data);
  *trial = (nf_trial){0};
}

// Whether memory order is slice order, so that the values can be written in place.
static bool is_in_slice_order(const nf_view *view) {
  const unsigned scrambled = NF_TAKES_STRIDES | NF_TAKES_REVERSED | NF_TAKES_BROADCAST;
  bool reduced_last = !view->axes || view->axes + (view->axes & -view->axes) == 1U << view->rank;
  return reduced_last && !(nf_view_needs(view) & scrambled);
}

void *nf_trial_slices(nf_trial *trial, const nf_spec *spec) {
  int size = nf_spec_format(spec)->size;
  if (is_in_slice_order(&spec->view))
    return trial->lane.frame + nf_frame_of(spec).input + spec->view.offset * size;
  return nf_buffer_reserve(&trial->slices, nf_view_count(&spec->view) * size);
}

static void lay_out_input(nf_trial *trial, const nf_spec *spec, void *slices) {
  const nf_view *view = &spec->view;
  const nf_frame at = nf_frame_of(spec);
  const int size = nf_spec_format(spec)->size;
  const nf_bits poison = nf_input_poison(spec);
  char *pad = trial->lane.frame + at.input_pad, *end = trial->lane.frame + at.size;
  char *input = trial->lane.frame + at.input, *after = input + nf_view_span(view) * size;
  if (is_in_slice_order(view)) {
    nf_fill(size, pad, ((char *)slices - pad) / size, poison);
    nf_fill(size, after, (end - after) / size, poison);
    return;
  }
  nf_fill(size, pad, (end - pad) / size, poison);
  nf_view_scatter(view, size, slices, input);
  if (nf_view_needs(view) & NF_TAKES_BROADCAST) // judge what is really there
    nf_view_gather(view, size, input, slices);
}

static void skip(nf_outcome *outcome, const nf_spec *spec, const char *reason) {
  outcome->skipped += nf_view_slices(&spec->view);
  outcome->skip_reason = reason;
}

static void clear(nf_outcome *outcome) {
  memset(outcome, 0, offsetof(nf_outcome, failures));
  outcome->message[0] = '\0';
}

// For a call that gave no result to judge.
static void note_ending(const nf_reply *reply, const nf_spec *spec, nf_outcome *outcome) {
  if (reply->ending == NF_ENDED_UNSUPPORTED)
    skip(outcome, spec, "refused by the target");
  else if (reply->ending == NF_ENDED_OUT_OF_MEMORY)
    skip(outcome, spec, "out of memory");
  else
    nf_outcome_add_whole(outcome, reply->ending == NF_ENDED_CRASH  ? NF_CRASH
                                  : reply->ending == NF_ENDED_HANG ? NF_HANG
                                                                   : NF_CALL_ERROR);
  outcome->had_company = reply->had_company;
}

bool nf_trial_run(nf_trial *trial, const nf_spec *spec, int calls, nf_outcome *outcome,
                  nf_error *error) {
  const size_t output_bytes = (size_t)nf_frame_of(spec).input_pad;
  const bool always_check = !trial->spot_checks || trial->subject->setup.device == NF_CPU;
  void *slices = nf_trial_slices(trial, spec);
  char *frame = trial->lane.frame, *earlier = NULL;
  nf_request request = {.spec = *spec, .timeout = trial->timeout};
  lay_out_input(trial, spec, slices);
  clear(outcome);
  for (; outcome->calls < calls && !outcome->failure_count; request.spec.schedule++) {
    if (outcome->calls++ > 0)
      earlier =
          memcpy(nf_buffer_reserve(&trial->earlier, (int64_t)output_bytes), frame, output_bytes);
    memset(frame, NF_POISON_BYTE, output_bytes);
    request.fresh = trial->fresh;
    request.check_input = trial->calls++ % 16 == 0 || always_check;
    trial->fresh = false;
    const nf_reply *reply =
        trial->call ? trial->call(trial, &request) : nf_lane_call(&trial->lane, &request, error);
    trial->reply = reply;
    if (!reply)
      return false;
    if (reply->ending == NF_ENDED_UNMODELLED)
      return nf_cannot_test(error, "the CPU runner cannot model this: %s", reply->message);
    nf_copy_text(outcome->message, sizeof outcome->message, reply->message);
    if (reply->ending != NF_ENDED_OK) {
      note_ending(reply, spec, outcome);
      break;
    }
    if (reply->input_changed)
      nf_outcome_add_whole(outcome, NF_INPUT_CHANGED);
    nf_judge_frame(&trial->subject->contract, spec, slices, frame, earlier, outcome);
    if (outcome->failure_count && reply->is_in_doubt)
      return nf_cannot_test(error, "the CPU runner cannot model this: %s", reply->message);
  }
  return true;
}

bool nf_trial_run_case(nf_trial *trial, const nf_case *c, nf_outcome *outcome, nf_error *error) {
  clear(outcome);
  for (int i = 0; i <= c->before; i++) {
    const char *refusal = nf_limits_refusal(&trial->subject->limits, &c->calls[i].spec);
    if (refusal) {
      skip(outcome, &nf_case_input(c)->spec, refusal);
      return true;
    }
  }
  for (int i = 0; i <= c->before; i++) {
    const nf_spec *spec = &c->calls[i].spec;
    nf_input_to_slices(&c->calls[i], nf_trial_slices(trial, spec));
    if (!nf_trial_run(trial, spec, i == c->before ? c->repeat : 1, outcome, error))
      return false;
  }
  return true;
}
