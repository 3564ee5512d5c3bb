// What every judging kernel adds to a call's report: checks of the guards and the inputs.
#ifndef NF_CALL_REPORT_H
#define NF_CALL_REPORT_H

#include "harness/execute/device/checksum.h"
#include "reference/verdict.h"

// What one result adds to the digest.
NF_ALWAYS_INLINE uint64_t nf_digest_of(const nf_task *t, int64_t output, nf_result got) {
  nf_rng rng = {(uint64_t)output};
  rng.state = nf_random(&rng) + (t->series.outputs & NF_VALUE_OUTPUT ? got.value : 0);
  rng.state = nf_random(&rng) + (uint64_t)got.index;
  return nf_random(&rng);
}

// With constant indices, the counts stay in registers.
NF_ALWAYS_INLINE void nf_count_skipped(nf_call_report *own, nf_skip_rule rule, uint64_t outputs) {
#pragma unroll
  for (unsigned i = 0; i < NF_SKIP_RULES; i++)
    own->skipped[i] += i == rule ? outputs : 0;
}

NF_ALWAYS_INLINE bool nf_guard_holds(const nf_thread_state *s, int64_t from, int64_t to) {
  bool holds = true;
#pragma nounroll
  for (int64_t i = from + s->thread; i < to; i += s->threads)
    holds &= nf_load(1, s->frame, i) == NF_POISON_BYTE;
  return holds;
}

// Blocks checksum different shares of the inputs before they judge, so that memory is never idle.
NF_ALWAYS_INLINE uint64_t nf_read_inputs(const nf_thread_state *s, bool is_before) {
  if (s->task->sums_in_tiles)
    return is_before ? 0 : nf_read_margin(s->format.size, s);
  const int part = (int)(s->thread / NF_BLOCK_THREADS % NF_READ_PARTS);
  return is_before ? nf_read_all(s, 0, part) : nf_read_all(s, part, NF_READ_PARTS);
}

// Checks the guards and the inputs, and adds `own` to the report. Every thread must call this.
NF_ALWAYS_INLINE void nf_finish_report(const nf_thread_state *s, nf_call_report own) {
  const nf_task *t = s->task;
  own.read += nf_read_inputs(s, false);
  if (!nf_guard_holds(s, 0, t->value) || !nf_guard_holds(s, t->value_end, t->index) ||
      !nf_guard_holds(s, t->index_end, t->outputs_end))
    own.seen |= NF_SAW_GUARD_WRITE;
  nf_warp_add(s, &s->call_report->judged, own.judged);
#pragma unroll
  for (int rule = 0; rule < NF_SKIP_RULES; rule++)
    nf_warp_add(s, &s->call_report->skipped[rule], own.skipped[rule]);
  nf_warp_add(s, &s->call_report->read, own.read);
  nf_warp_add(s, &s->call_report->digest, own.digest);
  int32_t seen = (int32_t)own.seen;
  for (int bit = 1; bit < NF_WARP_LANES; bit *= 2)
    seen |= nf_shuffle_xor(seen, bit);
  if (s->lane == 0 && seen)
    __nvvm_atom_or_gen_ll((long long *)&s->call_report->seen, seen);
}

#endif
