// Where a slice's outputs are judged together, a team of one thread or one warp takes a tile of it
// through some passes, each of which needs the totals of those before. A slice of several tiles has
// its totals in the room, and a launch for each pass.
#ifndef NF_TEAM_H
#define NF_TEAM_H

#include "harness/execute/device/call_report.h"
#include "harness/execute/device/members.h"

#include <math.h>

typedef struct {
  const nf_site *site;
  int pass;
  int64_t row, each;           // the slice, and how many outputs it has
  int64_t x, results;          // where they start
  nf_piece elements, outputs;  // the team's
  nf_row_totals totals, *kept; // the second is NULL if the team has the whole slice
} nf_team;

// In the totals, beside NF_SAW_*.
enum { NF_SAW_SIGNALLING = NF_SAW_STRAY << 1, NF_SAW_BAD_INDEX = NF_SAW_SIGNALLING << 1 };

#define NF_FOR_EACH(i, piece)                                                                      \
  _Pragma("nounroll") for (int32_t i = (piece).from + (piece).lane; (i) < (piece).to;              \
                           (i) += (piece).lanes)

NF_ALWAYS_INLINE bool nf_is_in_pass(const nf_team *k, int pass) {
  return !k->kept || k->pass == pass;
}

NF_ALWAYS_INLINE nf_bits nf_team_element(const nf_team *k, int64_t i) {
  return nf_load(k->site->format.size, k->site->input, k->x + i * k->site->step);
}
NF_ALWAYS_INLINE nf_result nf_team_result(const nf_team *k, int64_t i) {
  return nf_result_at(k->site, k->results + i * k->site->task->results.step);
}

NF_ALWAYS_INLINE unsigned nf_nans_in(const nf_format *f, nf_bits x) {
  return !nf_is_nan(f, x)         ? 0
         : nf_is_signalling(f, x) ? NF_SAW_NAN | NF_SAW_SIGNALLING
                                  : NF_SAW_NAN;
}

typedef enum { NF_BY_SUM, NF_BY_MAX, NF_BY_OR, NF_BY_REAL_SUM } nf_pooling;

NF_ALWAYS_INLINE uint64_t nf_pool_two(nf_pooling how, uint64_t a, uint64_t b) {
  return how == NF_BY_SUM   ? a + b
         : how == NF_BY_MAX ? (a > b ? a : b)
         : how == NF_BY_OR
             ? a | b
             : (nf_double){.number = (nf_double){a}.number + (nf_double){b}.number}.bits;
}

// Adds what the lanes have to one of the totals, for later passes. All of the team must come.
NF_ALWAYS_INLINE void nf_pool(nf_team *k, int total, nf_pooling how, uint64_t own) {
#pragma nounroll
  for (int bit = 1; bit < k->elements.lanes; bit *= 2)
    own = nf_pool_two(how, own, nf_swap_wide(own, bit));
  if (!k->kept) {
    k->totals.words[total] = nf_pool_two(how, k->totals.words[total], own);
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

// What holds in the last pass.
typedef struct {
  unsigned seen; // NF_SAW_*
  bool is_skipped, is_open;
} nf_row_verdict;

// Two targets may differ in any output of a slice that is not plainly right.
NF_ALWAYS_INLINE void nf_call_report_for(const nf_team *k, nf_row_verdict v, nf_call_report *own) {
  const uint64_t outputs = k->elements.from + k->elements.lane ? 0 : (uint64_t)k->each;
  own->skipped += v.is_skipped ? outputs : 0;
  if (v.is_skipped)
    return;
  own->judged += outputs;
  own->seen |= v.seen & (NF_SAW_NAN | NF_SAW_FAILURE | NF_SAW_DOUBT);
  if (v.is_open || v.seen & (NF_SAW_FAILURE | NF_SAW_DOUBT))
    NF_FOR_EACH(i, k->outputs) {
      own->digest += nf_digest_of(k->site->task, k->row * k->each + i, nf_team_result(k, i));
    }
}

NF_ALWAYS_INLINE void nf_run_teams(const nf_site *s, int pass, nf_row_verdict judge(nf_team *)) {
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
      k.kept = (nf_row_totals *)((char *)s->room + s->call * nf_row_room(t)) + row;
      k.totals = *k.kept;
    }
    const nf_row_verdict verdict = judge(&k);
    if (is_last)
      nf_call_report_for(&k, verdict, &own);
  }
  if (is_last)
    nf_close_call_report(s, own);
}

#endif
