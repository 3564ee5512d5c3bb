// After the calls. A slice is boiled down to the few elements that decide it, and the reference's
// own verdict is taken on those: what passes there passes on the whole slice.
#include "harness/resident/device/site.h"
#include "reference/verdict.h"

// The host has done this already, so that no floats are needed here.
nf_bits nf_nearest(const nf_format *f, double value) {
  nf_bits bits;
  (void)f;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

#define NOTHING_SEEN ((nf_summary){INT64_MIN, -1, -1, -1, -1, -1, -1})

NF_ALWAYS_INLINE int32_t earlier(int32_t a, int32_t b) { return (uint32_t)a < (uint32_t)b ? a : b; }
NF_ALWAYS_INLINE int32_t later(int32_t a, int32_t b) { return a > b ? a : b; }

NF_ALWAYS_INLINE nf_summary merge(nf_summary a, nf_summary b) {
  return (nf_summary){nf_max(a.bar, b.bar),
                      earlier(a.bar < b.bar ? -1 : a.first, b.bar < a.bar ? -1 : b.first),
                      later(a.bar < b.bar ? -1 : a.last, b.bar < a.bar ? -1 : b.last),
                      earlier(a.first_nan, b.first_nan),
                      later(a.last_nan, b.last_nan),
                      later(a.signalling, b.signalling),
                      later(a.returned, b.returned)};
}

NF_ALWAYS_INLINE nf_slice empty_slice(const nf_task *t) {
  return (nf_slice){&t->series.contract, &t->format, t->is_max, t->series.outputs};
}

NF_ALWAYS_INLINE nf_bits compared_bits(const nf_task *t) {
  return t->of_magnitudes ? t->format.sign - 1 : UINT64_MAX;
}

// Element i lies after all that the summary has.
NF_ALWAYS_INLINE void take_element(const nf_format *f, nf_bits x, int64_t rank, int32_t i,
                                   nf_summary *m) {
  if (nf_is_nan(f, x)) {
    m->first_nan = earlier(m->first_nan, i);
    m->last_nan = i;
    m->signalling = nf_is_signalling(f, x) ? i : m->signalling;
  } else if (rank >= m->bar) {
    m->first = rank > m->bar ? i : earlier(m->first, i);
    m->last = i;
    m->bar = rank;
  }
}

// Adds a lane's share of a piece, and returns its checksum. A warp keeps several loads in flight.
NF_ALWAYS_INLINE uint64_t take_in(int size, bool is_plain, const nf_site *s, nf_piece p,
                                  nf_bits returned, nf_summary *m) {
  enum { AHEAD = 4 };
  const nf_slice slice = empty_slice(s->task);
  const nf_order order = nf_order_of(slice.contract, &s->format, slice.is_max);
  const nf_bits mask = compared_bits(s->task);
  const int ahead = is_plain && p.lanes > 1 ? AHEAD : 1;
  uint64_t sum = 0;
  for (int32_t first = p.from + p.lane; first < p.to; first += ahead * p.lanes) {
    nf_bits raw[AHEAD];
#pragma unroll
    for (int32_t k = 0, i = first; k < ahead; k++, i += p.lanes)
      raw[k] = nf_load(size, s->input, p.start + (i < p.to ? i : first) * s->step);
#pragma unroll
    for (int32_t k = 0, i = first; k < ahead; k++, i += p.lanes) {
      if (i >= p.to)
        continue;
      const nf_bits x = raw[k] & mask;
      const int64_t rank = is_plain ? nf_rank(&order, x) : nf_worst_rank(&slice, x);
      sum += nf_checksum_of(size, s, raw[k], p.start + i * s->step);
      m->returned = x == returned ? i : m->returned;
      take_element(&s->format, x, size < 8 && is_plain ? (int32_t)rank : rank, i, m);
    }
  }
  return sum;
}

NF_ALWAYS_INLINE uint64_t take_piece(const nf_site *s, nf_piece p, nf_bits returned,
                                     nf_summary *m) {
  const nf_slice slice = empty_slice(s->task);
  return nf_may_flush(&slice) || slice.contract->by_magnitude
             ? take_in(s->format.size, false, s, p, returned, m)
             : NF_BY_SIZE(take_in, s->format.size, true, s, p, returned, m);
}

NF_ALWAYS_INLINE nf_result result_at(const nf_site *s, int64_t output) {
  const nf_task *t = s->task;
  const int spare = 64 - 8 * t->index_size;
  const uint64_t index =
      t->series.outputs & NF_INDEX_OUTPUT ? nf_load(t->index_size, s->frame + t->index, output) : 0;
  return (nf_result){nf_load(s->format.size, s->frame + t->value, output),
                     t->has_signed_index ? (int64_t)(index << spare) >> spare : (int64_t)index};
}

NF_ALWAYS_INLINE nf_summary *kept_summaries(const nf_site *s) {
  return (nf_summary *)s->room + s->call * s->task->rows * s->task->tiles;
}

NF_STAGE(nf_summarize) {
  const nf_site s = nf_site_of(desk, frames);
  uint64_t sum = 0;
  for (int64_t i = s.thread / NF_WARP_LANES, count = s.task->rows * s.task->tiles; i < count;
       i += s.threads / NF_WARP_LANES) {
    const nf_piece piece = nf_tile_of(&s, i);
    nf_summary m = NOTHING_SEEN;
    sum += take_piece(&s, piece, result_at(&s, piece.row).value, &m);
    for (int bit = 1; bit < NF_WARP_LANES; bit *= 2)
      m = merge(m, (nf_summary){(int64_t)nf_swap_wide((uint64_t)m.bar, bit), nf_swap(m.first, bit),
                                nf_swap(m.last, bit), nf_swap(m.first_nan, bit),
                                nf_swap(m.last_nan, bit), nf_swap(m.signalling, bit),
                                nf_swap(m.returned, bit)});
    if (s.lane == 0)
      kept_summaries(&s)[i] = m;
  }
  nf_add_up(&s, &s.account->read, sum);
}

// Whether an element that was left out might have let the result pass.
static bool may_lack_witness(const nf_task *t, const nf_slice *few, nf_bits value) {
  return few->outputs & NF_VALUE_OUTPUT &&
         (!(few->outputs & NF_INDEX_OUTPUT) || few->contract->nan_bits == NF_NAN_BITS_INPUT) &&
         (t->is_scan || nf_may_flush(few) || few->contract->by_magnitude ||
          nf_is_zero(few->format, value));
}

enum { IS_SKIPPED = NF_SAW_DOUBT << 1 };

// For the output whose members are the first `length` elements at `x`: NF_SAW_* and IS_SKIPPED. The
// first three are always among the few, since some rules are about short slices.
__attribute__((noinline)) static unsigned judge_few(const nf_task *t, const char *x, int32_t length,
                                                    nf_summary m, nf_result got) {
  const int size = t->format.size, base = t->series.contract.index_base;
  const int32_t named =
      got.index >= base && got.index - base < length ? (int32_t)(got.index - base) : -1;
  const int32_t places[] = {m.first,      m.last,     m.first_nan, m.last_nan,
                            m.signalling, m.returned, named};
  nf_bits elements[NF_COUNT(places) + 3];
  nf_slice few = empty_slice(t);
  nf_result among = {got.value, -1};
  few.elements = elements;
  for (int32_t at = 0; at < length; few.length++) {
    nf_store(size, elements, few.length, nf_load(size, x, at * t->step) & compared_bits(t));
    among.index = at == named ? few.length + base : among.index;
    int32_t next = at < 2 ? at + 1 : length;
    for (int k = 0; k < NF_COUNT(places); k++)
      next = places[k] > at && places[k] < next ? places[k] : next;
    at = next;
  }
  nf_expected e = NF_NOTHING_TAKEN;
  nf_reduce_step(&few, &e, 0, few.length);
  e = nf_reduce_finish(&few, e);
  const bool is_covered = e.by != NF_BY_NOTHING && e.by != NF_BY_SIGNALLING,
             has_fixed_index = e.by == NF_BY_ALL_NAN && e.has_index;
  return (!is_covered        ? IS_SKIPPED
          : e.first_nan >= 0 ? NF_SAW_NAN
                             : 0) |
         (!nf_judge(&few, &e, has_fixed_index ? got : among).kind       ? 0
          : few.length < length && may_lack_witness(t, &few, got.value) ? NF_SAW_DOUBT
                                                                        : NF_SAW_FAILURE);
}

// A reduction has one output for a slice, and a scan one for each element.
NF_ALWAYS_INLINE void judge_slice(const nf_site *s, int64_t row, nf_account *own) {
  const nf_task *t = s->task;
  const int64_t each = t->is_scan ? t->length : 1, tiles = t->is_scan ? 0 : t->tiles;
  nf_piece p = nf_whole_slice(t, row);
  nf_summary m = NOTHING_SEEN;
  for (int64_t k = 0; k < tiles; k++)
    m = merge(m, kept_summaries(s)[row * tiles + k]);
  for (int32_t i = 0; i < each; p.from = ++i) {
    const nf_result got = result_at(s, row * each + i);
    p.to = t->is_scan ? i + 1 : p.to;
    own->read += tiles ? 0 : take_piece(s, p, got.value, &m);
    const unsigned seen = judge_few(t, s->input + p.start * s->format.size, p.to, m, got);
    own->judged += !(seen & IS_SKIPPED);
    own->skipped += !!(seen & IS_SKIPPED);
    own->seen |= seen & ~(unsigned)IS_SKIPPED;
  }
}

NF_ALWAYS_INLINE bool guard_holds(const nf_site *s, int64_t from, int64_t to) {
  bool holds = true;
  for (int64_t i = from + s->thread; i < to; i += s->threads)
    holds &= nf_load(1, s->frame, i) == NF_POISON_BYTE;
  return holds;
}

NF_ALWAYS_INLINE uint64_t read_margin(int size, const nf_site *s) {
  uint64_t sum = 0;
  for (int64_t i = s->thread, count = nf_margin_count(s->task); i < count; i += s->threads) {
    const int64_t address = nf_margin_address(size, s->task, i);
    sum += nf_checksum_of(size, s, nf_load(size, s->input, address), address);
  }
  return sum;
}

NF_STAGE(nf_judge_results) {
  const nf_site s = nf_site_of(desk, frames);
  const nf_task *t = s.task;
  nf_account own = {.read = NF_BY_SIZE(read_margin, s.format.size, &s)};
  if (!guard_holds(&s, 0, t->value) || !guard_holds(&s, t->value_end, t->index) ||
      !guard_holds(&s, t->index_end, t->outputs_end))
    own.seen = NF_SAW_FAILURE;
  for (int64_t row = s.thread; row < t->rows; row += s.threads)
    judge_slice(&s, row, &own);
  nf_add_up(&s, &s.account->judged, own.judged);
  nf_add_up(&s, &s.account->skipped, own.skipped);
  nf_add_up(&s, &s.account->read, own.read);
  for (int bit = 1; bit < NF_WARP_LANES; bit *= 2)
    own.seen |= nf_swap_wide(own.seen, bit);
  if (s.lane == 0 && own.seen)
    __nvvm_atom_or_gen_ll((long long *)&s.account->seen, (long long)own.seen);
}
