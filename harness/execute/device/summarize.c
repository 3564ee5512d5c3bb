// The kernels that summarize each tile of each output's input elements, after the target has run.
#include "harness/execute/device/summary.h"

// Each lane loads BATCH elements at a time.
enum { BATCH = 8, WARP_BATCH = BATCH * NF_WARP_LANES };

// Bit k is set where the condition holds for element k of a batch.
#define NF_MASK_OF(mask, condition)                                                                \
  uint32_t mask = 0;                                                                               \
  _Pragma("unroll") for (int k = 0; k < BATCH; k++)(mask) |= (condition) ? 1U << k : 0

NF_ALWAYS_INLINE int32_t first_of(uint32_t mask, int32_t i) {
  return mask ? i + __builtin_ctz(mask) * NF_WARP_LANES : -1;
}
NF_ALWAYS_INLINE int32_t last_of(uint32_t mask, int32_t i) {
  return mask ? i + (31 - __builtin_clz(mask)) * NF_WARP_LANES : -1;
}

// nf_rank for up to 4 bytes. The compiler would keep to 64 bits, which takes twice as long.
NF_ALWAYS_INLINE int32_t narrow_rank(int size, const nf_order *o, uint32_t x) {
  const uint32_t negative = (uint32_t)((int32_t)(x << (32 - 8 * size)) >> 31),
                 key = (x ^ (uint32_t)o->centre ^ (negative & (uint32_t)o->if_negative)) -
                       (uint32_t)o->sign;
  return (int32_t)((key + (negative & (uint32_t)o->tie)) ^ (uint32_t)o->flip);
}

// Records the batch's NaNs, and returns their mask. The batch starts at element i. A match with
// `returned` is not recorded for numbers: it matters only for zeros, which the CPU then judges.
NF_ALWAYS_INLINE uint32_t take_nans(const nf_format *f, const nf_bits x[BATCH], uint32_t members,
                                    nf_bits returned, int32_t i, nf_summary *m) {
  NF_MASK_OF(nans, nf_is_nan(f, x[k]));
  NF_MASK_OF(signalling, !(x[k] & nf_quiet_bit(f)));
  NF_MASK_OF(same, x[k] == returned);
  nans &= members;
  m->first_nan = nf_earlier(m->first_nan, first_of(nans, i));
  m->last_nan = nf_later(m->last_nan, last_of(nans, i));
  m->signalling = nf_later(m->signalling, last_of(signalling & nans, i));
  m->returned = nf_later(m->returned, last_of(same & nans, i));
  return nans;
}

// For elements of up to 4 bytes.
NF_ALWAYS_INLINE void take_batch(int size, const nf_format *f, const nf_order *order,
                                 const nf_bits x[BATCH], uint32_t members, nf_bits returned,
                                 int32_t i, nf_summary *m) {
  int32_t ranks[BATCH], best_rank = INT32_MIN, magnitude = 0;
#pragma unroll
  for (int k = 0; k < BATCH; k++) {
    ranks[k] = narrow_rank(size, order, (uint32_t)x[k]);
    magnitude = nf_later(magnitude, (int32_t)((uint32_t)x[k] & (uint32_t)(f->sign - 1)));
  }
  if (members != (1U << BATCH) - 1 || magnitude > (int32_t)f->top) {
    members &= ~take_nans(f, x, members, returned, i, m);
#pragma unroll
    for (int k = 0; k < BATCH; k++)
      ranks[k] = members >> k & 1 ? ranks[k] : INT32_MIN;
  }
#pragma unroll
  for (int k = 0; k < BATCH; k++)
    best_rank = nf_later(best_rank, ranks[k]);
  NF_MASK_OF(best, ranks[k] == best_rank);
  best &= members;
  if (best && best_rank >= m->best_rank) {
    m->first = best_rank > m->best_rank ? first_of(best, i) : m->first;
    m->last = last_of(best, i);
    m->best_rank = best_rank;
  }
}

// A faster nf_take_piece, for contiguous elements under a contract that needs only nf_rank. The
// last batch is padded with the poison.
NF_ALWAYS_INLINE uint64_t take_run(int size, const nf_thread_state *s, int64_t start, nf_piece p,
                                   nf_bits returned, nf_summary *m) {
  const nf_task *t = s->task;
  const nf_format format = nf_sized_format(size, s);
  const nf_order order = nf_order_of(&t->series.contract, &format, t->is_max);
  const nf_bits mask = nf_compared_bits(t);
  const char *next = s->input + (start + p.from + p.lane) * size;
  uint64_t sum = 0;
#pragma nounroll
  for (int32_t i = p.from + p.lane; i < p.to; i += WARP_BATCH, next += WARP_BATCH * size) {
    const int32_t left = p.to - i;
    nf_bits x[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++)
      x[k] = k * NF_WARP_LANES < left ? nf_load(size, next, k * NF_WARP_LANES) : s->poison;
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
      sum += nf_checksum_of(size, s, x[k] & nf_all_bits(&format), start + i + k * NF_WARP_LANES);
      x[k] &= mask & nf_all_bits(&format);
    }
    const uint32_t count = (uint32_t)nf_earlier((left + NF_WARP_LANES - 1) >> 5, BATCH);
    if (size < 8)
      take_batch(size, &format, &order, x, (1U << count) - 1, returned, i, m);
#pragma unroll
    for (uint32_t k = 0; k < BATCH; k++)
      if (size == 8 && k < count)
        nf_take(&format, x[k], nf_rank(&order, x[k]), returned, i + (int32_t)k * NF_WARP_LANES, m);
  }
  return sum;
}

NF_ALWAYS_INLINE void summarize(bool is_plain, nf_workspace *workspace, char *frames) {
  const nf_thread_state s = nf_thread_state_of(workspace, frames);
  const nf_task *t = s.task;
  const nf_tiling tiling = t->of_members;
  const int64_t sets = t->kind == NF_PREFIXES ? t->rows : t->outputs;
  uint64_t sum = 0;
  for (int64_t i = s.thread / NF_WARP_LANES; i < sets * tiling.tiles;
       i += s.threads / NF_WARP_LANES) {
    const int64_t number = nf_quotient(i, tiling.tiles), tile = i - number * tiling.tiles;
    const nf_bits returned = nf_load(s.format.size, s.frame + t->value, number);
    nf_summary m = NF_NOTHING_SEEN;
    if (is_plain) {
      sum += NF_BY_SIZE(take_run, s.format.size, &s, nf_start_of(&t->x, number),
                        nf_tile_of(&s, tiling, tile, t->length), returned, &m);
    } else {
      const nf_set set = nf_set_of(&s, number);
      sum += NF_BY_SIZE(nf_take_piece, s.format.size, &s, &set,
                        nf_tile_of(&s, tiling, tile, set.length), returned, &m);
    }
    m = nf_merge_lanes(m);
    if (s.lane == 0)
      nf_kept_summaries(&s, number)[tile] = m;
  }
  if (t->sums_in_tiles)
    nf_warp_add(&s, &s.call_report->read, sum);
}

NF_STAGE(nf_summarize_slices) { summarize(true, workspace, frames); }
NF_STAGE(nf_summarize_sets) { summarize(false, workspace, frames); }

// Runs instead of the two above for sorts and softmaxes, whose totals must start at zero.
NF_STAGE(nf_clear_scratch) {
  const nf_thread_state s = nf_thread_state_of(workspace, frames);
  const int64_t words = nf_row_scratch(s.task) / 8;
  for (int64_t i = s.thread; i < words; i += s.threads)
    nf_store(8, s.scratch, s.call * words + i, 0);
}
