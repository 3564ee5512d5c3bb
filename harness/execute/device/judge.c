// Judges each output by running the reference on the few input elements that its summary names
// (summary.h). A result that is right for those is right for all of the output's elements.
#include "harness/execute/device/call_report.h"
#include "harness/execute/device/summary.h"

// Whether an element that the summary leaves out might make a failing result pass.
static bool may_lack_element(const nf_task *t, const nf_slice *few, nf_bits value) {
  return few->outputs & NF_VALUE_OUTPUT &&
         (!(few->outputs & NF_INDEX_OUTPUT) || few->contract->nan_bits == NF_NAN_BITS_INPUT) &&
         (t->kind == NF_PREFIXES || nf_may_flush(few) || few->contract->by_magnitude ||
          nf_is_zero(few->format, value));
}

// Which of the set's elements a returned index refers to, or -1.
NF_ALWAYS_INLINE int32_t named_by(const nf_task *t, const nf_set *set, int64_t index) {
  const int base = t->series.contract.index_base;
  if (index < base)
    return -1;
  const int64_t i = t->rules.counts_in_row
                        ? nf_member_number(index - base - set->start, set->width, set->pitch)
                        : index - base;
  return i >= 0 && i < set->length ? (int32_t)i : -1;
}

enum { IS_SKIPPED = NF_SAW_GUARD_WRITE << 1, IS_OPEN = IS_SKIPPED << 1, SKIP_RULE = IS_OPEN << 1 };

NF_ALWAYS_INLINE nf_bits member_of_suite_slice(const nf_task *t, const nf_planted_values *d,
                                               int64_t i) {
  const nf_bits x = nf_either(i == d->planted_at, d->planted,
                              nf_either(i == d->partner_at, d->partner, d->background));
  return t->series.bars_nan ? nf_without_nan(&t->format, x) : x;
}

// Returns NF_SAW_*, IS_OPEN, and IS_SKIPPED with its rule times SKIP_RULE. The first three elements
// are always included, for the rules about short slices. A suite slice's are computed; the checksum
// covers what memory holds.
NF_ALWAYS_INLINE unsigned judge_few(const nf_task *t, nf_set set,
                                    const nf_planted_values *suite_slice, nf_summary m,
                                    nf_result got) {
  const int size = t->format.size;
  const int32_t named = named_by(t, &set, got.index);
  const int32_t places[] = {m.first,      m.last,     m.first_nan, m.last_nan,
                            m.signalling, m.returned, named};
  nf_bits elements[NF_COUNT(places) + 3];
  nf_slice few = nf_slice_for(t, &set);
  nf_result among = {got.value, -1};
  few.elements = elements;
  for (int32_t at = 0; at < set.length; few.length++) {
    const nf_bits x =
        suite_slice ? member_of_suite_slice(t, suite_slice, at) : nf_member(size, &set, at);
    nf_store(size, elements, few.length, x & nf_compared_bits(t));
    among.index = at == named ? few.length + few.contract->index_base : among.index;
    int32_t next = at < 2 ? at + 1 : set.length;
    for (int k = 0; k < NF_COUNT(places); k++)
      next = places[k] > at && places[k] < next ? places[k] : next;
    at = next;
  }
  nf_expected e = NF_NOTHING_TAKEN;
  nf_reduce_step(&few, &e, 0, few.length);
  e = nf_reduce_finish(&few, e);
  const bool is_covered = nf_is_covered(&e),
             has_fixed_index = (e.by == NF_BY_ALL_NAN || e.by == NF_BY_EMPTY) && e.has_index;
  const bool fails = nf_judge(&few, &e, has_fixed_index ? got : among).kind,
             is_unsure =
                 fails ? !is_covered ||
                             (few.length < set.length && may_lack_element(t, &few, got.value))
                       : e.by != NF_BY_SILENCE && nf_may_be_poison(nf_open_outputs(&few, &e), got);
  return (!is_covered        ? IS_SKIPPED + nf_skip_rule_of(&e) * SKIP_RULE
          : e.first_nan >= 0 ? NF_SAW_NAN
                             : 0) |
         (e.by == NF_BY_SILENCE ? IS_OPEN : 0) |
         (is_unsure ? NF_SAW_UNDECIDED
          : fails   ? NF_SAW_FAILURE
                    : 0);
}

