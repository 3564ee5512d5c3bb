#include "harness/trial/judge.h"

#include <stdio.h>

#include "harness/case/values.h"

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

static void classify(const nf_slice *s, nf_failure *f) {
  enum { FIRST, LAST, IN_FIRST_WARP, LATER };
  enum { NO_NUMBER, ZERO, WINNING, LOSING };
  const int64_t at = nf_winner(f);
  const nf_bits x = f->expected.by == NF_BY_EXTREME ? f->expected.value : nf_nan(s->format);
  f->classes = nf_classes(s->format, s->elements, s->length);
  f->place = at == 0 ? FIRST : at == s->length - 1 ? LAST : at < 32 ? IN_FIRST_WARP : LATER;
  f->sign = nf_is_nan(s->format, x)                               ? NO_NUMBER
            : nf_is_zero(s->format, x)                            ? ZERO
            : nf_is_negative(s->format, x) == nf_op_is_max(s->op) ? LOSING
                                                                  : WINNING;
}

static void add(nf_outcome *outcome, const nf_failure *failure) {
  bool is_new_verdict = true;
  for (int i = 0; i < outcome->failure_count; i++) {
    if (nf_same_verdict(outcome->failures[i].verdict, failure->verdict)) {
      if (nf_same_form(&outcome->failures[i], failure))
        return;
      is_new_verdict = false;
    }
  }
  // Half of the room is kept for new verdicts, so that none is crowded out.
  if (outcome->failure_count < NF_COUNT(outcome->failures) / (is_new_verdict ? 1 : 2))
    outcome->failures[outcome->failure_count++] = *failure;
}

void nf_outcome_add_whole(nf_outcome *outcome, nf_kind kind) {
  const bool has_cause = kind == NF_CRASH || kind == NF_CALL_ERROR;
  add(outcome, &(nf_failure){.verdict = {kind},
                             .slice = -1,
                             .cause = has_cause ? nf_cause_of(outcome->message) : 0});
}

static bool is_poison(const char *bytes, int64_t count) {
  return (unsigned char)bytes[0] == NF_POISON_BYTE &&
         memcmp(bytes, bytes + 1, (size_t)count - 1) == 0;
}

static bool guards_hold(const char *frame, const nf_frame *at, int size, int64_t slices) {
  int64_t values_end = at->value + slices * size, indices_end = at->index + slices * 8;
  return is_poison(frame, at->value) && is_poison(frame + values_end, at->index - values_end) &&
         is_poison(frame + indices_end, at->input_pad - indices_end);
}

void nf_widen_indices(nf_index_type type, const nf_spec *spec, char *frame) {
  const int size = nf_index_bits(type) / 8, spare = 64 - 8 * size;
  const int64_t count = nf_view_slices(&spec->view);
  char *indices = frame + nf_frame_of(spec).index;
  if (!spare || !count)
    return;
  if (!is_poison(indices + count * size, count * (8 - size))) // the guard takes the blame
    indices[count * 8] = 0;
  for (int64_t i = count - 1; i >= 0; i--) {
    const uint64_t bits = nf_load(size, indices, i);
    int64_t index = type.is_unsigned ? (int64_t)bits : (int64_t)(bits << spare) >> spare;
    if (is_poison(indices + i * size, size) && (index < 0 || index > nf_view_length(&spec->view)))
      memset(&index, NF_POISON_BYTE, sizeof index);
    memcpy(indices + i * 8, &index, sizeof index);
  }
}

nf_result nf_result_at(const char *frame, const nf_frame *at, int size, int64_t slice) {
  return (nf_result){nf_load(size, frame + at->value, slice),
                     (int64_t)nf_load(8, frame + at->index, slice)};
}

// For a result that is already known to be wrong.
static bool is_unwritten(const nf_slice *s, nf_result got) {
  if (nf_op_has_index(s->op) && is_poison((const char *)&got.index, 8))
    return true;
  if (!nf_op_has_value(s->op) || !is_poison((const char *)&got.value, s->format->size))
    return false;
  for (int64_t i = 0; i < s->length; i++) // one in 256 of the 8-bit values is the poison
    if (nf_element(s, i) == got.value)
      return false;
  return true;
}

