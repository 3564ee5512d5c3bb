// For each node that some outputs depend on: the positions behind it, its support; and how it is
// used.
#ifndef NF_PROOF_SUPPORTS_H
#define NF_PROOF_SUPPORTS_H

#include "harness/search/proof/problem.h"

typedef struct {
  uint32_t support;    // a set; 0 if it is empty
  uint16_t generation; // how many comparisons in a row have had no new element
  uint8_t uses;        // as in lemmas.h
  uint8_t tests;       // for a predicate: how many comparisons it is made of, up to a limit
} nf_node_info;

typedef struct {
  nf_problem *p;
  // The elements from origin + first to before origin + end have the positions from `first`. Any
  // other is taken to be any bits.
  int64_t origin, first, end;
  int position_bits;
  // If set, the support of all members. A node with it adds nothing to one with a smaller support,
  // so that a second pass over the elements is cut into parts as the first is.
  uint32_t all;
  nf_table sets, unions; // a set's words are its runs: the first position, and above that the last
  nf_node_info *infos;
  size_t info_count;
  nf_word_list scratch;
} nf_supports;

uint32_t nf_support_of_members(nf_supports *s, const nf_member_set *members, int64_t shift);
// Fills in `infos` for the nodes in the problem's walk.
void nf_supports_find(nf_supports *s);
void nf_supports_free(nf_supports *s);

static inline int64_t nf_first_of(const nf_supports *s, uint32_t set) {
  return (uint32_t)*nf_table_words(&s->sets, set);
}
static inline int64_t nf_last_of(const nf_supports *s, uint32_t set) {
  return (int64_t)(nf_table_words(&s->sets, set)[s->sets.entries[set].count - 1] >> 32);
}
int64_t nf_support_size(const nf_supports *s, uint32_t set);
bool nf_support_has(const nf_supports *s, uint32_t set, int64_t position);
bool nf_supports_meet(const nf_supports *s, uint32_t a, uint32_t b);

// The position of an element, or -1.
int64_t nf_position_of_element(const nf_supports *s, const nf_expr_node *element);

// What the constant `n` seems to be, where `user` has it as an input.
typedef struct {
  int64_t position; // or -1
  uint64_t minuend; // if set, the constant is this less the position
  enum {
    NF_IS_NUMBER,   // or a position, in a part that has its element
    NF_IS_POSITION, // and it adds to the support
    NF_IS_BEYOND    // past all positions
  } kind;
} nf_constant_role;
nf_constant_role nf_role_of(const nf_supports *s, const nf_expr_node *user, const nf_expr_node *n);

#endif
