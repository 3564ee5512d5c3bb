// Sorts, top-k and the k-th value, by the same counts as reference/order/judge.c.
#include "harness/execute/device/team.h"
#include "reference/ranking.h"

enum {
  RANKS_SEEN,
  WORST, // the worst merit among the outputs, inverted so that a max finds it
  TIES,
  BETTER,
  EQUAL,
  MIXED,
  SPARE_ZEROS,              // +0s in the input minus those in the outputs; the next word has -0s
  LATEST = SPARE_ZEROS + 2, // the last position that an output as bad as the worst names
  TIES_TO_LATEST
};
_Static_assert(TIES_TO_LATEST < (int)NF_ROW_WORDS, "each total has a word");

NF_ALWAYS_INLINE uint64_t inverted(uint64_t merit) { return merit ^ INT64_MAX; }

typedef struct {
  nf_bits value;
  int64_t merit, at; // `at` is -1 if the index is out of range
} ranked;

NF_ALWAYS_INLINE ranked ranked_output(const nf_team *k, const nf_ranking *r, int32_t i) {
  const nf_task *t = k->state->task;
  const nf_result got = nf_team_result(k, i);
  const uint64_t at = (uint64_t)got.index - (unsigned)t->series.contract.index_base;
  const bool is_in_range = at < (uint64_t)t->length;
  const nf_bits value = t->series.outputs & NF_VALUE_OUTPUT
                            ? got.value
                            : nf_team_element(k, is_in_range ? (int64_t)at : 0);
  return (ranked){value, nf_merit(r, &k->state->format, value), is_in_range ? (int64_t)at : -1};
}

// Whether the output's index names an unused element with its value. Marks that element as used.
NF_ALWAYS_INLINE bool names_a_new_one(const nf_team *k, const nf_slice *x, ranked output) {
  const nf_thread_state *s = k->state;
  if (output.at < 0)
    return false;
  const int64_t bit = k->row * s->task->length + output.at;
  int *marks =
      (int *)((char *)s->scratch + s->call * nf_row_scratch(s->task) + nf_totals_scratch(s->task));
  const int mark = (int)(1U << (bit & 31));
  const nf_bits element = nf_team_element(k, output.at);
  return !(__nvvm_atom_or_gen_i(marks + (bit >> 5), mark) & mark) &&
         (output.value == element || nf_stands_for(x, output.value, element));
}

NF_ALWAYS_INLINE void check_outputs(nf_team *k, const nf_ranking *r, const nf_slice *x) {
  const bool has_index = x->outputs & NF_INDEX_OUTPUT;
  uint64_t worst = 0, seen = 0;
  NF_FOR_EACH(i, k->outputs) {
    const ranked own = ranked_output(k, r, i);
    worst = nf_combine(NF_BY_MAX, worst, inverted((uint64_t)own.merit));
    seen |= has_index && !names_a_new_one(k, x, own) ? NF_SAW_BAD_INDEX : 0;
    if (!i || !r->is_sorted)
      continue;
    const ranked before = ranked_output(k, r, i - 1);
    if (own.merit > before.merit ||
        (has_index && r->is_stable && own.merit == before.merit && own.at < before.at &&
         !nf_has_open_ties(r, &k->state->format, own.merit)))
      seen |= NF_SAW_FAILURE;
  }
  nf_team_reduce(k, RANKS_SEEN, NF_BY_OR, seen);
  nf_team_reduce(k, WORST, NF_BY_MAX, worst);
}