static void count_slice(nf_outcome *outcome, const nf_expected *e) {
  if (e->by == NF_BY_NOTHING || e->by == NF_BY_SIGNALLING) {
    outcome->skipped++;
    outcome->skip_reason = "input that the contract does not cover";
  } else {
    outcome->judged++;
    outcome->judged_nan |= e->first_nan >= 0;
  }
}

void nf_judge_frame(const nf_contract *contract, const nf_spec *spec, const void *slices,
                    const char *frame, const char *earlier, nf_outcome *outcome) {
  const nf_frame at = nf_frame_of(spec);
  const int64_t count = nf_view_slices(&spec->view);
  nf_slice s = {contract, nf_spec_format(spec), spec->op, slices, nf_view_length(&spec->view)};
  const int size = s.format->size;
  if (!guards_hold(frame, &at, size, count))
    nf_outcome_add_whole(outcome, NF_WRITE_OUTSIDE);
  for (int64_t i = 0; i < count; i++) {
    s.elements = (const char *)slices + i * s.length * size;
    nf_failure f = {
        .slice = i, .expected = nf_reduce(&s), .got = nf_result_at(frame, &at, size, i)};
    count_slice(outcome, &f.expected);
    f.verdict = nf_judge(&s, &f.expected, f.got);
    if (f.verdict.kind != NF_PASS && is_unwritten(&s, f.got))
      f.verdict = (nf_verdict){NF_UNWRITTEN_OUTPUT};
    if (f.verdict.kind == NF_PASS && earlier) {
      f.earlier = nf_result_at(earlier, &at, size, i);
      if (nf_is_unstable(&s, &f.expected, f.earlier, f.got))
        f.verdict = (nf_verdict){NF_UNSTABLE, true};
    }
    if (f.verdict.kind != NF_PASS) {
      classify(&s, &f);
      add(outcome, &f);
    }
  }
}

void nf_judge_pair(const nf_contract *contract, const nf_spec *spec, const void *slices,
                   const char *first, const char *second, nf_outcome *outcome) {
  const nf_frame at = nf_frame_of(spec);
  const int64_t count = nf_view_slices(&spec->view);
  nf_slice s = {contract, nf_spec_format(spec), spec->op, slices, nf_view_length(&spec->view)};
  const int size = s.format->size;
  if (!guards_hold(first, &at, size, count) || !guards_hold(second, &at, size, count))
    nf_outcome_add_whole(outcome, NF_WRITE_OUTSIDE);
  for (int64_t i = 0; i < count; i++) {
    s.elements = (const char *)slices + i * s.length * size;
    nf_failure f = {.slice = i,
                    .expected = nf_reduce(&s),
                    .earlier = nf_result_at(first, &at, size, i),
                    .got = nf_result_at(second, &at, size, i)};
    count_slice(outcome, &f.expected);
    if (!nf_differs(&s, &f.expected, f.earlier, f.got))
      continue;
    f.sides[0] = nf_judge(&s, &f.expected, f.earlier);
    f.sides[1] = nf_judge(&s, &f.expected, f.got);
    f.verdict = (nf_verdict){NF_DIFFERS, true};
    for (int side = 0; side < 2; side++)
      f.verdict.hazard &= f.sides[side].kind == NF_PASS || f.sides[side].hazard;
    classify(&s, &f);
    add(outcome, &f);
  }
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
    // A GPU's figure includes other programs. They allocate in bursts, and a leak is even, to
    // within a block.
    const bool is_even =
        k != NF_ON_DEVICE || growth->most[k] <= growth->least[k] + (2 << 20) / growth->span + 1;
    if (is_even && growth->count == NF_LEAK_SPANS && growth->least[k] >= bookkeeping[k] &&
        !outcome->failure_count) {
      snprintf(outcome->message, sizeof outcome->message, "%s grows by %lld bytes a call", names[k],
               (long long)growth->least[k]);
      add(outcome, &(nf_failure){.verdict = {NF_LEAK, true}, .slice = -1});
    }
  }
}
