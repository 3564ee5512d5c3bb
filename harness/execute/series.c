#include "harness/execute/series.h"

#include "harness/base/files.h"
#include "harness/case/case_file.h"
#include "harness/execute/input_plan.h"

#include <inttypes.h>

enum { LONGEST = 1 << 30, SERIES_BYTES = 4 << 20, MOST_LOSSES = 8 };

static int64_t most_members(const nf_spec *spec, const nf_pattern *pattern,
                            const nf_contract *contract) {
  const nf_family *family = nf_family_of(spec->op);
  if (family->sets == NF_RUNS || family->sets == NF_GROUPS)
    return nf_most_members(&pattern->extras, family->sets);
  if (family->sets != NF_WINDOWS)
    return family->sets == NF_PAIRS ? 2 : nf_view_length(&spec->view);
  const nf_set_rules rules = family->set_rules(spec, contract);
  int64_t members = 1;
  for (const nf_side *s = rules.sides; s < rules.sides + 2; s++)
    members *= nf_min(s->window ? s->window : s->in / s->out + 2, s->in);
  return members;
}

nf_series nf_series_of(const nf_setup *setup, const nf_spec *spec, const nf_pattern *pattern) {
  return (nf_series){*pattern,
                     setup->contract,
                     nf_op_outputs(spec->op, setup->limits.outputs),
                     nf_input_poison(spec, &(nf_tensor){.dtype = spec->dtype}),
                     setup->limits.bars_nan,
                     most_members(spec, pattern, &setup->contract)};
}

// If outputs share many inputs, or a few have far more than the rest, the summaries of their tiles
// would take more memory than the input.
static bool has_too_many_tiles(const nf_setup *setup, const nf_spec *spec,
                               const nf_pattern *pattern) {
  const int64_t members = most_members(spec, pattern, &setup->contract);
  const nf_set_kind kind = nf_family_of(spec->op)->sets;
  return kind > NF_PREFIXES && !nf_is_of_rows(kind) && members >= NF_LEAST_TILED &&
         nf_output_count(spec) * (members / NF_LEAST_TILE + 1) >
             nf_max(nf_spec_bytes(spec) / 2 / (int64_t)sizeof(nf_summary), 1 << 14);
}

bool nf_device_takes(const nf_setup *setup, nf_op op) {
  return nf_judges_on_device(setup) &&
         (op == nf_kernel_op ? *setup->worker.judge_launcher && !setup->is_diff
                             : nf_family_of(op)->sets != 0);
}

int nf_series_capacity(const nf_setup *setup, const nf_spec *spec, const nf_pattern *pattern) {
  const nf_view *view = &spec->view;
  if (nf_is_arithmetic(spec->op))
    return nf_device_takes(setup, spec->op) && nf_device_can_generate(spec);
  if (!nf_device_takes(setup, spec->op) || !nf_view_count(view) || nf_view_length(view) > LONGEST ||
      !nf_view_step(view) || nf_view_needs(view) & NF_TAKES_BROADCAST ||
      (nf_ops[spec->op]->of_magnitudes && nf_spec_format(spec)->is_integer) ||
      has_too_many_tiles(setup, spec, pattern))
    return 0;
  const int64_t fit =
      nf_min(SERIES_BYTES, nf_channel_bytes(&setup->worker)) / nf_frame_of(spec).size;
  return setup->worker.entry_kind == NF_ENTRY_PYTHON ||
                 (setup->is_diff && setup->other.entry_kind == NF_ENTRY_PYTHON)
             ? 1
             : (int)nf_max(nf_min(fit, NF_MOST_SERIES_CALLS), 1);
}

// The CPU is a hundred times slower, so it rechecks only a sample of the series of each size. The
// sample starts at the first series; for large ones, at a different one in each channel.
static bool is_sampled(nf_series_run *run, int64_t elements) {
  enum { SMALL = 1 << 16, LARGE = 1 << 22, SMALL_SHARE = 16, SHARE = 128, LARGE_SHARE = 1024 };
  const nf_channel *channel = &run->trial->channel;
  uint16_t *count = &run->series_by_size[nf_bit_width(elements) / 2];
  *count = (uint16_t)((*count + 1) % (elements < SMALL   ? SMALL_SHARE
                                      : elements < LARGE ? SHARE
                                                         : LARGE_SHARE));
  return *count == (elements < LARGE
                        ? 1
                        : (channel->mailbox - channel->memory->mailboxes + 1) * 64 % LARGE_SHARE);
}

// In `diff`, a call passes if both targets give the same results, even if both are wrong.
static bool device_passes(const nf_series_run *run, int call) {
  nf_call_report own = run->own.call_reports[call], other = run->other.call_reports[call];
  if (!run->trial->setup->is_diff)
    return nf_call_report_is_clean(&own, &run->request);
  own.seen &= NF_SAW_GUARD_WRITE;
  other.seen &= NF_SAW_GUARD_WRITE;
  return nf_call_report_is_clean(&own, &run->request) &&
         nf_call_report_is_clean(&other, &run->request) && own.digest == other.digest &&
         own.judged == other.judged;
}

