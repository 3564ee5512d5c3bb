#include "harness/execute/judge.h"

#include "harness/base/text.h"
#include "reference/values.h"

#include <stdio.h>

void nf_outcome_clear(nf_outcome *outcome) {
  memset(outcome, 0, offsetof(nf_outcome, failures));
  outcome->notices.count = 0;
  outcome->message[0] = '\0';
}

void nf_outcome_count(nf_outcome *outcome, int64_t judged, const int64_t *skipped, int rules,
                      bool judged_nan) {
  outcome->judged += judged;
  outcome->judged_nan |= judged_nan;
  for (int rule = 0; rule < rules; rule++) {
    outcome->skipped += skipped[rule];
    outcome->skipped_by[rule] += skipped[rule];
    outcome->skip_reason = skipped[rule] ? nf_skip_reasons[rule] : outcome->skip_reason;
  }
}

void nf_outcome_discount_borrowed(nf_outcome *outcome) {
  if (!outcome->reply || !outcome->reply->is_borrowed || outcome->failure_count)
    return;
  outcome->skipped += outcome->judged;
  outcome->judged = 0;
  outcome->skip_reason = "PyTorch's own ops computed them, and no kernel of the solution's";
}

const nf_failure *nf_outcome_like(const nf_outcome *outcome, const nf_failure *failure) {
  const nf_failure *found = NULL;
  for (const nf_failure *f = outcome->failures; f < outcome->failures + outcome->failure_count; f++)
    if (nf_same_verdict(f->verdict, failure->verdict) &&
        !(nf_is_notice(f->verdict.kind) && nf_causes_differ(f->cause, failure->cause)) &&
        (!found || (f->slice == failure->slice &&
                    (found->slice != f->slice || f->output == failure->output))))
      found = f;
  return found;
}

const nf_failure *nf_outcome_find(const nf_outcome *outcome, nf_verdict verdict) {
  for (int i = 0; i < outcome->failure_count; i++)
    if (nf_same_verdict(outcome->failures[i].verdict, verdict))
      return &outcome->failures[i];
  return NULL;
}

bool nf_same_form(const nf_failure *a, const nf_failure *b) {
  return nf_same_verdict(a->verdict, b->verdict) && a->classes == b->classes &&
         a->sign == b->sign && a->place == b->place && a->cause == b->cause;
}

static void classify(const nf_slice *s, int64_t length, nf_failure *f) {
  enum { FIRST, LAST, IN_FIRST_WARP, LATER };
  enum { NO_NUMBER, ZERO, WINNING, LOSING };
  const int64_t at = f->winner;
  const nf_format *format = &nf_formats[f->value_type];
  const nf_bits x = f->expected.value;
  f->classes = nf_classes(s->format, s->elements, s->length);
  f->place = at == 0 ? FIRST : at == length - 1 ? LAST : at < 32 ? IN_FIRST_WARP : LATER;
  f->sign = f->expected.by != NF_BY_EXTREME || nf_is_nan(format, x) ? NO_NUMBER
            : nf_is_zero(format, x)                                 ? ZERO
            : nf_is_negative(format, x) == s->is_max                ? LOSING
                                                                    : WINNING;
}

void nf_outcome_add(nf_outcome *outcome, const nf_failure *failure) {
  bool is_new_verdict = true;
  for (int i = 0; i < outcome->failure_count; i++) {
    if (nf_same_verdict(outcome->failures[i].verdict, failure->verdict)) {
      if (nf_same_form(&outcome->failures[i], failure))
        return;
      is_new_verdict = false;
    }
  }
  // Half of the array is kept for new verdicts, so that none is crowded out.
  if (outcome->failure_count < NF_COUNT(outcome->failures) / (is_new_verdict ? 1 : 2))
    outcome->failures[outcome->failure_count++] = *failure;
}

void nf_outcome_add_whole(nf_outcome *outcome, nf_kind kind) {
  const bool has_cause = nf_kind_has_cause(kind);
  nf_outcome_add(outcome, &(nf_failure){.verdict = {kind},
                                        .slice = -1,
                                        .cause = has_cause ? nf_cause_of(outcome->message) : 0});
}

void nf_outcome_add_notices(nf_outcome *outcome, const nf_notices *notices) {
  for (int i = 0; i < notices->count; i++) {
    const nf_kind kind = notices->items[i].kind;
    outcome->notices.items[i] = notices->items[i];
    nf_outcome_add(outcome, &(nf_failure){{kind, kind == NF_READ_OUTSIDE},
                                          .slice = -1,
                                          .cause = nf_cause_of(notices->items[i].text)});
  }
  outcome->notices.count = notices->count;
}

