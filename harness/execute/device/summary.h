// An output's members are boiled down to the few that decide it, in any number of parts.
#ifndef NF_SUMMARY_H
#define NF_SUMMARY_H

#include "harness/execute/device/checksum.h"
#include "harness/execute/device/members.h"

#define NF_NOTHING_SEEN ((nf_summary){INT64_MIN, -1, -1, -1, -1, -1, -1})

NF_ALWAYS_INLINE int32_t nf_earlier(int32_t a, int32_t b) {
  return (uint32_t)a < (uint32_t)b ? a : b;
}
NF_ALWAYS_INLINE int32_t nf_later(int32_t a, int32_t b) { return a > b ? a : b; }

NF_ALWAYS_INLINE nf_summary nf_merge(nf_summary a, nf_summary b) {
  return (nf_summary){nf_max(a.bar, b.bar),
                      nf_earlier(a.bar < b.bar ? -1 : a.first, b.bar < a.bar ? -1 : b.first),
                      nf_later(a.bar < b.bar ? -1 : a.last, b.bar < a.bar ? -1 : b.last),
                      nf_earlier(a.first_nan, b.first_nan),
                      nf_later(a.last_nan, b.last_nan),
                      nf_later(a.signalling, b.signalling),
                      nf_later(a.returned, b.returned)};
}

// Every lane of the warp must come to these.
NF_ALWAYS_INLINE nf_summary nf_swap_summary(nf_summary m, int bit) {
  return (nf_summary){(int64_t)nf_swap_wide((uint64_t)m.bar, bit),
                      nf_swap(m.first, bit),
                      nf_swap(m.last, bit),
                      nf_swap(m.first_nan, bit),
                      nf_swap(m.last_nan, bit),
                      nf_swap(m.signalling, bit),
                      nf_swap(m.returned, bit)};
}

NF_ALWAYS_INLINE nf_summary nf_merge_lanes(nf_summary m) {
#pragma nounroll
  for (int bit = 1; bit < NF_WARP_LANES; bit *= 2)
    m = nf_merge(m, nf_swap_summary(m, bit));
  return m;
}

// Those of one output's tiles, or one slice's in a scan.
NF_ALWAYS_INLINE nf_summary *nf_kept_summaries(const nf_site *s, int64_t set) {
  const nf_task *t = s->task;
  const int64_t sets = t->kind == NF_PREFIXES ? t->rows : t->outputs;
  return (nf_summary *)s->room + (s->call * sets + set) * t->of_members.tiles;
}

NF_ALWAYS_INLINE nf_summary nf_merge_kept(const nf_summary *kept, nf_piece p) {
  nf_summary m = NF_NOTHING_SEEN;
#pragma unroll 4
  for (int32_t k = p.from + p.lane; k < p.to; k += p.lanes)
    m = nf_merge(m, kept[k]);
  return p.lanes > 1 ? nf_merge_lanes(m) : m;
}

NF_ALWAYS_INLINE nf_bits nf_compared_bits(const nf_task *t) {
  return t->of_magnitudes ? t->format.sign - 1 : UINT64_MAX;
}

// Member i lies after all that the summary has.
NF_ALWAYS_INLINE void nf_take(const nf_format *f, nf_bits x, int64_t rank, nf_bits returned,
                              int32_t i, nf_summary *m) {
  m->returned = x == returned ? i : m->returned;
  if (nf_is_nan(f, x)) {
    m->first_nan = nf_earlier(m->first_nan, i);
    m->last_nan = i;
    m->signalling = nf_is_signalling(f, x) ? i : m->signalling;
  } else if (rank >= m->bar) {
    m->first = rank > m->bar ? i : nf_earlier(m->first, i);
    m->last = i;
    m->bar = rank;
  }
}

NF_ALWAYS_INLINE nf_summary nf_summary_of_one(const nf_site *s, const nf_set *set, nf_bits returned,
                                              int32_t i) {
  const nf_slice slice = nf_slice_for(s->task, set);
  const nf_bits x = nf_member(s->format.size, set, i) & nf_compared_bits(s->task);
  nf_summary m = NF_NOTHING_SEEN;
  nf_take(&s->format, x, nf_worst_rank(&slice, x), returned, i, &m);
  return m;
}

// Adds a lane's share of a piece, and returns its checksum if the members are a run.
NF_ALWAYS_INLINE uint64_t nf_take_piece(int size, const nf_site *s, const nf_set *set, nf_piece p,
                                        nf_bits returned, nf_summary *m) {
  const nf_slice slice = nf_slice_for(s->task, set);
  const int64_t start = (set->x - s->input) / size;
  uint64_t sum = 0;
#pragma nounroll
  for (int32_t i = p.from + p.lane; i < p.to; i += p.lanes) {
    const nf_bits raw = nf_member(size, set, i), x = raw & nf_compared_bits(s->task);
    sum += nf_checksum_of(size, s, raw, start + i * set->step);
    nf_take(&s->format, x, nf_worst_rank(&slice, x), returned, i, m);
  }
  return sum;
}

#endif
