#include "harness/execute/trial.h"

#include "harness/base/text.h"
#include "harness/case/domains.h"
#include "harness/case/recipe.h"
#include "harness/execute/slowness.h"
#include "reference/values.h"

// On a GPU, only the workers that jobs share run the device's judge, so this one does not load it.
static bool start_own_worker(nf_worker *worker, nf_worker_setup worker_setup, nf_error *error) {
  if (worker_setup.device != NF_CPU)
    worker_setup.stages[0] = '\0';
  return nf_worker_start(worker, &worker_setup, 1, error);
}

static bool open_side(nf_channel *channel, const nf_worker_setup *worker_setup, int shared_fd,
                      int which, nf_error *error) {
  if (shared_fd >= 0 && worker_setup->device != NF_CPU)
    return nf_channel_open(channel, (nf_worker){shared_fd}, which, error);
  return (channel->worker.supervisor || start_own_worker(&channel->worker, *worker_setup, error)) &&
         nf_channel_open(channel, channel->worker, 0, error);
}

static bool start_helpers(nf_trial *trial, const nf_setup *setup, nf_error *error) {
  for (nf_helper role = 0; role < NF_HELPER_COUNT; role++) {
    nf_worker *worker = &trial->arithmetic.helpers[role].worker;
    if (nf_has_helper(setup, role) && !worker->supervisor &&
        !start_own_worker(worker, setup->helpers[role], error))
      return false;
  }
  return true;
}

bool nf_trial_join(nf_trial *trial, const nf_setup *setup, const int worker_fds[2], int channel,
                   nf_error *error) {
  nf_arithmetic arithmetic = {0};
  for (nf_helper role = 0; role < NF_HELPER_COUNT; role++)
    arithmetic.helpers[role].worker = trial->arithmetic.helpers[role].worker;
  *trial =
      (nf_trial){setup, {trial->channel.worker}, {trial->other.worker}, .arithmetic = arithmetic};
  bool ok =
      start_helpers(trial, setup, error) &&
      open_side(&trial->channel, &setup->worker, worker_fds[0], channel, error) &&
      (!setup->is_diff || open_side(&trial->other, &setup->other, worker_fds[1], channel, error));
  for (nf_helper role = 0; ok && role < NF_HELPER_COUNT; role++)
    ok = !nf_has_helper(setup, role) ||
         open_side(&trial->arithmetic.helpers[role], &setup->helpers[role], -1, 0, error);
  return ok;
}

bool nf_trial_prepare(nf_trial *trial, const nf_setup *setup, nf_error *error) {
  return start_helpers(trial, setup, error) &&
         start_own_worker(&trial->channel.worker, setup->worker, error) &&
         (!setup->is_diff || start_own_worker(&trial->other.worker, setup->other, error));
}

bool nf_trial_start(nf_trial *trial, const nf_setup *setup, nf_error *error) {
  return nf_trial_join(trial, setup, (int[]){-1, -1}, 0, error);
}

static void close_side(nf_channel *channel) {
  if (channel->worker.supervisor)
    nf_worker_stop(&channel->worker);
  nf_channel_close(channel);
}

void nf_trial_stop(nf_trial *trial) {
  close_side(&trial->channel);
  close_side(&trial->other);
  for (nf_helper role = 0; role < NF_HELPER_COUNT; role++)
    close_side(&trial->arithmetic.helpers[role]);
  nf_rounding_free(&trial->arithmetic.rounding);
  for (int i = 0; i < NF_MOST_INPUTS; i++)
    free(trial->inputs[i].data);
  nf_judging_free(&trial->judging);
  free(trial->earlier.data);
  free(trial->first_outputs.data);
  *trial = (nf_trial){0};
}

void *const *nf_trial_inputs(nf_trial *trial, const nf_spec *spec) {
  void **inputs = trial->judging.inputs;
  const int size = nf_spec_format(spec)->size;
  inputs[0] = nf_first_part(spec) ? NULL
              : nf_is_in_slice_order(&spec->view)
                  ? trial->channel.frame + nf_frame_of(spec).input + spec->view.offset * size
                  : nf_buffer_reserve(&trial->inputs[0], nf_view_count(&spec->view) * size);
  for (int i = 0; i < nf_extra_count(spec); i++) {
    const nf_spec extra = nf_extra_spec(spec, i);
    inputs[1 + i] = nf_buffer_reserve(&trial->inputs[1 + i], nf_max(nf_spec_bytes(&extra), 1));
  }
  return inputs;
}