static bool needs_cpu(const nf_series_run *run, int call) {
  return run->is_sampled || !device_passes(run, call);
}

// Saves the frames that the CPU will judge, since it lays out each call over the first of them.
static void keep_frames(const nf_series_run *run, const nf_channel *channel, nf_series_side *side) {
  const nf_frame at = nf_frame_of(&run->request.spec);
  char *kept = NULL;
  for (int call = run->request.series_calls - 1; call >= 0; call--) {
    if (!needs_cpu(run, call))
      continue;
    kept = kept ? kept : nf_buffer_reserve(&side->frames, (call + 1) * at.size);
    memcpy(kept + call * at.size, channel->frame + call * at.size,
           (size_t)(nf_checksums_match(&side->call_reports[call], &run->request) ? at.outputs_end
                                                                                 : at.size));
  }
}

static bool ask(nf_series_run *run, nf_channel *channel, nf_series_side *side, nf_error *error) {
  const nf_trial *trial = run->trial;
  if (nf_is_arithmetic(run->request.spec.op))
    nf_plan_inputs(trial->setup, &run->request.spec, &run->series.pattern,
                   trial->arithmetic.rounding.uses_tf32, &channel->mailbox->inputs);
  else
    channel->mailbox->series = run->series;
  if (!(run->trial->reply = nf_channel_call(channel, &run->request, error)))
    return false;
  side->reply = *run->trial->reply;
  run->reply = &side->reply;
  memcpy(side->call_reports, channel->mailbox->call_reports,
         (size_t)run->request.series_calls * sizeof *side->call_reports);
  return true;
}

static bool went_well(const nf_reply *reply) {
  return reply->ending == NF_ENDED_OK && !*reply->message;
}

bool nf_series_make(nf_series_run *run, nf_trial *trial, const nf_spec *spec,
                    const nf_pattern *pattern, int calls, nf_error *error) {
  const bool is_diff = trial->setup->is_diff;
  if (run->has_filled_channel && trial->setup->judge != NF_JUDGE_ON_BOTH)
    nf_channel_trim(&trial->channel);
  run->has_filled_channel = false;
  run->trial = trial;
  run->call = -1;
  run->is_sampled = trial->setup->judge == NF_JUDGE_ON_BOTH ||
                    is_sampled(run, calls * nf_view_count(&spec->view));
  run->request = (nf_request){.spec = *spec,
                              .timeout = trial->timeout,
                              .target_dtype = spec->dtype,
                              .series_calls = calls,
                              .overlaps = calls > 1 && !run->must_wait,
                              .wants_results = run->is_sampled || is_diff,
                              .secret = nf_random(&(nf_rng){run->request.secret})};
  run->series = nf_series_of(trial->setup, spec, pattern);
  if ((is_diff && !ask(run, &trial->other, &run->other, error)) ||
      ((!is_diff || went_well(run->reply)) && !ask(run, &trial->channel, &run->own, error)))
    return false;
  const nf_ending ending = run->reply->ending;
  run->losses = ending == NF_ENDED_LOST ? run->losses + 1 : 0;
  run->is_explained =
      ending != NF_ENDED_CRASH && ending != NF_ENDED_HANG && ending != NF_ENDED_ERROR;
  run->reruns_calls = run->is_explained ? !went_well(run->reply) : calls > 1;
  if (went_well(run->reply))
    keep_frames(run, &trial->channel, &run->own);
  if (went_well(run->reply) && is_diff)
    keep_frames(run, &trial->other, &run->other);
  return run->losses < MOST_LOSSES ||
         nf_cannot_test(error, "the device's judge keeps failing: %s; --judge cpu does without it",
                        run->reply->message);
}

static void generate(const nf_series_run *run, void *const *inputs) {
  nf_pattern_generate_call(&run->series.pattern, &run->request.spec, run->series.bars_nan,
                           run->call, inputs);
}

// Stands in for the worker: gives the saved results of the call, instead of making it again.
static const nf_reply *replay(nf_trial *trial, nf_channel *channel, const nf_request *request) {
  nf_series_run *run = trial->context;
  nf_series_side *side = channel == &trial->channel ? &run->own : &run->other;
  if (request->has_second_poison)
    return nf_channel_call(channel, request, run->error);
  if (run->reply->ending != NF_ENDED_OK)
    return &side->reply;
  const nf_frame at = nf_frame_of(&request->spec);
  const char *kept = (const char *)side->frames.data + run->call * at.size;
  memcpy(channel->frame, kept, (size_t)at.outputs_end);
  side->reply.input_changed = !nf_checksums_match(&side->call_reports[run->call], &run->request) &&
                              memcmp(channel->frame + at.outputs_end, kept + at.outputs_end,
                                     (size_t)(at.size - at.outputs_end)) != 0;
  return &side->reply;
}

