// What a thread of the device's judge knows: its position in the grid, and its call's memory.
#ifndef NF_THREAD_STATE_H
#define NF_THREAD_STATE_H

#include "harness/execute/task.h"
#include "reference/verdict.h"

// These are inlined because a call passes arguments in local memory, which costs bandwidth.
// NOLINTBEGIN(readability-redundant-declaration)
__attribute__((always_inline)) nf_planted_values
nf_suite_slice_values(const nf_suite_slices *, const nf_slice_type *, int64_t);
__attribute__((always_inline)) nf_expected nf_reduce_finish(const nf_slice *, nf_expected);
__attribute__((always_inline)) nf_verdict nf_judge(const nf_slice *, const nf_expected *,
                                                   nf_result);
// NOLINTEND(readability-redundant-declaration)

#define NF_STAGE(name)                                                                             \
  __attribute__((always_inline)) void name##_body(nf_workspace *workspace, char *frames,           \
                                                  __attribute__((unused)) int pass)

// Some fields copy the task's, which the compiler would have to reload after each store.
typedef struct {
  const nf_task *task;
  nf_call_report *call_report;
  char *frame, *input;
  void *scratch;
  nf_format format;
  nf_bits poison;
  int64_t step;
  int64_t thread, threads; // among those of its call
  int call, lane;
} nf_thread_state;

NF_ALWAYS_INLINE nf_thread_state nf_thread_state_of(nf_workspace *workspace, char *frames) {
  const nf_task *t = &workspace->task;
  const int call = __nvvm_read_ptx_sreg_ctaid_y(), inner = __nvvm_read_ptx_sreg_tid_x();
  char *frame = frames + call * t->frame_bytes;
  return (nf_thread_state){t,
                           &workspace->call_reports[call],
                           frame,
                           frame + t->input,
                           workspace + 1,
                           t->format,
                           t->series.poison,
                           t->x.step,
                           (int64_t)__nvvm_read_ptx_sreg_ctaid_x() * NF_BLOCK_THREADS + inner,
                           (int64_t)__nvvm_read_ptx_sreg_nctaid_x() * NF_BLOCK_THREADS,
                           call,
                           inner % NF_WARP_LANES};
}

// Where a slice starts, in elements.
NF_ALWAYS_INLINE int64_t nf_start_of(const nf_layout *l, int64_t row) {
  int64_t start = l->origin;
#pragma nounroll
  for (int d = l->kept.rank - 1; d > 0; row /= l->kept.shape[d--])
    start += row % l->kept.shape[d] * l->kept.strides[d];
  return start + row * l->kept.strides[0];
}

// A copy of the format whose size and sign bit are constants, so that the code can be narrower.
NF_ALWAYS_INLINE nf_format nf_sized_format(int size, const nf_thread_state *s) {
  nf_format f = s->format;
  f.size = size;
  f.sign = (nf_bits)1 << (8 * size - 1);
  f.top &= f.sign - 1;
  return f;
}

// Most divisors are 1.
NF_ALWAYS_INLINE int64_t nf_quotient(int64_t a, int64_t b) { return b == 1 ? a : a / b; }

// A range of elements that `lanes` lanes share, and which of those lanes this thread is.
typedef struct {
  int32_t from, to;
  int lane, lanes;
} nf_piece;

NF_ALWAYS_INLINE nf_piece nf_tile_of(const nf_thread_state *s, nf_tiling t, int64_t tile,
                                     int64_t length) {
  return (nf_piece){(int32_t)nf_min(tile * t.tile, length),
                    (int32_t)nf_min((tile + 1) * t.tile, length), s->lane, NF_WARP_LANES};
}

// Returns the value of the lane whose number differs in `bit`. Every lane must call this.
NF_ALWAYS_INLINE int32_t nf_shuffle_xor(int32_t own, int bit) {
  return __nvvm_shfl_sync_bfly_i32(~0U, own, bit, NF_WARP_LANES - 1);
}
NF_ALWAYS_INLINE uint64_t nf_shuffle_xor64(uint64_t own, int bit) {
  return (uint64_t)nf_shuffle_xor((int32_t)(own >> 32), bit) << 32 |
         (uint32_t)nf_shuffle_xor((int32_t)own, bit);
}

// Adds the sum of `own` over the warp to `total`, with one atomic.
NF_ALWAYS_INLINE void nf_warp_add(const nf_thread_state *s, uint64_t *total, uint64_t own) {
  for (int bit = 1; bit < NF_WARP_LANES; bit *= 2)
    own += nf_shuffle_xor64(own, bit);
  if (s->lane == 0 && own)
    __nvvm_atom_add_gen_ll((long long *)total, (long long)own);
}

#endif
