// For sorts and softmaxes, a slice's outputs are judged together. A team (one thread or one warp)
// makes several passes over a tile, each using the totals of the earlier ones. A slice of several
// tiles keeps its totals in scratch memory, and needs a launch for each pass.
#ifndef NF_TEAM_H
#define NF_TEAM_H

#include "harness/execute/device/call_report.h"
#include "harness/execute/device/members.h"

#include <math.h>

typedef struct {
  const nf_thread_state *state;
  int pass;
  int64_t row, each;           // the slice, and how many outputs it has
  int64_t x, results;          // where its elements and its outputs start
  nf_piece elements, outputs;  // the parts of them that this team takes
  nf_row_totals totals, *kept; // `kept` is in scratch memory; NULL for a slice of one tile
} nf_team;

// More NF_SAW_* flags, which only the totals hold.
enum { NF_SAW_SIGNALLING = NF_SAW_GUARD_WRITE << 1, NF_SAW_BAD_INDEX = NF_SAW_SIGNALLING << 1 };

#define NF_FOR_EACH(i, piece)                                                                      \
  _Pragma("nounroll") for (int32_t i = (piece).from + (piece).lane; (i) < (piece).to;              \
                           (i) += (piece).lanes)

NF_ALWAYS_INLINE bool nf_is_in_pass(const nf_team *k, int pass) {
  return !k->kept || k->pass == pass;
}

NF_ALWAYS_INLINE nf_bits nf_team_element(const nf_team *k, int64_t i) {
  return nf_load(k->state->format.size, k->state->input, k->x + i * k->state->step);
}
NF_ALWAYS_INLINE nf_result nf_team_result(const nf_team *k, int64_t i) {
  return nf_result_at(k->state, k->results + i * k->state->task->results.step);
}

NF_ALWAYS_INLINE unsigned nf_nans_in(const nf_format *f, nf_bits x) {
  return !nf_is_nan(f, x)         ? 0
         : nf_is_signalling(f, x) ? NF_SAW_NAN | NF_SAW_SIGNALLING
                                  : NF_SAW_NAN;
}

typedef enum { NF_BY_SUM, NF_BY_MAX, NF_BY_OR, NF_BY_REAL_SUM } nf_combiner;

NF_ALWAYS_INLINE uint64_t nf_combine(nf_combiner how, uint64_t a, uint64_t b) {
  return how == NF_BY_SUM   ? a + b
         : how == NF_BY_MAX ? (a > b ? a : b)
         : how == NF_BY_OR
             ? a | b
             : (nf_double){.number = (nf_double){a}.number + (nf_double){b}.number}.bits;
}

// Reduces `own` over the team into a total, for later passes. All of its lanes must call this.
NF_ALWAYS_INLINE void nf_team_reduce(nf_team *k, int total, nf_combiner how, uint64_t own) {
#pragma nounroll
  for (int bit = 1; bit < k->elements.lanes; bit *= 2)
    own = nf_combine(how, own, nf_shuffle_xor64(own, bit));
  if (!k->kept) {
    k->totals.words[total] = nf_combine(how, k->totals.words[total], own);
    return;
  }
  void *word = &k->kept->words[total];
  if (k->elements.lane || !own)
    return;
  if (how == NF_BY_SUM)
    __nvvm_atom_add_gen_ll(word, (long long)own);
  else if (how == NF_BY_MAX)
    __nvvm_atom_max_gen_ull(word, own);
  else if (how == NF_BY_OR)
    __nvvm_atom_or_gen_ll(word, (long long)own);
  else
    __nvvm_atom_add_gen_d(word, (nf_double){own}.number);
}

// The verdict on a slice, which is valid in the last pass.
typedef struct {
  unsigned seen; // NF_SAW_*
  bool is_skipped, is_open;
} nf_row_verdict;

// A slice that fails, or that the contract leaves open, goes into the digest that `diff` compares.
NF_ALWAYS_INLINE void nf_report_row(const nf_team *k, nf_row_verdict v, nf_call_report *own) {
  const uint64_t outputs = k->elements.from + k->elements.lane ? 0 : (uint64_t)k->each;
  if (v.is_skipped) { // the CPU sees whether it is plausible
    nf_count_skipped(own, nf_skip_rule_of_rows(&k->state->task->series.contract), outputs);
    own->seen |= NF_SAW_UNDECIDED;
    return;
  }
  own->judged += outputs;
  own->seen |= v.seen & (NF_SAW_NAN | NF_SAW_FAILURE | NF_SAW_UNDECIDED);
  if (v.is_open || v.seen & (NF_SAW_FAILURE | NF_SAW_UNDECIDED))
    NF_FOR_EACH(i, k->outputs) {
      own->digest += nf_digest_of(k->state->task, k->row * k->each + i, nf_team_result(k, i));
    }
}

NF_ALWAYS_INLINE void nf_run_teams(const nf_thread_state *s, int pass,
                                   nf_row_verdict judge(nf_team *)) {
  const nf_task *t = s->task;
  const bool is_last = pass == NF_ROW_PASSES_IN_ALL - 1;
  const int64_t tiles = nf_max(t->of_members.tiles, 1), each = t->outputs / t->rows;
  const int shift = t->of_members.tiles ? 5 : 0;
  nf_call_report own = {.read = is_last ? nf_read_inputs(s, true) : 0};
  for (int64_t i = s->thread >> shift; i < t->rows * tiles; i += s->threads >> shift) {
    const int64_t row = nf_quotient(i, tiles);
    const nf_piece p = shift ? nf_tile_of(s, t->of_members, i - row * tiles, t->length)
                             : (nf_piece){0, (int32_t)t->length, 0, 1};
    nf_team k = {s, pass, row, each, nf_start_of(&t->x, row), nf_start_of(&t->results, row), p, p};
    k.outputs.to = (int32_t)nf_min(p.to, each);
    if (tiles > 1) {
      k.kept = (nf_row_totals *)((char *)s->scratch + s->call * nf_row_scratch(t)) + row;
      k.totals = *k.kept;
    }
    const nf_row_verdict verdict = judge(&k);
    if (is_last)
      nf_report_row(&k, verdict, &own);
  }
  if (is_last)
    nf_finish_report(s, own);
}

#endif
