// After the calls: a summary of each tile of each output's members.
#include "harness/resident/device/summary.h"

// A lane takes so many elements of a run at once.
enum { BATCH = 8 };

typedef struct {
  nf_format format;
  nf_order order;
  nf_bits mask, returned;
} reader;

NF_ALWAYS_INLINE int64_t rank_of(int size, const reader *r, nf_bits raw) {
  const int64_t rank = nf_rank(&r->order, raw & r->mask);
  return size < 8 ? (int32_t)rank : rank;
}

// For a batch with no NaN, whose first is member i. Which number was returned matters only to zeros,
// and those are left in doubt.
NF_ALWAYS_INLINE void take_numbers(int size, const reader *r, const nf_bits raw[BATCH], int32_t i,
                                   nf_summary *m) {
  int64_t bar = rank_of(size, r, raw[0]);
  int32_t first = 0, last = 0;
#pragma unroll
  for (int k = 1; k < BATCH; k++) {
    const int64_t rank = rank_of(size, r, raw[k]);
    first = rank > bar ? k : first;
    last = rank >= bar ? k : last;
    bar = size < 8 ? nf_later((int32_t)bar, (int32_t)rank) : nf_max(bar, rank);
  }
  m->first = bar > m->bar || m->first < 0 ? i + first * NF_WARP_LANES : m->first;
  m->last = bar >= m->bar ? i + last * NF_WARP_LANES : m->last;
  m->bar = nf_max(bar, m->bar);
}

// As nf_take_piece, for a run under a contract that needs no more than nf_rank. Past its end, a
// batch has the poison.
NF_ALWAYS_INLINE uint64_t take_run(int size, const nf_site *s, int64_t start, nf_piece p,
                                   nf_bits returned, nf_summary *m) {
  const nf_task *t = s->task;
  reader r = {nf_sized_format(size, s), .mask = nf_compared_bits(t), returned};
  r.order = nf_order_of(&t->series.contract, &r.format, t->is_max);
  const int64_t stride = NF_WARP_LANES * s->step;
  int64_t address = start + (p.from + p.lane) * s->step;
  uint64_t sum = 0;
#pragma nounroll
  for (int32_t i = p.from + p.lane; i < p.to; i += BATCH * NF_WARP_LANES, address += BATCH * stride) {
    nf_bits raw[BATCH], most = 0;
    const int32_t count = (p.to - i + NF_WARP_LANES - 1) / NF_WARP_LANES;
#pragma unroll
    for (int k = 0; k < BATCH; k++)
      raw[k] = k < count ? nf_load(size, s->input, address + k * stride) : s->poison;
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
      const nf_bits magnitude = nf_magnitude(&r.format, raw[k]);
      sum += nf_checksum_of(size, s, raw[k], address + k * stride);
      most = magnitude > most ? magnitude : most;
    }
    if (count >= BATCH && !nf_is_nan(&r.format, most)) {
      take_numbers(size, &r, raw, i, m);
      continue;
    }
#pragma unroll
    for (int k = 0; k < BATCH; k++)
      if (k < count)
        nf_take(&r.format, raw[k] & r.mask, rank_of(size, &r, raw[k]), returned,
                i + k * NF_WARP_LANES, m);
  }
  return sum;
}

NF_ALWAYS_INLINE void summarize(bool is_plain, nf_desk *desk, char *frames) {
  const nf_site s = nf_site_of(desk, frames);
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
    nf_add_up(&s, &s.account->read, sum);
}

NF_STAGE(nf_summarize_slices) { summarize(true, desk, frames); }
NF_STAGE(nf_summarize_sets) { summarize(false, desk, frames); }
