// The prover's meaning of instructions, for test_instructions.py. Each record on stdin is a `form`,
// and then four operands for each case. Each case gives three words: whether it has a meaning, and
// the two results. It aborts if the solver takes a case's results to be impossible.
#include "harness/base/util.h"
#include "harness/runner/symbolic/meaning.h"
#include "harness/search/proof/solver.h"
#include "harness/search/proof/walk.h"

#include <stdio.h>

enum { SOLVED_EVERY = 127 };

typedef struct {
  char opcode[64];
  uint64_t cases, is_atomic, has_second, result_bits, bits[4];
} form;

static nf_exprs g;
static nf_walk walk;

static nf_expr operand(void *values, nf_expr leaf) {
  return nf_like(&g, leaf, ((uint64_t *)values)[g.nodes[leaf].value]);
}

static void require_possible(const nf_expr *in, uint64_t *values, const nf_expr *results,
                             const nf_expr *folded) {
  nf_solver *solver = nf_solver_new(&g, false, 0);
  for (int i = 0; i < 4 && in[i]; i++)
    nf_solver_require(solver, (nf_expr[]){nf_equals(&g, in[i], values[i])}, 1);
  for (int i = 0; i < 2 && results[i]; i++)
    nf_solver_require(solver, (nf_expr[]){nf_equal(&g, results[i], folded[i])}, 1);
  if (nf_solve(solver, -1) != NF_POSSIBLE)
    abort();
  nf_solver_free(solver);
}

// One operand is a constant in some cases, as other rules of simplification then apply.
static void answer(const form *f, const nf_meaning *m, uint64_t number, uint64_t values[4],
                   uint64_t words[3]) {
  nf_expr in[4] = {0}, results[2] = {0};
  for (uint64_t i = 0; i < 4 && f->bits[i]; i++) {
    values[i] = f->bits[i] == 1 ? values[i] != 0 : values[i] & nf_ones((int)f->bits[i]);
    in[i] = i == number % 5 ? nf_literal(&g, (int)f->bits[i], values[i])
                            : nf_leaf(&g, NF_X_VARIABLE, (int)f->bits[i], i);
  }
  bool has_meaning = nf_compute(&g, m, in, results);
  for (int i = 3; !has_meaning && i > 0; i--) { // some operands have to be constants
    in[i] = in[i] ? nf_like(&g, in[i], values[i]) : 0;
    has_meaning = nf_compute(&g, m, in, results);
  }
  if (!has_meaning)
    return;
  nf_expr folded[2] = {results[0], results[1]};
  nf_substitute(&g, &walk, folded, 1 + (results[1] != 0), operand, values);
  if (number % SOLVED_EVERY == 0)
    require_possible(in, values, results, folded);
  const nf_expr first = nf_resize(&g, folded[0], (int)f->result_bits, m->to.kind == 's');
  words[0] = true;
  words[1] = g.nodes[first].value;
  words[2] = f->has_second ? g.nodes[folded[1]].value : 0;
  if (f->is_atomic) {
    words[2] = words[1];
    words[1] = values[0];
  }
}

int main(void) {
  for (form f; fread(&f, sizeof f, 1, stdin) == 1;) {
    const nf_meaning m = nf_meaning_of(f.opcode);
    nf_exprs_clear(&g);
    for (uint64_t i = 0, values[4]; i < f.cases && fread(values, sizeof values, 1, stdin); i++) {
      uint64_t words[3] = {0};
      answer(&f, &m, i, values, words);
      fwrite(words, sizeof words, 1, stdout);
    }
  }
  nf_exprs_free(&g);
  nf_walk_free(&walk);
  return 0;
}
