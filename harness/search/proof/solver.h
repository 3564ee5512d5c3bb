// Decides predicates, by turning them into clauses for the SAT solver CaDiCaL.
#ifndef NF_PROOF_SOLVER_H
#define NF_PROOF_SOLVER_H

#include "harness/runner/symbolic/expr.h"

typedef enum { NF_IMPOSSIBLE, NF_POSSIBLE, NF_UNDECIDED } nf_answer;
typedef struct nf_solver nf_solver;

// It gives up at `deadline`, on nf_now()'s clock, unless that is 0; and when the user interrupts.
// Divisions and the upper halves of products are taken to give any bits. `has_chains` is a hint
// that values go through many selects in a row.
nf_solver *nf_solver_new(nf_exprs *g, bool has_chains, double deadline);
void nf_solver_free(nf_solver *solver);
// Requires that at least one of the predicates holds.
void nf_solver_require(nf_solver *solver, const nf_expr *any, int count);
// Makes sure that the expression has a value in each solution.
void nf_solver_watch(nf_solver *solver, nf_expr x);
// Whether all that is required can hold. It gives up after so many conflicts, unless that is -1.
nf_answer nf_solve(nf_solver *solver, int conflicts);
// In the solution that was just found.
uint64_t nf_solved_value(nf_solver *solver, nf_expr x);

#endif
