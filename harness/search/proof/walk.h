// Going through the nodes that some expressions depend on. Graphs are too deep for recursion.
#ifndef NF_PROOF_WALK_H
#define NF_PROOF_WALK_H

#include "harness/runner/symbolic/expr.h"
#include "harness/search/proof/table.h"

typedef struct {
  nf_word_list order, stack; // `order` has each node after its inputs
  struct nf_walk_mark {
    uint32_t walk, place;
  } * marks;
  uint32_t mark_count, number;
} nf_walk;

void nf_walk_begin(nf_walk *walk);
// Adds to `order` what the root depends on and is not there yet. The root may be 0.
void nf_walk_add(nf_walk *walk, const nf_exprs *g, nf_expr root);
// Where in `order` a node is.
static inline uint32_t nf_place_in(const nf_walk *walk, nf_expr x) { return walk->marks[x].place; }
void nf_walk_free(nf_walk *walk);

// Makes the expressions again, with what `replace` gives for each element and variable.
typedef nf_expr nf_replacement(void *context, nf_expr leaf);
void nf_substitute(nf_exprs *g, nf_walk *walk, nf_expr *roots, int count, nf_replacement *replace,
                   void *context);

#endif