int nf_outcome_notice(const nf_outcome *outcome, const nf_failure *failure) {
  int i = nf_is_notice(failure->verdict.kind) ? outcome->notices.count - 1 : -1;
  while (i >= 0 && nf_cause_of(outcome->notices.items[i].text) != failure->cause)
    i--;
  return i;
}

void nf_outcome_message(const nf_outcome *outcome, const nf_failure *failure,
                        char message[NF_MESSAGE_BYTES]) {
  const int notice = nf_outcome_notice(outcome, failure);
  nf_copy_text(message, NF_MESSAGE_BYTES,
               notice < 0 ? outcome->message : outcome->notices.items[notice].text);
}

static bool is_poison(const char *bytes, int64_t count) {
  return (unsigned char)bytes[0] == NF_POISON_BYTE &&
         memcmp(bytes, bytes + 1, (size_t)count - 1) == 0;
}

static bool guards_hold(const char *frame, const nf_frame *at, int size) {
  int64_t values_end = at->value + at->values * size, indices_end = at->index + at->indices * 8;
  return is_poison(frame, at->value) && is_poison(frame + values_end, at->index - values_end) &&
         is_poison(frame + indices_end, at->outputs_end - indices_end);
}

bool nf_guards_hold(const nf_arguments *a, const char *frame, int64_t end) {
  int64_t at = 0;
  for (const nf_tensor *t = a->tensors; t < a->tensors + a->tensor_count; t++) {
    if (!t->is_output)
      continue;
    if (!is_poison(frame + at, t->start - at))
      return false;
    at = t->start + t->bytes;
  }
  return is_poison(frame + at, end - at);
}

uint64_t nf_outputs_digest(const nf_arguments *a, const char *frame) {
  uint64_t digest = 0;
  for (const nf_tensor *t = a->tensors; t < a->tensors + a->tensor_count; t++)
    for (int64_t i = 0; t->is_output && i < t->bytes; i++)
      digest = digest * 1000003 + (uint8_t)frame[t->start + i];
  return digest;
}

void nf_widen_indices(nf_index_type type, const nf_spec *spec, char *frame) {
  const int size = nf_index_bits(type) / 8, spare = 64 - 8 * size;
  if (!spare)
    return;
  const nf_frame at = nf_frame_of(spec);
  const int64_t count = at.indices, length = nf_view_length(&spec->view);
  char *indices = frame + at.index;
  if (!count)
    return;
  if (!is_poison(indices + count * size, count * (8 - size))) // report it as a write to the guard
    indices[count * 8] = 0;
  for (int64_t i = count - 1; i >= 0; i--) {
    const uint64_t bits = nf_load(size, indices, i);
    int64_t index = type.is_unsigned ? (int64_t)bits : (int64_t)(bits << spare) >> spare;
    if (is_poison(indices + i * size, size) && (index < 0 || index > length))
      memset(&index, NF_POISON_BYTE, sizeof index);
    memcpy(indices + i * 8, &index, sizeof index);
  }
}

// The chance that a wider result is the poison is too small to be worth another call.
static bool still_holds_poison(nf_judging *j, int64_t start, int size, int64_t output) {
  const nf_view outputs = nf_output_view(&j->spec);
  j->outcome->doubts_poison |= size <= 2;
  return !j->again || (uint8_t)j->again[start + nf_view_address(&outputs, output) * size] ==
                          NF_SECOND_POISON_BYTE;
}

// For a result that is wrong, or that the contract leaves open.
static bool is_unwritten(nf_work *w, const nf_slice *s, int64_t output, nf_result got) {
  nf_judging *j = w->context;
  const int size = nf_formats[w->value_type].size;
  if (w->outputs & NF_INDEX_OUTPUT && is_poison((const char *)&got.index, 8))
    return true;
  if (!(w->outputs & NF_VALUE_OUTPUT) || !is_poison((const char *)&got.value, size))
    return false;
  for (int64_t i = 0; size > 2 && i < s->length; i++)
    if (nf_element(s, i) == got.value)
      return false;
  return still_holds_poison(j, nf_frame_of(&j->spec).value, size, output);
}