NF_ALWAYS_INLINE void count_against(nf_team *k, const nf_ranking *r, const nf_slice *x,
                                    int64_t worst) {
  const nf_format *f = &k->state->format;
  int32_t ties = 0, better = 0, equal = 0, zeros = 0, negative_zeros = 0;
  int64_t latest = 0;
  uint64_t mixed = 0, seen = 0;
  NF_FOR_EACH(i, k->outputs) {
    const ranked own = ranked_output(k, r, i);
    ties += own.merit == worst;
    latest = own.merit == worst ? nf_max(latest, own.at) : latest;
    mixed += own.merit == worst ? 0 : nf_mixed_merit(own.merit);
    zeros -= own.value == 0;
    negative_zeros -= own.value == f->sign;
  }
  NF_FOR_EACH(i, k->elements) {
    const nf_bits element = nf_team_element(k, i);
    const int64_t merit = nf_merit(r, f, element);
    seen |= nf_nans_in(f, element);
    equal += merit == worst;
    better += merit > worst;
    mixed -= merit > worst ? nf_mixed_merit(merit) : 0;
    zeros += element == 0;
    negative_zeros += element == f->sign;
  }
  nf_team_reduce(k, RANKS_SEEN, NF_BY_OR, seen);
  nf_team_reduce(k, TIES, NF_BY_SUM, (uint64_t)ties);
  nf_team_reduce(k, BETTER, NF_BY_SUM, (uint64_t)better);
  nf_team_reduce(k, EQUAL, NF_BY_SUM, (uint64_t)equal);
  nf_team_reduce(k, MIXED, NF_BY_SUM, mixed);
  nf_team_reduce(k, LATEST, NF_BY_MAX, (uint64_t)latest);
  if (nf_must_count_zeros(r, x)) {
    nf_team_reduce(k, SPARE_ZEROS, NF_BY_SUM, (uint64_t)zeros);
    nf_team_reduce(k, SPARE_ZEROS + 1, NF_BY_SUM, (uint64_t)negative_zeros);
  }
}

NF_ALWAYS_INLINE void count_early_ties(nf_team *k, const nf_ranking *r, int64_t worst) {
  nf_piece early = k->elements;
  uint32_t ties = 0;
  early.to = (int32_t)nf_min(early.to, (int64_t)k->totals.words[LATEST] + 1);
  NF_FOR_EACH(i, early) { ties += nf_merit(r, &k->state->format, nf_team_element(k, i)) == worst; }
  nf_team_reduce(k, TIES_TO_LATEST, NF_BY_SUM, ties);
}

NF_ALWAYS_INLINE nf_row_verdict judge_ranking(nf_team *k) {
  const nf_task *t = k->state->task;
  const nf_contract *c = &t->series.contract;
  const nf_ranking r = t->rules.ranking;
  const nf_slice x = {c, &t->format, t->is_max, t->series.outputs};
  const uint64_t *words = k->totals.words;
  if (nf_is_in_pass(k, 0))
    check_outputs(k, &r, &x);
  const int64_t worst = (int64_t)inverted(words[WORST]);
  if (nf_is_in_pass(k, 1))
    count_against(k, &r, &x, worst);
  const bool takes_earliest =
      x.outputs & NF_INDEX_OUTPUT && r.is_stable && !nf_has_open_ties(&r, &k->state->format, worst);
  if (nf_is_in_pass(k, 2) && takes_earliest)
    count_early_ties(k, &r, worst);
  const uint64_t seen = words[RANKS_SEEN];
  const bool is_open = seen & NF_SAW_NAN && r.is_silent,
             is_right = !(seen & NF_SAW_FAILURE) &&
                        nf_are_the_best(&r, (nf_standing){k->each, (int64_t)words[TIES],
                                                          (int64_t)words[BETTER],
                                                          (int64_t)words[EQUAL], words[MIXED]}) &&
                        (int64_t)words[SPARE_ZEROS] >= 0 && (int64_t)words[SPARE_ZEROS + 1] >= 0 &&
                        (!takes_earliest ||
                         words[BETTER] + words[TIES_TO_LATEST] == (uint64_t)(r.skipped + k->each));
  return (nf_row_verdict){(seen & NF_SAW_NAN) | (seen & NF_SAW_BAD_INDEX ? NF_SAW_FAILURE
                                                 : is_right              ? 0
                                                 : is_open               ? NF_SAW_UNDECIDED
                                                                         : NF_SAW_FAILURE),
                          (seen & NF_SAW_NAN && c->nan == NF_NAN_NOT_ALLOWED) ||
                              (seen & NF_SAW_SIGNALLING && c->signalling),
                          is_open};
}

NF_STAGE(nf_judge_rankings) {
  const nf_thread_state s = nf_thread_state_of(workspace, frames);
  nf_run_teams(&s, pass, judge_ranking);
}