static void skip(nf_outcome *outcome, const nf_spec *spec, const char *reason) {
  outcome->skipped += nf_output_count(spec);
  outcome->skip_reason = reason;
}

static const char too_slow[] = "too slow for the CPU runner; see --length and --timeout";

// For a call that gave no result to judge.
static void note_ending(const nf_reply *reply, const nf_spec *spec, nf_outcome *outcome) {
  if (reply->ending == NF_ENDED_UNSUPPORTED)
    skip(outcome, spec, "refused by the target");
  else if (reply->ending == NF_ENDED_OUT_OF_MEMORY ||
           (reply->ending == NF_ENDED_ERROR && nf_reports_out_of_memory(reply->message)))
    skip(outcome, spec, "out of memory");
  else if (reply->ending == NF_ENDED_TOO_SLOW)
    skip(outcome, spec, "too slow for the CPU runner in so short a run");
  else if (reply->ending == NF_ENDED_LOST)
    skip(outcome, spec, "the worker was killed, or ended between calls");
  else
    nf_outcome_add_whole(outcome, reply->ending == NF_ENDED_CRASH  ? NF_CRASH
                                  : reply->ending == NF_ENDED_HANG ? NF_HANG
                                                                   : NF_CALL_ERROR);
  outcome->was_concurrent = reply->was_concurrent;
}

// Makes one call of one of the targets. False if the target cannot be tested.
static bool call_side(nf_trial *trial, nf_channel *channel, const nf_request *request,
                      nf_outcome *outcome, nf_error *error) {
  const nf_setup *setup = trial->setup;
  const nf_worker_setup *worker = channel == &trial->channel ? &setup->worker : &setup->other;
  const nf_reply *reply = NULL;
  for (int tries = 0; tries == 0 || (tries < 3 && reply && reply->ending == NF_ENDED_LOST);
       tries++) {
    nf_lay_out_extras(&request->spec, worker, trial->judging.inputs,
                      request->has_second_poison ? NF_SECOND_POISON_BYTE : NF_POISON_BYTE,
                      channel->frame);
    reply = trial->call ? trial->call(trial, channel, request)
                        : nf_channel_call(channel, request, error);
  }
  outcome->reply = trial->reply = reply;
  if (!reply)
    return false;
  if (reply->ending == NF_ENDED_UNMODELLED)
    return nf_cannot_test(error, "the CPU runner cannot model this: %s", reply->message);
  if (reply->ending == NF_ENDED_MISUSED)
    return nf_bad_input(error, "%s", reply->message);
  if (reply->message[0] && nf_reports_missing_dependency(reply->message))
    return nf_cannot_test(error, "it lacks a driver, a device or a library: %s", reply->message);
  nf_copy_text(outcome->message, sizeof outcome->message, reply->message);
  nf_widen_indices(worker->index_type, &request->spec, channel->frame);
  trial->judging.outputs =
      reply->outputs ? trial->judging.outputs & reply->outputs : trial->judging.outputs;
  if (reply->ending != NF_ENDED_OK)
    note_ending(reply, &request->spec, outcome);
  else if (reply->input_changed)
    nf_outcome_add_whole(outcome, NF_INPUT_CHANGED);
  if (!trial->judging.outputs)
    return nf_bad_input(error, "the two targets have no output in common");
  if (setup->is_diff && outcome->failure_count)
    snprintf(outcome->message, sizeof outcome->message, "in the %s target%s%.2000s",
             channel == &trial->channel ? "first" : "second", *reply->message ? ": " : "",
             reply->message);
  return true;
}

static bool call_sides(nf_trial *trial, const nf_request *request, nf_outcome *outcome,
                       nf_error *error) {
  if (trial->setup->is_diff) {
    const nf_frame at = nf_frame_of(&request->spec);
    if (!nf_first_part(&request->spec))
      memcpy(trial->other.frame + at.input_pad, trial->channel.frame + at.input_pad,
             (size_t)(at.size - at.input_pad));
    nf_request plain = *request;
    plain.checks_races = plain.wants_diagnosis = plain.wants_trace = false;
    if (!call_side(trial, &trial->other, &plain, outcome, error))
      return false;
    if (trial->reply->ending != NF_ENDED_OK || outcome->failure_count)
      return true;
  }
  return call_side(trial, &trial->channel, request, outcome, error);
}

