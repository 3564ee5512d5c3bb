// A summary names the few input elements that decide an output. Summaries of parts can be merged.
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
  return (nf_summary){
      nf_max(a.best_rank, b.best_rank),
      nf_earlier(a.best_rank < b.best_rank ? -1 : a.first,
                 b.best_rank < a.best_rank ? -1 : b.first),
      nf_later(a.best_rank < b.best_rank ? -1 : a.last, b.best_rank < a.best_rank ? -1 : b.last),
      nf_earlier(a.first_nan, b.first_nan),
      nf_later(a.last_nan, b.last_nan),
      nf_later(a.signalling, b.signalling),
      nf_later(a.returned, b.returned)};
}

// Every lane of the warp must call these two.
NF_ALWAYS_INLINE nf_summary nf_shuffle_summary(nf_summary m, int bit) {
  return (nf_summary){(int64_t)nf_shuffle_xor64((uint64_t)m.best_rank, bit),
                      nf_shuffle_xor(m.first, bit),
                      nf_shuffle_xor(m.last, bit),
                      nf_shuffle_xor(m.first_nan, bit),
                      nf_shuffle_xor(m.last_nan, bit),
                      nf_shuffle_xor(m.signalling, bit),
                      nf_shuffle_xor(m.returned, bit)};
}

NF_ALWAYS_INLINE nf_summary nf_merge_lanes(nf_summary m) {
#pragma nounroll
  for (int bit = 1; bit < NF_WARP_LANES; bit *= 2)
    m = nf_merge(m, nf_shuffle_summary(m, bit));
  return m;
}

// The stored summaries of one output's tiles; in a scan, of one slice's tiles.
NF_ALWAYS_INLINE nf_summary *nf_kept_summaries(const nf_thread_state *s, int64_t set) {
  const nf_task *t = s->task;
  const int64_t sets = t->kind == NF_PREFIXES ? t->rows : t->outputs;
  return (nf_summary *)s->scratch + (s->call * sets + set) * t->of_members.tiles;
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

// Adds element i, which must come after every element that is already in the summary.
NF_ALWAYS_INLINE void nf_take(const nf_format *f, nf_bits x, int64_t rank, nf_bits returned,
                              int32_t i, nf_summary *m) {
  m->returned = x == returned ? i : m->returned;
  if (nf_is_nan(f, x)) {
    m->first_nan = nf_earlier(m->first_nan, i);
    m->last_nan = i;
    m->signalling = nf_is_signalling(f, x) ? i : m->signalling;
  } else if (rank >= m->best_rank) {
    m->first = rank > m->best_rank ? i : nf_earlier(m->first, i);
    m->last = i;
    m->best_rank = rank;
  }
}

NF_ALWAYS_INLINE nf_summary nf_summary_of_one(const nf_thread_state *s, const nf_set *set,
                                              nf_bits returned, int32_t i) {
  const nf_slice slice = nf_slice_for(s->task, set);
  const nf_bits x = nf_member(s->format.size, set, i) & nf_compared_bits(s->task);
  nf_summary m = NF_NOTHING_SEEN;
  nf_take(&s->format, x, nf_worst_rank(&slice, x), returned, i, &m);
  return m;
}

// Adds a lane's share of the elements. The checksum that it returns is valid for a whole slice.
NF_ALWAYS_INLINE uint64_t nf_take_piece(int size, const nf_thread_state *s, const nf_set *set,
                                        nf_piece p, nf_bits returned, nf_summary *m) {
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
