// Where a thread stands: in the grid, and in the frame of its call.
#ifndef NF_SITE_H
#define NF_SITE_H

#include "harness/execute/task.h"
#include "reference/verdict.h"

// A call would put its arguments in local memory, whose traffic competes with that of the inputs.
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

// These are copies of the task's, since a store to a frame might change that.
typedef struct {
  const nf_task *task;
  nf_call_report *call_report;
  char *frame, *input;
  void *room;
  nf_format format;
  nf_bits poison;
  int64_t step;
  int64_t thread, threads; // among those of its call
  int call, lane;
} nf_site;

NF_ALWAYS_INLINE nf_site nf_site_of(nf_workspace *workspace, char *frames) {
  const nf_task *t = &workspace->task;
  const int call = __nvvm_read_ptx_sreg_ctaid_y(), inner = __nvvm_read_ptx_sreg_tid_x();
  char *frame = frames + call * t->frame_bytes;
  return (nf_site){t,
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

// The compiler knows the sign bit of this copy, and so needs fewer bits for the rest.
NF_ALWAYS_INLINE nf_format nf_sized_format(int size, const nf_site *s) {
  nf_format f = s->format;
  f.size = size;
  f.sign = (nf_bits)1 << (8 * size - 1);
  f.top &= f.sign - 1;
  return f;
}

// Most divisors are 1.
NF_ALWAYS_INLINE int64_t nf_quotient(int64_t a, int64_t b) { return b == 1 ? a : a / b; }

// The elements that some lanes take together.
typedef struct {
  int32_t from, to;
  int lane, lanes;
} nf_piece;

NF_ALWAYS_INLINE nf_piece nf_tile_of(const nf_site *s, nf_tiling t, int64_t tile, int64_t length) {
  return (nf_piece){(int32_t)nf_min(tile * t.tile, length),
                    (int32_t)nf_min((tile + 1) * t.tile, length), s->lane, NF_WARP_LANES};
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