// For the digest, all NaNs that pass count as the same value.
NF_ALWAYS_INLINE void judge_output(const nf_thread_state *s, int64_t output, const nf_set *set,
                                   const nf_planted_values *suite_slice, nf_summary m,
                                   nf_result got, nf_call_report *own) {
  const unsigned seen = judge_few(s->task, *set, suite_slice, m, got);
  own->judged += !(seen & IS_SKIPPED);
  nf_count_skipped(own, (nf_skip_rule)(seen / SKIP_RULE), !!(seen & IS_SKIPPED));
  own->seen |= seen % IS_SKIPPED;
  if (!(seen & (IS_OPEN | NF_SAW_FAILURE | NF_SAW_UNDECIDED)))
    return;
  if (!(seen & (NF_SAW_FAILURE | NF_SAW_UNDECIDED)) && nf_is_nan(&s->format, got.value))
    got.value = nf_nan(&s->format);
  own->digest += nf_digest_of(s->task, output, got);
}

// With at most two planted values, the background's first and last are within three of the ends.
NF_ALWAYS_INLINE nf_summary summarize_suite_slice(const nf_thread_state *s,
                                                  const nf_planted_values *d, const nf_set *set,
                                                  nf_bits returned) {
  enum { AT_END = 3 };
  const nf_task *t = s->task;
  nf_summary m = NF_NOTHING_SEEN;
  const nf_slice slice = nf_slice_for(t, set);
#pragma nounroll
  for (int k = 0; k < 2 * AT_END + 1 + (d->partner_at >= 0); k++) {
    const int64_t i = k < AT_END       ? k
                      : k < 2 * AT_END ? set->length - 2 * AT_END + k
                                       : (int64_t)nf_either(k == 2 * AT_END, (nf_bits)d->planted_at,
                                                            (nf_bits)d->partner_at);
    const nf_bits x = member_of_suite_slice(t, d, i) & nf_compared_bits(t);
    nf_summary one = NF_NOTHING_SEEN;
    nf_take(&s->format, x, nf_worst_rank(&slice, x), returned, (int32_t)i, &one);
    m = nf_merge(m, one);
  }
  return m;
}

// The two operands of elementwise output i, which are copied to `operands`.
NF_ALWAYS_INLINE nf_set pair_of(const nf_thread_state *s, int64_t i, nf_bits got,
                                nf_bits operands[2]) {
  const nf_task *t = s->task;
  const int size = s->format.size;
  nf_set set = {(const char *)operands, 1, 2, .is_max = t->is_max};
  nf_store(size, operands, 0, nf_load(size, s->input, t->x.origin + i * s->step));
  nf_store(size, operands, 1,
           t->extra_count ? nf_load(size, s->frame + t->extras[0].at, i) : t->rules.partner);
  if (t->rules.has_ceiling) {
    nf_slice pair = nf_slice_for(t, &set);
    pair.elements = operands;
    pair.length = 2;
    nf_store(size, operands, 0, nf_before_ceiling(&pair, &got));
    nf_store(size, operands, 1, t->rules.ceiling);
    set.is_max = false;
  }
  return set;
}

