#include "harness/search/proof/solver.h"

#include "harness/base/process.h"
#include "harness/search/proof/orders.h"

#include <ccadical.h>

// A bit is a literal of the solver's. Past this many variables, it is not asked.
enum { YES = 1, NO = -1, MOST_VARIABLES = 1 << 20 };
enum { MOST_LAWS = 1 << 18 }; // of order, where the conflicts are limited

struct nf_solver {
  nf_exprs *g;
  CCaDiCaL *sat;
  double deadline;
  int variables;
  nf_table gates; // a note is the gate's output
  nf_table nodes; // and here, where the node's bits start, from 1
  nf_word_list bits;
  nf_orders orders;
  int64_t laws;
};

static void add_clause(nf_solver *s, int a, int b, int c) {
  ccadical_add(s->sat, a);
  ccadical_add(s->sat, b);
  if (c)
    ccadical_add(s->sat, c);
  ccadical_add(s->sat, 0);
}

// The one gate. `test ? a : b`
static int pick(nf_solver *s, int test, int a, int b) {
  if (test < 0)
    return pick(s, -test, b, a);
  a = a == test ? YES : a == -test ? NO : a;
  b = b == test ? NO : b == -test ? YES : b;
  if (test == YES || a == b)
    return a;
  if (abs(a) == YES && abs(b) == YES)
    return a * test;
  if (a < 0)
    return -pick(s, test, -a, -b);
  if (a == -b && a < test)
    return pick(s, a, test, -test);
  const uint32_t gate =
      nf_table_add(&s->gates, (uint64_t[]){(uint64_t)test << 32 | (uint32_t)a, (uint64_t)b}, 2);
  if (s->gates.entries[gate].note)
    return (int)s->gates.entries[gate].note;
  const int out = ++s->variables;
  for (int sign = -1; sign <= 1; sign += 2) {
    add_clause(s, -test, sign * a, -sign * out);
    add_clause(s, test, sign * b, -sign * out);
    if (a != -b)
      add_clause(s, sign * a, sign * b, -sign * out);
  }
  s->gates.entries[gate].note = (uint64_t)out;
  return out;
}

static int both(nf_solver *s, int a, int b) { return pick(s, a, b, NO); }
static int differ(nf_solver *s, int a, int b) { return pick(s, a, -b, b); }

static void add(nf_solver *s, const int *a, const int *b, bool subtracts, int width, int *sum) {
  for (int i = 0, carry = subtracts ? YES : NO; i < width; i++) {
    const int x = a[i], is_odd = differ(s, x, subtracts ? -b[i] : b[i]);
    sum[i] = differ(s, is_odd, carry);
    carry = pick(s, is_odd, carry, x);
  }
}

static void multiply(nf_solver *s, const int *a, const int *b, int width, int *product) {
  int row[64];
  for (int i = 0; i < width; i++)
    product[i] = NO;
  for (int k = 0; k < width; k++) {
    for (int i = k; i < width; i++)
      row[i] = both(s, b[k], a[i - k]);
    add(s, product + k, row + k, false, width - k, product + k);
  }
}

static void shift(nf_solver *s, const nf_expr_node *n, const int *a, const int *by, int *out) {
  const int width = n->width, fill = n->op == NF_X_SHR && n->detail ? a[width - 1] : NO;
  int before[64];
  memcpy(out, a, (size_t)width * sizeof *out);
  for (int k = 0; k < width; k++) {
    const int distance = k < 6 ? 1 << k : 64;
    memcpy(before, out, (size_t)width * sizeof *out);
    for (int i = 0; i < width; i++) {
      const int from = n->op == NF_X_SHR ? i + distance : i - distance;
      out[i] = pick(s, by[k], from >= 0 && from < width ? before[from] : fill, before[i]);
    }
  }
}

static int compare(nf_solver *s, const nf_expr_node *n, const int *a, const int *b, int width) {
  int result = n->op == NF_X_EQUAL ? YES : NO;
  for (int i = 0; i < width; i++)
    result = pick(s, differ(s, a[i], b[i]),
                  n->op == NF_X_EQUAL           ? NO
                  : n->detail && i == width - 1 ? a[i]
                                                : b[i],
                  result);
  return result;
}

static int bit_of(nf_solver *s, const nf_expr_node *n, int in[3][64], int i) {
  const int *a = in[0], *b = in[1], low = nf_width(s->g, n->in[1]);
  switch (n->op) {
  case NF_X_CONSTANT:
    return n->value >> i & 1 ? YES : NO;
  case NF_X_SELECT:
    return pick(s, a[0], b[i], in[2][i]);
  case NF_X_NOT:
    return -a[i];
  case NF_X_EXTRACT:
    return a[n->value + (uint64_t)i];
  case NF_X_SIGN_EXTEND:
    return a[nf_min(i, nf_width(s->g, n->in[0]) - 1)];
  case NF_X_CONCAT:
    return i < low ? b[i] : a[i - low];
  case NF_X_AND:
    return both(s, a[i], b[i]);
  case NF_X_OR:
    return -both(s, -a[i], -b[i]);
  case NF_X_XOR:
    return differ(s, a[i], b[i]);
  case NF_X_EQUAL:
  case NF_X_LESS:
    return compare(s, n, a, b, low);
  default:
    return ++s->variables;
  }
}

static uint64_t *start_of(nf_solver *s, nf_expr x) {
  const uint32_t number = nf_table_add(&s->nodes, &(uint64_t){x}, 1);
  return &s->nodes.entries[number].note;
}

