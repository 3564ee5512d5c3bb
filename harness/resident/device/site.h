// Where a thread stands: in the grid, and in the frame of its call.
#ifndef NF_SITE_H
#define NF_SITE_H

#include "harness/resident/task.h"

#define NF_STAGE(name) __attribute__((always_inline)) void name##_body(nf_desk *desk, char *frames)

// These are copies of the task's, since a store to a frame might change that.
typedef struct {
  const nf_task *task;
  nf_account *account;
  char *frame, *input;
  void *room;
  nf_format format;
  nf_bits poison;
  int64_t step;
  int64_t thread, threads; // among those of its call
  int call, lane;
} nf_site;

NF_ALWAYS_INLINE nf_site nf_site_of(nf_desk *desk, char *frames) {
  const nf_task *t = &desk->task;
  const int call = __nvvm_read_ptx_sreg_ctaid_y(), inner = __nvvm_read_ptx_sreg_tid_x();
  char *frame = frames + call * t->frame_bytes;
  return (nf_site){t,
                   &desk->accounts[call],
                   frame,
                   frame + t->input,
                   desk + 1,
                   t->format,
                   t->series.poison,
                   t->step,
                   (int64_t)__nvvm_read_ptx_sreg_ctaid_x() * NF_BLOCK_THREADS + inner,
                   (int64_t)__nvvm_read_ptx_sreg_nctaid_x() * NF_BLOCK_THREADS,
                   call,
                   inner % NF_WARP_LANES};
}

// The part of a slice that some lanes take together.
typedef struct {
  int64_t row, start; // where the slice starts, in elements
  int from, to;
  int lane, lanes;
} nf_piece;

NF_ALWAYS_INLINE nf_piece nf_whole_slice(const nf_task *t, int64_t row) {
  nf_piece p = {row, t->origin, 0, (int)t->length, 0, 1};
  for (int d = t->kept.rank - 1; d > 0; row /= t->kept.shape[d--])
    p.start += row % t->kept.shape[d] * t->kept.strides[d];
  p.start += row * t->kept.strides[0];
  return p;
}

NF_ALWAYS_INLINE nf_piece nf_tile_of(const nf_site *s, int64_t number) {
  const nf_task *t = s->task;
  const nf_piece whole = nf_whole_slice(t, t->tiles == 1 ? number : number / t->tiles);
  const int64_t from = (number - whole.row * t->tiles) * t->tile;
  return (nf_piece){whole.row, whole.start,  (int)from, (int)nf_min(from + t->tile, t->length),
                    s->lane,   NF_WARP_LANES};
}

// What an element adds to a checksum. The poison adds nothing, and no change of one element is
// missed unless it has 8 bytes.
NF_ALWAYS_INLINE uint64_t nf_checksum_of(int size, const nf_site *s, nf_bits x, int64_t address) {
  const uint32_t weight = (uint32_t)address * 0x9e3779b2 + 1;
  x ^= s->poison;
  return (uint64_t)(uint32_t)x * weight + (size == 8 ? (x >> 32) * (weight + 2) : 0);
}

// The margin is the input and its pads, but for the solid part.
NF_ALWAYS_INLINE int64_t nf_margin_count(const nf_task *t) {
  return (t->frame_bytes - t->outputs_end - (t->solid_end - t->solid)) / t->format.size;
}
NF_ALWAYS_INLINE int64_t nf_margin_address(int size, const nf_task *t, int64_t number) {
  const int64_t at = t->outputs_end + number * size;
  return (at + (at < t->solid ? 0 : t->solid_end - t->solid) - t->input) / size;
}

// What the lane whose number differs in `bit` has. Every lane of the warp must come.
NF_ALWAYS_INLINE int32_t nf_swap(int32_t own, int bit) {
  return __nvvm_shfl_sync_bfly_i32(~0U, own, bit, NF_WARP_LANES - 1);
}
NF_ALWAYS_INLINE uint64_t nf_swap_wide(uint64_t own, int bit) {
  return (uint64_t)nf_swap((int32_t)(own >> 32), bit) << 32 | (uint32_t)nf_swap((int32_t)own, bit);
}

// Adds what the whole warp has.
NF_ALWAYS_INLINE void nf_add_up(const nf_site *s, uint64_t *total, uint64_t own) {
  for (int bit = 1; bit < NF_WARP_LANES; bit *= 2)
    own += nf_swap_wide(own, bit);
  if (s->lane == 0 && own)
    __nvvm_atom_add_gen_ll((long long *)total, (long long)own);
}

#endif
