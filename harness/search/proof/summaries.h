// Proves outputs right by a lemma for each part of their expressions.
#ifndef NF_PROOF_SUMMARIES_H
#define NF_PROOF_SUMMARIES_H

#include "harness/search/proof/query.h"

// It keeps its lemmas from call to call, so it serves one op, dtype and contract.
typedef struct nf_summaries nf_summaries;

nf_summaries *nf_summaries_new(void);
void nf_summaries_free(nf_summaries *s);

// The outputs must count their indices alike and have more than 2 members, and the dangers must be
// about those outputs' elements. Returns how many of the goals are proved before one that is not.
int64_t nf_prove_by_summaries(nf_summaries *s, nf_problem *p, const nf_goal *goals, int64_t count);

// After a goal was not proved: elements that may show why, the likeliest first. Each part is named
// only a few times, however many calls it recurs in. Returns how many.
int nf_suspects(nf_summaries *s, nf_places *places, int most);

#endif