static bool judge_on_cpu(nf_series_run *run, bool calls_again, nf_outcome *outcome,
                         nf_error *error) {
  nf_trial *trial = run->trial;
  generate(run, nf_trial_inputs(trial, &run->request.spec));
  run->has_filled_channel = nf_spec_bytes(&run->request.spec) > SERIES_BYTES;
  trial->call = calls_again ? NULL : replay;
  trial->context = run;
  run->error = error;
  const bool ok = nf_trial_run(trial, &run->request.spec, 1, outcome, error);
  trial->call = NULL;
  return ok;
}

static bool adds_up(const nf_series_run *run, const nf_series_side *side,
                    const nf_outcome *outcome) {
  const nf_call_report *report = &side->call_reports[run->call];
  return nf_checksums_match(report, &run->request) && report->judged == (uint64_t)outcome->judged &&
         memcmp(report->skipped, outcome->skipped_by, sizeof report->skipped) == 0;
}

// NULL if the judges agree. Two runs of a reference round differently, so for arithmetic the CPU's
// verdict simply stands.
static const char *disagreement(const nf_series_run *run, const nf_outcome *outcome) {
  const bool is_diff = run->trial->setup->is_diff;
  if (nf_is_arithmetic(run->request.spec.op))
    return NULL;
  if (outcome->failure_count)
    return device_passes(run, run->call) ? "the device passed a call that the CPU fails" : NULL;
  if (!adds_up(run, &run->own, outcome) || (is_diff && !adds_up(run, &run->other, outcome)))
    return "the device's call report of a call does not add up";
  return !is_diff && run->own.call_reports[run->call].seen & (NF_SAW_FAILURE | NF_SAW_GUARD_WRITE)
             ? "the device failed a call that the CPU passes"
             : NULL;
}

static bool report_disagreement(const nf_series_run *run, const char *what, nf_error *error) {
  const nf_arrays arrays = nf_arrays_new(&run->request.spec);
  generate(run, arrays.values);
  nf_case c = {{nf_input_from_arrays(&run->request.spec, &arrays)}, .repeat = 1};
  char *folder = nf_sprintf("%s/disagreements/%016" PRIx64, run->trial->setup->out, nf_entropy()),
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

// If no call fails alone as the series did, the last gets the failure, marked as concurrent.
static bool rerun_alone(nf_series_run *run, nf_outcome *outcome, nf_error *error) {
  if (!judge_on_cpu(run, true, outcome, error))
    return false;
  run->is_explained |= outcome->failure_count && run->trial->reply->ending != NF_ENDED_OK;
  if (run->is_explained || run->call + 1 < run->request.series_calls || outcome->failure_count)
    return true;
  run->must_wait = run->reply->was_concurrent = true;
  return judge_on_cpu(run, false, outcome, error);
}

// A target need not support overlapping calls, so a failure must also show in a call made alone. If
// it does not, it is marked as concurrent, and later calls do not overlap.
static bool rule_out_overlap(nf_series_run *run, nf_outcome *outcome, nf_error *error) {
  if (!judge_on_cpu(run, true, outcome, error))
    return false;
  if (outcome->failure_count)
    return true;
  run->must_wait = true;
  const bool ok = judge_on_cpu(run, false, outcome, error);
  outcome->was_concurrent = true;
  return ok;
}

bool nf_series_next(nf_series_run *run, nf_outcome *outcome, nf_error *error) {
  const nf_call_report *report = &run->own.call_reports[++run->call];
  if (run->reruns_calls)
    return rerun_alone(run, outcome, error);
  if (run->reply->ending != NF_ENDED_OK)
    return judge_on_cpu(run, false, outcome, error);
  if (!needs_cpu(run, run->call)) {
    nf_outcome_clear(outcome);
    outcome->calls = 1;
    outcome->reply = run->trial->reply = run->reply;
    int64_t skipped[2 * NF_SKIP_RULES] = {0};
    memcpy(skipped + (nf_is_arithmetic(run->request.spec.op) ? NF_SKIP_RULES : 0), report->skipped,
           sizeof report->skipped);
    nf_outcome_count(outcome, (int64_t)report->judged, skipped, NF_ALL_SKIP_RULES,
                     report->seen & NF_SAW_NAN);
    nf_outcome_discount_borrowed(outcome);
  } else if (!judge_on_cpu(run, false, outcome, error)) {
    return false;
  } else if (disagreement(run, outcome)) {
    return report_disagreement(run, disagreement(run, outcome), error);
  }
  outcome->on_device = true;
  outcome->on_both = needs_cpu(run, run->call);
  return !outcome->failure_count || !run->request.overlaps || rule_out_overlap(run, outcome, error);
}

void nf_series_free(nf_series_run *run) {
  free(run->own.frames.data);
  free(run->other.frames.data);
}