static bool may_check_races(const nf_trial *trial) {
  const nf_setup *setup = trial->setup;
  return setup->on_runner && !trial->skips_races && setup->races != NF_NO_RACES && !setup->is_diff;
}

static bool checks_races(nf_trial *trial, const nf_spec *spec) {
  return may_check_races(trial) && (!trial->spot_checks || trial->setup->races == NF_ALL_RACES ||
                                    nf_is_sampled_for_races(&trial->race_sample, spec));
}

// Makes a call, and again with races checked if it turns out to do something new.
static bool call_and_check(nf_trial *trial, nf_request *request, nf_outcome *outcome,
                           nf_error *error) {
  request->checks_races = checks_races(trial, &request->spec);
  request->allows_lockstep = trial->spot_checks && may_check_races(trial) &&
                             !trial->avoids_lockstep && !trial->setup->worker.is_sanitized;
  if (!call_sides(trial, request, outcome, error)) {
    if (!request->allows_lockstep || !trial->reply || trial->reply->ending != NF_ENDED_UNMODELLED)
      return false;
    trial->avoids_lockstep = true;
    return call_and_check(trial, request, outcome, error);
  }
  if (!trial->spot_checks || !may_check_races(trial) || trial->reply->ending != NF_ENDED_OK ||
      !nf_note_for_races(&trial->race_sample, &request->spec, trial->reply) ||
      request->checks_races || outcome->failure_count)
    return true;
  request->checks_races = true;
  request->fresh = false;
  return call_side(trial, &trial->channel, request, outcome, error);
}

static bool judge_once(nf_trial *trial, nf_outcome *outcome, nf_error *error) {
  if (nf_is_arithmetic(trial->judging.spec.op))
    return nf_arithmetic_judge(&trial->arithmetic, trial->reply, outcome, error);
  nf_judge_frame(&trial->judging, &trial->setup->contract, outcome);
  return true;
}

// Judges the call. If it is not plain whether an output was written, the call is made again over
// another poison, and judged again.
static bool judge(nf_trial *trial, nf_request request, nf_outcome *outcome, nf_error *error) {
  nf_judging *j = &trial->judging;
  char counts[offsetof(nf_outcome, failures)];
  memcpy(counts, outcome, sizeof counts);
  j->again = NULL;
  if (!judge_once(trial, outcome, error))
    return false;
  if (!outcome->doubts_poison || j->versus == NF_PAIRED)
    return true;
  const int64_t bytes = nf_frame_of(&request.spec).outputs_end;
  char *first = nf_buffer_reserve(&trial->first_outputs, 2 * bytes);
  memcpy(first, trial->channel.frame, (size_t)bytes);
  memcpy(outcome, counts, sizeof counts);
  request.has_second_poison = true;
  request.fresh = false;
  if (!call_side(trial, &trial->channel, &request, outcome, error))
    return false;
  if (trial->reply->ending != NF_ENDED_OK)
    return true;
  j->again = memcpy(first + bytes, trial->channel.frame, (size_t)bytes);
  memcpy(trial->channel.frame, first, (size_t)bytes);
  const bool ok = judge_once(trial, outcome, error);
  outcome->doubts_poison = false;
  return ok;
}

static double time_blocks(void *context, const nf_spec *spec, double timeout) {
  nf_trial *trial = context;
  nf_outcome *outcome = nf_alloc(sizeof *outcome);
  nf_error *ignored = nf_alloc(sizeof *ignored);
  void *const *inputs = nf_trial_inputs(trial, spec);
  nf_recipe_generate(&(nf_recipe){0}, &trial->setup->limits, spec, inputs);
  if (inputs[0])
    nf_lay_out_x(spec, inputs[0], trial->channel.frame);
  const uint32_t before = trial->channel.mailbox->heartbeat;
  const bool returns = call_side(trial, &trial->channel, &(nf_request){*spec, .timeout = timeout},
                                 outcome, ignored) &&
                       trial->reply->ending != NF_ENDED_HANG;
  const uint32_t blocks = (trial->channel.mailbox->heartbeat - before) / 2;
  free(outcome);
  free(ignored);
  return returns ? trial->reply->seconds / (double)nf_max(blocks, 1) : -1;
}