static void encode_node(nf_solver *s, nf_expr x, const nf_expr_node *n) {
  int in[3][64] = {{0}}, out[64] = {0};
  for (int k = 0; k < 3 && n->in[k]; k++) {
    const uint64_t *bits = s->bits.items + *start_of(s, n->in[k]) - 1;
    for (int i = 0; i < nf_width(s->g, n->in[k]); i++)
      in[k][i] = (int)bits[i];
  }
  if (n->op == NF_X_ADD || n->op == NF_X_SUB)
    add(s, in[0], in[1], n->op == NF_X_SUB, n->width, out);
  else if (n->op == NF_X_MUL)
    multiply(s, in[0], in[1], n->width, out);
  else if (n->op == NF_X_SHL || n->op == NF_X_SHR)
    shift(s, n, in[0], in[1], out);
  *start_of(s, x) = s->bits.count + 1;
  for (int i = 0; i < n->width; i++)
    nf_word_list_add(&s->bits, (uint64_t)(out[i] ? out[i] : bit_of(s, n, in, i)));
}

// The bits of an expression; NULL if it is too large.
static const uint64_t *encode(nf_solver *s, nf_expr root) {
  struct pending {
    nf_expr x, restated;
    bool is_begun, is_test, is_restated;
  } *stack = NULL;
  size_t depth = 0, room = 0;
  for (struct pending next = {*start_of(s, root) ? 0 : root}; next.x || depth;) {
    if (next.x && depth == room)
      stack = nf_realloc(stack, (room = 2 * room + 16) * sizeof *stack);
    if (next.x)
      stack[depth++] = next;
    struct pending *top = &stack[depth - 1];
    nf_expr_node n = s->g->nodes[top->x];
    top->restated = top->is_begun ? top->restated : nf_restate(&s->orders, s->g, n, top->is_test);
    top->is_begun = true;
    if (top->restated) // as all of its bits
      n = (nf_expr_node){NF_X_EXTRACT, n.width, .in = {top->restated}};
    int i = 0;
    while (i < 3 && (!n.in[i] || *start_of(s, n.in[i])))
      i++;
    const bool decides = n.op == NF_X_SELECT && (n.width > 1 || top->is_restated);
    next = (struct pending){i < 3 ? n.in[i] : 0, .is_test = top->is_test || (decides && !i),
                            top->restated || (decides && i)};
    if (s->variables >= MOST_VARIABLES)
      break;
    if (!next.x)
      encode_node(s, stack[--depth].x, &n);
  }
  free(stack);
  return depth ? NULL : s->bits.items + *start_of(s, root) - 1;
}

static int is_late(void *solver) {
  const double deadline = ((const nf_solver *)solver)->deadline;
  return nf_interrupted() || (deadline > 0 && nf_now() > deadline);
}

nf_solver *nf_solver_new(nf_exprs *g, bool has_chains, double deadline) {
  nf_solver *s = nf_alloc(sizeof *s);
  *s = (nf_solver){g, ccadical_init(), deadline, YES, .orders.keeps_tests = has_chains};
  ccadical_set_option(s->sat, "quiet", true);
  ccadical_set_option(s->sat, "lucky", false);
  ccadical_set_terminate(s->sat, s, is_late);
  add_clause(s, YES, YES, 0);
  return s;
}

void nf_solver_free(nf_solver *s) {
  ccadical_release(s->sat);
  nf_table_free(&s->orders.pairs);
  nf_table_free(&s->gates);
  nf_table_free(&s->nodes);
  free(s->bits.items);
  free(s);
}

void nf_solver_watch(nf_solver *s, nf_expr x) {
  const uint64_t *bits = encode(s, x);
  for (int i = 0; bits && i < nf_width(s->g, x); i++)
    ccadical_freeze(s->sat, (int)bits[i]);
}

void nf_solver_require(nf_solver *s, const nf_expr *any, int count) {
  for (int i = 0; i < count; i++)
    if (!encode(s, any[i]))
      return;
  for (int i = 0; i < count; i++)
    ccadical_add(s->sat, (int)s->bits.items[*start_of(s, any[i]) - 1]);
  ccadical_add(s->sat, 0);
}

static void require_law(void *solver, const nf_expr *any, int count) {
  ((nf_solver *)solver)->laws++;
  nf_solver_require(solver, any, count);
}

nf_answer nf_solve(nf_solver *s, int conflicts) {
  enum { SATISFIABLE = 10, UNSATISFIABLE = 20 };
  while (s->orders.stated < s->orders.pairs.count) {
    if (is_late(s) || (conflicts >= 0 && s->laws > MOST_LAWS))
      return NF_UNDECIDED;
    nf_state_laws(&s->orders, s->g, require_law, s);
  }
  if (s->variables >= MOST_VARIABLES)
    return NF_UNDECIDED;
  ccadical_limit(s->sat, "conflicts", conflicts);
  const int answer = ccadical_solve(s->sat);
  return answer == SATISFIABLE     ? NF_POSSIBLE
         : answer == UNSATISFIABLE ? NF_IMPOSSIBLE
                                   : NF_UNDECIDED;
}

uint64_t nf_solved_value(nf_solver *s, nf_expr x) {
  const uint64_t start = *start_of(s, x);
  uint64_t value = 0;
  for (int i = 0; start && i < nf_width(s->g, x); i++) {
    const int bit = (int)s->bits.items[start - 1 + (uint64_t)i];
    value |= (uint64_t)((ccadical_val(s->sat, abs(bit)) > 0) == (bit > 0)) << i;
  }
  return value;
}
