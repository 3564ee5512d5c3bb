// A SAT solver is slow to see from their bits that a < b and b < c give a < c. So comparisons are
// moved down to the values that are selected from, and the laws of order are stated for those.
#ifndef NF_PROOF_ORDERS_H
#define NF_PROOF_ORDERS_H

#include "harness/runner/symbolic/expr.h"
#include "harness/search/proof/table.h"

typedef struct {
  // Comparisons that decide a select stay where they are. Then a long chain has few pairs.
  bool keeps_tests;
  nf_table pairs;  // that are compared: the op and its detail, and then the two values
  uint32_t stated; // of the pairs
  int moved;       // comparisons, so far
} nf_orders;

// Notes a node that compares. Returns an expression to encode in its place, or 0; that is never 0
// for an op on floats. `is_test` if it decides a select.
nf_expr nf_restate(nf_orders *orders, nf_exprs *g, nf_expr_node node, bool is_test);

// Gives laws about the first pair that has none yet. Each is predicates of which at least one is
// true, whatever the values.
typedef void nf_law_taker(void *context, const nf_expr *any, int count);
void nf_state_laws(nf_orders *orders, nf_exprs *g, nf_law_taker *take, void *context);

#endif