// A call that is only slow is skipped, and so is any later one that is as large.
static void rule_out_slowness(nf_trial *trial, const nf_spec *spec, nf_outcome *outcome) {
  const nf_setup *setup = trial->setup;
  const bool has_all_its_time = trial->timeout <= 0 || trial->timeout >= setup->worker.timeout;
  if (!setup->on_runner || !has_all_its_time || trial->call ||
      !nf_is_only_slow(spec, &setup->limits, setup->worker.timeout, time_blocks, trial))
    return;
  trial->slow_length = nf_view_length(&spec->view);
  trial->slow_count = nf_view_count(&spec->view);
  outcome->failure_count = 0;
  skip(outcome, spec, too_slow);
}

static bool begin_arithmetic(nf_trial *trial, const nf_spec *spec, nf_error *error) {
  nf_arithmetic *a = &trial->arithmetic;
  trial->judging.spec = *spec;
  a->setup = trial->setup;
  a->judging = &trial->judging;
  a->first_target = &trial->channel;
  return nf_arithmetic_begin(a, error);
}

bool nf_trial_run(nf_trial *trial, const nf_spec *spec, int calls, nf_outcome *outcome,
                  nf_error *error) {
  const nf_setup *setup = trial->setup;
  const size_t output_bytes = (size_t)nf_frame_of(spec).outputs_end;
  char *frame = trial->channel.frame, *earlier = NULL;
  nf_judging *j = &trial->judging;
  j->spec = *spec;
  j->value_type = nf_value_dtype(setup->worker.value_type, spec);
  j->outputs = nf_op_outputs(spec->op, setup->limits.outputs);
  nf_request request = {.spec = *spec,
                        .timeout = trial->timeout,
                        .most_seconds = trial->most_seconds,
                        .timed_calls = trial->timed_calls,
                        .times_copy = trial->times_copy};
  nf_growth growth = {.span = calls < NF_LEAK_CALLS || setup->is_diff ? 0 : calls / NF_LEAK_SPANS};
  if (!nf_first_part(spec))
    nf_lay_out_x(spec, nf_trial_inputs(trial, spec)[0], frame);
  nf_outcome_clear(outcome);
  if (trial->slow_count && nf_view_length(&spec->view) >= trial->slow_length &&
      nf_view_count(&spec->view) >= trial->slow_count) {
    skip(outcome, spec, too_slow);
    return true;
  }
  if (nf_is_arithmetic(spec->op) && !begin_arithmetic(trial, spec, error))
    return false;
  if (nf_is_arithmetic(spec->op) && trial->arithmetic.skip_reason) {
    static const nf_reply none = {NF_ENDED_UNSUPPORTED};
    trial->reply = trial->reply ? trial->reply : &none;
    skip(outcome, spec, trial->arithmetic.skip_reason);
    return true;
  }
  for (; outcome->calls < calls && !outcome->failure_count;
       request.spec.schedule = nf_later_schedule(request.spec.schedule, 1)) {
    if (outcome->calls++ > 0)
      earlier =
          memcpy(nf_buffer_reserve(&trial->earlier, (int64_t)output_bytes), frame, output_bytes);
    request.fresh = trial->fresh;
    request.check_input = !trial->times_copy && (trial->calls++ % 16 == 0 || !trial->spot_checks ||
                                                 setup->worker.device == NF_CPU);
    request.measures_memory = growth.span && outcome->calls % growth.span == 0;
    request.wants_diagnosis = trial->wants_diagnosis;
    request.wants_trace = trial->wants_trace;
    trial->fresh = false;
    if (!call_and_check(trial, &request, outcome, error))
      return false;
    const nf_reply *reply = trial->reply;
    const nf_ending ending = reply->ending;
    if (ending == NF_ENDED_HANG)
      rule_out_slowness(trial, spec, outcome);
    if (ending != NF_ENDED_OK || (setup->is_diff && outcome->failure_count))
      break;
    j->versus = setup->is_diff ? NF_PAIRED : earlier ? NF_AGAIN : NF_ALONE;
    j->frame = j->versus == NF_PAIRED ? trial->other.frame : frame;
    j->other = j->versus == NF_PAIRED ? frame : earlier;
    if (!judge(trial, request, outcome, error))
      return false;
    if (j->versus != NF_PAIRED)
      nf_outcome_add_notices(outcome, &trial->reply->notices);
    if (request.measures_memory)
      nf_judge_growth(&growth, reply->memory, setup->worker.entry_kind == NF_ENTRY_PYTHON, outcome);
  }
  nf_outcome_discount_borrowed(outcome);
  return !outcome->failure_count || !setup->lacks_gpu ||
         nf_cannot_test(error, "it fails, but it holds CUDA code, and there is no GPU here");
}

