#include "harness/search/proof/rereads.h"

#include "harness/search/proof/solver.h"

enum { NO_ELEMENT = 0, SEVERAL = -1, MOST_NODES = 500, MOST_CONFLICTS = 5000 };

typedef struct {
  int64_t element;  // the one that it depends on, from 1; or one of the two above
  nf_expr constant; // for a test: what it always is, or itself; 0 until that is asked
  uint32_t copying; // in which copy it last was
  nf_expr copy;
} node_facts;

typedef struct {
  nf_problem *p;
  nf_table *answers;
  node_facts *facts;
  nf_expr described;    // the nodes below this have their facts
  nf_expr *first_tests; // of each element
  nf_exprs part;
  uint32_t copies, visits;
} pruning;

static void describe_new_nodes(pruning *r) {
  const nf_exprs *g = &r->p->g;
  if (r->described < g->count)
    r->facts = nf_realloc(r->facts, g->capacity * sizeof *r->facts);
  for (; r->described < g->count; r->described++) {
    const nf_expr_node *n = &g->nodes[r->described];
    int64_t element = n->op == NF_X_ELEMENT ? (int64_t)n->value + 1 : NO_ELEMENT;
    for (int i = 0; i < 3 && n->in[i]; i++) {
      const int64_t own = r->facts[n->in[i]].element;
      element = !own || own == element ? element : element ? SEVERAL : own;
    }
    r->facts[r->described] = (node_facts){element};
  }
}

// The first test of an element that this one compares too, or 0.
static nf_expr earlier_test(pruning *r, nf_expr test, nf_expr x, int depth) {
  const nf_expr_node *n = &r->p->g.nodes[x];
  const int64_t element = r->facts[x].element;
  if (element > 0) {
    nf_expr *first = &r->first_tests[element - 1];
    *first = *first ? *first : test;
    return *first == test ? 0 : *first;
  }
  nf_expr found = 0;
  for (int i = 0; i < 3 && n->in[i] && n->width == 1 && depth; i++) {
    const nf_expr own = earlier_test(r, test, n->in[i], depth - 1);
    found = own ? own : found;
  }
  return found;
}

// Copies what was selected since that test. What came before may be any bits, as may an index.
static nf_expr copy(pruning *r, nf_expr x, nf_expr since) {
  nf_expr_node n = r->p->g.nodes[x];
  node_facts *facts = &r->facts[x];
  if (facts->copying == r->copies || ++r->visits > MOST_NODES)
    return facts->copying == r->copies ? facts->copy : nf_new_variable(&r->part, n.width);
  const bool is_selected = n.op == NF_X_SELECT || n.op == NF_X_EXTREME;
  const bool is_free = n.op == NF_X_ELEMENT || n.op == NF_X_VARIABLE ||
                       (is_selected && (n.choice || (x < since && facts->element == SEVERAL))) ||
                       (n.op == NF_X_CONSTANT && !n.detail && n.value < r->p->g.positions);
  for (int i = 0; i < 3 && n.in[i] && !is_free; i++)
    n.in[i] = copy(r, n.in[i], since);
  facts->copying = r->copies;
  return facts->copy = is_free ? nf_new_variable(&r->part, n.width) : nf_make(&r->part, n);
}

static bool can_be(pruning *r, nf_expr x) {
  nf_solver *solver = nf_solver_new(&r->part, true, r->p->deadline);
  nf_solver_require(solver, &x, 1);
  const nf_answer answer = nf_solve(solver, MOST_CONFLICTS);
  nf_solver_free(solver);
  return answer != NF_IMPOSSIBLE;
}

static nf_expr as_constant(pruning *r, nf_expr test) {
  enum { DEPTH = 6, VARIES = NF_TRUE + 1 };
  const nf_expr since = r->facts[test].element == SEVERAL ? earlier_test(r, test, test, DEPTH) : 0;
  if (!since)
    return test;
  nf_exprs_clear(&r->part);
  r->copies++;
  r->visits = 0;
  const nf_expr own = copy(r, test, since);
  if (r->visits > MOST_NODES || own + 1 != r->part.count)
    return own <= NF_TRUE ? own : test;
  const uint32_t form = nf_table_add(r->answers, (const uint64_t *)r->part.nodes,
                                     r->part.count * sizeof *r->part.nodes / 8);
  uint64_t *answer = &r->answers->entries[form].note;
  if (!*answer)
    *answer = !can_be(r, own) ? NF_FALSE : !can_be(r, nf_not(&r->part, own)) ? NF_TRUE : VARIES;
  return *answer == VARIES ? test : (nf_expr)*answer;
}

void nf_drop_rereads(nf_problem *p, nf_table *answers) {
  pruning r = {p, answers, .first_tests = nf_alloc(2 * (size_t)p->elements * sizeof(nf_expr))};
  uint64_t *nodes = p->nodes.items;
  r.facts = nf_alloc(p->g.capacity * sizeof *r.facts);
  describe_new_nodes(&r);
  for (uint32_t x = 1; x < p->result->node_count; x++) {
    nf_expr_node n = p->result->nodes[x];
    for (int i = 0; i < 3; i++)
      n.in[i] = (nf_expr)nodes[n.in[i]];
    if (n.op == NF_X_SELECT) {
      if (!r.facts[n.in[0]].constant)
        r.facts[n.in[0]].constant = as_constant(&r, n.in[0]);
      n.in[0] = r.facts[n.in[0]].constant;
    }
    nodes[x] = n.in[0] ? nf_make(&p->g, n) : nodes[x];
    describe_new_nodes(&r);
  }
  p->kernel_nodes = p->g.count;
  p->has_no_rereads = true;
  nf_exprs_free(&r.part);
  free(r.first_tests);
  free(r.facts);
}
