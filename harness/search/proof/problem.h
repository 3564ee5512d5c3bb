// One call to be proved right: its outputs as expressions, and the elements behind each.
#ifndef NF_PROOF_PROBLEM_H
#define NF_PROOF_PROBLEM_H

#include "harness/runner/symbolic/result.h"
#include "harness/search/proof/claim.h"
#include "harness/search/proof/walk.h"
#include "reference/work.h"

// An output's members. Their positions are what its index counts: the elements' numbers less
// `origin`. They lie in runs of `width` that are `pitch` apart.
typedef struct {
  int64_t origin, first, count, width, pitch;
  bool has_zero_padding; // which takes part
} nf_member_set;

typedef struct {
  nf_exprs g;
  nf_walk walk;
  const nf_symbolic_result *result;
  nf_work *work; // the call, with no results
  nf_set_kind kind;
  nf_set_rules rules;
  nf_contract padded; // the contract for a set with zero padding
  bool is_index_signed;
  int64_t elements, outputs; // the elements of x
  nf_member_set *sets;
  nf_word_list nodes;   // for each of the result's
  nf_expr kernel_nodes; // those from here on are not the kernel's
  bool has_no_rereads;
  double deadline;
} nf_problem;

// A problem can be loaded again and again. `work` must last as long as it is used.
void nf_problem_load(nf_problem *p, const nf_symbolic_result *result, nf_work *work,
                     bool is_index_signed);
void nf_problem_free(nf_problem *p);

static inline nf_expr nf_kernel_expr(const nf_problem *p, nf_expr in_result) {
  return (nf_expr)p->nodes.items[in_result];
}
static inline nf_expr nf_element_expr(nf_problem *p, int64_t number) {
  return nf_leaf(&p->g, NF_X_ELEMENT, 8 * p->work->format->size, (uint64_t)number);
}
static inline int64_t nf_member_at(const nf_member_set *s, int64_t i) {
  return s->first + i / s->width * s->pitch + i % s->width;
}
static inline bool nf_is_member(const nf_member_set *s, int64_t position) {
  const int64_t i =
      position < s->first ? -1 : nf_member_number(position - s->first, s->width, s->pitch);
  return i >= 0 && i < s->count;
}

nf_claim nf_claim_of(nf_problem *p, int64_t output);
// Sets the value, the index and the position, with `shift` added to that.
nf_returned nf_returned_of(nf_problem *p, int64_t output, int64_t shift);
// False where the output is left as it was before the call.
nf_expr nf_is_written(nf_problem *p, int64_t output);

#endif