static void take_failure(nf_work *w, nf_failure *f, const nf_slice *source) {
  const nf_kind kind = f->verdict.kind;
  f->outputs = w->outputs;
  f->value_type = w->value_type;
  if (kind != NF_DIFFERS && kind != NF_UNSTABLE && is_unwritten(w, source, f->output, f->got))
    f->verdict = (nf_verdict){NF_UNWRITTEN_OUTPUT, kind == NF_UNWRITTEN_OUTPUT};
  else if (kind == NF_UNWRITTEN_OUTPUT)
    return;
  classify(source, w->length, f);
  nf_outcome_add(((nf_judging *)w->context)->outcome, f);
}

static void *reserve_scratch(nf_work *w, int64_t bytes) {
  return nf_buffer_reserve(&((nf_judging *)w->context)->scratch, nf_max(bytes, 1));
}

// The results in slice order. They are gathered into `room` if their order in memory differs.
static nf_results results_of(const nf_judging *j, const char *frame, const nf_view *view,
                             nf_buffer *room) {
  const nf_frame at = nf_frame_of(&j->spec);
  const int sizes[] = {nf_formats[j->value_type].size, 8};
  const void *parts[] = {frame + at.value, frame + at.index};
  for (int i = 0; i < 2 && !nf_view_reduces_last(view) && at.values; i++) {
    if (j->outputs >> i & 1) {
      nf_view_gather(view, sizes[i], parts[i], nf_buffer_reserve(&room[i], at.values * sizes[i]));
      parts[i] = room[i].data;
    }
  }
  return (nf_results){parts[0], parts[1]};
}

nf_work nf_work_of(nf_judging *j, const nf_contract *contract) {
  const nf_view outputs = nf_output_view(&j->spec);
  nf_work w = {contract,
               &j->spec,
               nf_spec_format(&j->spec),
               j->value_type,
               j->outputs,
               nf_view_slices(&j->spec.view),
               nf_view_length(&j->spec.view),
               nf_view_length(&outputs),
               .versus = j->versus,
               .fail = take_failure,
               .scratch = reserve_scratch,
               .context = j};
  memcpy(w.inputs, j->inputs, sizeof w.inputs);
  if (j->frame)
    w.got = results_of(j, j->frame, &outputs, j->gathered);
  if (j->other)
    w.other = results_of(j, j->other, &outputs, j->gathered + 2);
  return w;
}

void nf_judge_frame(nf_judging *j, const nf_contract *contract, nf_outcome *outcome) {
  const nf_frame at = nf_frame_of(&j->spec);
  const int size = nf_formats[j->value_type].size;
  if (!guards_hold(j->frame, &at, size) ||
      (j->versus == NF_PAIRED && !guards_hold(j->other, &at, size)))
    nf_outcome_add_whole(outcome, NF_WRITE_OUTSIDE);
  nf_work w = nf_work_of(j, contract);
  j->outcome = outcome;
  nf_family_of(j->spec.op)->judge(&w);
  nf_outcome_count(outcome, w.judged, w.skipped, NF_SKIP_RULES, w.judged_nan);
}

void nf_judging_free(nf_judging *j) {
  free(j->scratch.data);
  for (int i = 0; i < NF_COUNT(j->gathered); i++)
    free(j->gathered[i].data);
}

void nf_judge_growth(nf_growth *growth, const int64_t memory[NF_MEMORY_KINDS], bool is_interpreted,
                     nf_outcome *outcome) {
  static const char *const names[] = {"the heap", "the process", "the device's memory"};
  const int64_t bookkeeping[] = {is_interpreted ? 512 : 16, 2048, 256}; // bytes for each call
  growth->count++;
  for (int k = 0; k < NF_MEMORY_KINDS; k++) {
    const int64_t each = (memory[k] - growth->last[k]) / growth->span;
    growth->least[k] = growth->count <= 2 ? each : nf_min(growth->least[k], each);
    growth->most[k] = growth->count <= 2 ? each : nf_max(growth->most[k], each);
    growth->last[k] = memory[k];
    // A GPU's memory use includes that of other programs. Those allocate in bursts, whereas a leak
    // grows evenly, to within one 2 MiB block.
    const bool is_even =
        k != NF_ON_DEVICE || growth->most[k] <= growth->least[k] + (2 << 20) / growth->span + 1;
    if (is_even && growth->count == NF_LEAK_SPANS && growth->least[k] >= bookkeeping[k] &&
        !outcome->failure_count) {
      snprintf(outcome->message, sizeof outcome->message, "%s grows by %lld bytes a call", names[k],
               (long long)growth->least[k]);
      nf_outcome_add(outcome, &(nf_failure){.verdict = {NF_LEAK, true}, .slice = -1});
    }
  }
}