NF_STAGE(nf_judge_sets) {
  const nf_thread_state s = nf_thread_state_of(workspace, frames);
  const nf_task *t = s.task;
  const int32_t tiles = (int32_t)t->of_members.tiles;
  const int lanes = tiles > NF_FEW_TILES ? NF_WARP_LANES : 1, shift = lanes > 1 ? 5 : 0;
  nf_call_report own = {.read = nf_read_inputs(&s, true)};
  for (int64_t output = s.thread >> shift; output < t->outputs; output += s.threads >> shift) {
    const nf_result got = nf_result_at(&s, output);
    nf_bits operands[2];
    const nf_set set =
        t->kind == NF_PAIRS ? pair_of(&s, output, got.value, operands) : nf_set_of(&s, output);
    nf_summary m = NF_NOTHING_SEEN;
    if (tiles)
      m = nf_merge_kept(nf_kept_summaries(&s, output), (nf_piece){0, tiles, s.lane % lanes, lanes});
    else if (set.length > 3)
      nf_take_piece(s.format.size, &s, &set, (nf_piece){0, set.length, 0, 1}, got.value, &m);
    if (s.lane % lanes == 0)
      judge_output(&s, output, &set, NULL, m, got, &own);
  }
  nf_finish_report(&s, own);
}

NF_STAGE(nf_judge_suite_slices) {
  const nf_thread_state s = nf_thread_state_of(workspace, frames);
  const nf_task *t = s.task;
  const nf_slice_type slice_type = {&t->format, t->is_max, t->length};
  nf_call_report own = {.read = nf_read_inputs(&s, true)};
  for (int64_t row = s.thread; row < t->rows; row += s.threads) {
    const nf_result got = nf_result_at(&s, row);
    const nf_set set = {.length = (int32_t)t->length, .is_max = t->is_max};
    const nf_planted_values planted =
        nf_suite_slice_values(&t->series.pattern.suite_slices, &slice_type, s.call * t->rows + row);
    judge_output(&s, row, &set, &planted, summarize_suite_slice(&s, &planted, &set, got.value), got,
                 &own);
  }
  nf_finish_report(&s, own);
}

// An inclusive scan of the summaries across the warp. Returns the summary of the whole warp.
NF_ALWAYS_INLINE nf_summary scan_lanes(const nf_thread_state *s, nf_summary *m) {
  nf_summary all = *m;
#pragma nounroll
  for (int bit = 1; bit < NF_WARP_LANES; bit *= 2) {
    const nf_summary other = nf_shuffle_summary(all, bit);
    *m = s->lane & bit ? nf_merge(*m, other) : *m;
    all = nf_merge(all, other);
  }
  return all;
}

NF_STAGE(nf_judge_prefixes) {
  const nf_thread_state s = nf_thread_state_of(workspace, frames);
  const nf_task *t = s.task;
  const int64_t tiles = nf_max(t->of_members.tiles, 1);
  const int shift = t->of_members.tiles ? 5 : 0;
  nf_call_report own = {.read = nf_read_inputs(&s, true)};
  for (int64_t k = s.thread >> shift; k < t->rows * tiles; k += s.threads >> shift) {
    const int64_t row = nf_quotient(k, tiles), tile = k - row * tiles,
                  first = nf_start_of(&t->results, row);
    const nf_piece p = shift ? nf_tile_of(&s, t->of_members, tile, t->length)
                             : (nf_piece){0, (int32_t)t->length, 0, 1};
    nf_set set = nf_run_of(&s, row, 0, 0);
    nf_summary before = NF_NOTHING_SEEN;
    if (tile)
      before = nf_merge_kept(nf_kept_summaries(&s, row),
                             (nf_piece){0, (int32_t)tile, s.lane, NF_WARP_LANES});
    for (int32_t i = p.from + p.lane; i - p.lane < p.to; i += p.lanes) {
      const int64_t output = first + i * t->results.step;
      const nf_result got = i < p.to ? nf_result_at(&s, output) : (nf_result){0};
      nf_summary m = i < p.to ? nf_summary_of_one(&s, &set, got.value, i) : NF_NOTHING_SEEN;
      const nf_summary all = shift ? scan_lanes(&s, &m) : m;
      set.length = i + 1;
      if (i < p.to)
        judge_output(&s, output, &set, NULL, nf_merge(before, m), got, &own);
      before = nf_merge(before, all);
    }
  }
  nf_finish_report(&s, own);
}