bool nf_trial_run_symbolic(nf_trial *trial, const nf_spec *spec, nf_outcome *outcome,
                           nf_error *error) {
  enum { SLOWER = 10 };
  trial->judging.outputs = nf_op_outputs(spec->op, trial->setup->limits.outputs);
  nf_lay_out_x(spec, nf_trial_inputs(trial, spec)[0], trial->channel.frame);
  nf_outcome_clear(outcome);
  const nf_request request = {*spec, .timeout = SLOWER * trial->setup->worker.timeout,
                              .checks_races = true, .is_symbolic = true};
  return call_side(trial, &trial->channel, &request, outcome, error);
}

static nf_spec load_call(nf_trial *trial, const nf_input *call) {
  nf_spec spec = call->spec;
  nf_limits_adopt(&trial->setup->limits, &spec);
  void *const *inputs = nf_trial_inputs(trial, &spec);
  for (int part = nf_first_part(&spec); part < nf_part_count(call); part++)
    nf_input_to_slices(nf_part(call, part), inputs[part]);
  return spec;
}

bool nf_trial_make_explicit(nf_trial *trial, nf_case *c, nf_error *error) {
  for (nf_input *call = c->calls; call <= c->calls + c->before; call++) {
    if (nf_is_implicit(trial->setup, &call->spec)) {
      const nf_spec spec = load_call(trial, call);
      if (!begin_arithmetic(trial, &spec, error))
        return false;
      const nf_arrays arrays = nf_arrays_new(&spec);
      for (int part = 1; part < nf_part_count(call); part++)
        memcpy(arrays.values[part], trial->judging.inputs[part],
               (size_t)nf_spec_bytes(&nf_part(call, part)->spec));
      nf_input_free(call);
      *call = nf_input_from_arrays(&spec, &arrays);
    }
    call->spec.is_raw = call->spec.fills_unread = false;
  }
  return true;
}

// What --prepare has made need not lie in the domains of what it is given.
static const char *refusal_of(const nf_setup *setup, const nf_input *call) {
  nf_spec spec = call->spec;
  nf_limits_adopt(&setup->limits, &spec);
  const char *refusal = nf_limits_refusal(&setup->limits, &spec);
  if (!refusal && setup->limits.bars_nan && nf_input_classes(call) & NF_HOLDS_NAN)
    return "a NaN, which the contract does not allow";
  if (!refusal && nf_has_named_sizes(spec.op) && !nf_has_helper(setup, NF_PREPARER) &&
      !nf_is_in_domains(call, nf_signature_of(&spec)))
    return "a value outside the signature's domains";
  return refusal;
}

bool nf_trial_run_case(nf_trial *trial, const nf_case *c, nf_outcome *outcome, nf_error *error) {
  nf_outcome_clear(outcome);
  for (int i = 0; i <= c->before; i++) {
    const char *refusal = refusal_of(trial->setup, &c->calls[i]);
    if (refusal) {
      skip(outcome, &nf_case_input(c)->spec, refusal);
      return true;
    }
  }
  const bool wants_trace = trial->wants_trace;
  for (int i = 0; i <= c->before; i++) {
    trial->wants_trace = wants_trace && i == c->before;
    const nf_spec spec = load_call(trial, &c->calls[i]);
    if (!nf_trial_run(trial, &spec, i == c->before ? c->repeat : 1, outcome, error))
      return false;
  }
  return true;
}
