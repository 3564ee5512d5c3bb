#include "harness/search/proof/orders.h"

enum { MOST_MOVED = 20000, MOST_PAIRS = 4000 };

// The op that says which of two values is less, and its detail. For NF_X_EQUAL there is no order.
typedef struct {
  nf_expr_op op;
  int detail;
} order;

static void note_pair(nf_orders *o, order by, nf_expr a, nf_expr b) {
  if (o->pairs.count < MOST_PAIRS)
    nf_table_add(
        &o->pairs,
        (uint64_t[]){(uint64_t)by.op << 8 | (uint64_t)by.detail, a < b ? a : b, a < b ? b : a}, 3);
}

static bool has_literal(const nf_exprs *g, const nf_expr_node *n, int input, uint64_t value) {
  return nf_is_constant(g, n->in[input]) && g->nodes[n->in[input]].value == value;
}

// The same test of what both operands are made from, in a way that keeps their order; or 0.
static nf_expr on_sources(nf_exprs *g, nf_expr_node n) {
  const nf_expr_node x = g->nodes[n.in[0]], y = g->nodes[n.in[1]];
  const bool is_of_floats = n.op > NF_X_IS_NAN;
  if (x.op != y.op || !x.in[0] || nf_width(g, x.in[0]) != nf_width(g, y.in[0]))
    return 0;
  if (x.op == NF_X_CONCAT && !is_of_floats && has_literal(g, &x, 0, 0) && has_literal(g, &y, 0, 0))
    return nf_compare(g, n.op, false, x.in[1], y.in[1]);
  if (x.op == NF_X_SIGN_EXTEND && !is_of_floats)
    return nf_compare(g, n.op, n.detail, x.in[0], y.in[0]);
  if (!is_of_floats)
    return 0;
  const nf_bits sign = nf_formats[n.detail].sign;
  if (x.op == NF_X_XOR && has_literal(g, &x, 1, sign) && has_literal(g, &y, 1, sign))
    return nf_compare(g, n.op, n.detail, y.in[0], x.in[0]);
  if (x.op == NF_X_CONCAT && n.detail == NF_F32 && nf_width(g, x.in[0]) == 16 &&
      has_literal(g, &x, 1, 0) && has_literal(g, &y, 1, 0))
    return nf_compare(g, n.op, NF_BF16, x.in[0], y.in[0]);
  const bool is_exact = x.op == NF_X_CONVERT && x.detail == y.detail && x.value == n.detail &&
                        y.value == n.detail && nf_width(g, x.in[0]) <= x.width;
  return is_exact ? nf_compare(g, n.op, x.detail, x.in[0], y.in[0]) : 0;
}

// The test of each value that an operand selects from; or 0.
static nf_expr on_arms(nf_exprs *g, nf_expr_node n) {
  for (int i = 0; i < 2; i++)
    if (g->nodes[n.in[i]].op == NF_X_EXTREME)
      n.in[i] = nf_lower_float(g, g->nodes[n.in[i]]);
  const nf_expr_node x = g->nodes[n.in[0]], y = g->nodes[n.in[1]];
  if (x.op != NF_X_SELECT && y.op != NF_X_SELECT)
    return 0;
  const nf_expr test =
      y.op != NF_X_SELECT || (x.op == NF_X_SELECT && n.in[0] > n.in[1]) ? x.in[0] : y.in[0];
  nf_expr arms[2];
  for (int arm = 0; arm < 2; arm++) {
    nf_expr_node own = n;
    own.in[0] = x.op == NF_X_SELECT && x.in[0] == test ? x.in[1 + arm] : n.in[0];
    own.in[1] = y.op == NF_X_SELECT && y.in[0] == test ? y.in[1 + arm] : n.in[1];
    arms[arm] = nf_make(g, own);
  }
  return nf_select(g, test, arms[0], arms[1]);
}

// An op on one value is moved down too, so that a test of its result can be.
static nf_expr of_arms(nf_exprs *g, nf_expr x, int depth) {
  nf_expr_node n = g->nodes[x];
  const int which = n.in[1] && nf_is_constant(g, n.in[0]);
  if (n.op <= NF_X_SELECT || n.op == NF_X_EXTREME || !depth ||
      (n.in[1] && !nf_is_constant(g, n.in[!which])))
    return n.op == NF_X_EXTREME ? nf_lower_float(g, n) : x;
  const nf_expr inner = of_arms(g, n.in[which], depth - 1);
  const nf_expr_node from = g->nodes[inner];
  if (from.op != NF_X_SELECT)
    return x;
  nf_expr arms[2];
  for (int arm = 0; arm < 2; arm++) {
    n.in[which] = from.in[1 + arm];
    arms[arm] = nf_make(g, n);
  }
  return nf_select(g, from.in[0], arms[0], arms[1]);
}

nf_expr nf_restate(nf_orders *o, nf_exprs *g, nf_expr_node n, bool is_test) {
  enum { DEPTH = 4 };
  const bool compares =
      n.op == NF_X_EQUAL || n.op == NF_X_LESS || (n.op >= NF_X_IS_NAN && n.op < NF_X_EXTREME);
  const order by = {n.op == NF_X_FLOAT_EQUAL ? NF_X_FLOAT_LESS : n.op, n.detail};
  const bool is_pair = compares && n.in[1] && nf_width(g, n.in[0]) > 1;
  if (is_pair && o->keeps_tests)
    note_pair(o, by, n.in[0], n.in[1]);
  if (compares && o->moved < MOST_MOVED && !(is_pair && is_test && o->keeps_tests)) {
    nf_expr_node selecting = n;
    for (int i = 0; i < 2 && n.in[i]; i++)
      selecting.in[i] = of_arms(g, n.in[i], DEPTH);
    const nf_expr moved =
        memcmp(&selecting, &n, sizeof n) != 0 ? nf_make(g, selecting) : on_arms(g, n);
    if (moved) {
      o->moved++;
      return moved;
    }
  }
  if (is_pair) {
    note_pair(o, by, n.in[0], n.in[1]);
    const nf_expr plainer = on_sources(g, n);
    if (plainer)
      return plainer;
  }
  return n.op >= NF_X_IS_NAN ? nf_lower_float(g, n) : 0;
}

typedef struct {
  nf_exprs *g;
  order by;
  nf_law_taker *take;
  void *context;
} laws;

static nf_expr is_less(const laws *l, nf_expr a, nf_expr b) {
  return l->by.op == NF_X_EQUAL ? NF_FALSE : nf_compare(l->g, l->by.op, l->by.detail, a, b);
}

static nf_expr ties(const laws *l, nf_expr a, nf_expr b) {
  return l->by.op == NF_X_FLOAT_LESS ? nf_compare(l->g, NF_X_FLOAT_EQUAL, l->by.detail, a, b)
                                     : nf_equal(l->g, a, b);
}

// If both premises hold, so does the consequence.
static void state(const laws *l, nf_expr first, nf_expr second, nf_expr consequence) {
  if (first != NF_FALSE && second != NF_FALSE)
    l->take(l->context, (nf_expr[]){nf_not(l->g, first), nf_not(l->g, second), consequence}, 3);
}

static void state_for_pair(const laws *l, nf_expr a, nf_expr b) {
  nf_exprs *g = l->g;
  const bool is_of_floats = l->by.op == NF_X_FLOAT_LESS;
  const nf_expr outcomes[] = {is_less(l, a, b), is_less(l, b, a), ties(l, a, b),
                              is_of_floats ? nf_is_nan_as(g, l->by.detail, a) : NF_FALSE,
                              is_of_floats ? nf_is_nan_as(g, l->by.detail, b) : NF_FALSE};
  l->take(l->context, outcomes, NF_COUNT(outcomes));
  for (int i = 0; i < 3; i++)
    for (int k = i + 1; k < NF_COUNT(outcomes); k++)
      state(l, outcomes[i], outcomes[k], NF_FALSE);
  for (int i = 3; is_of_floats && i < 5; i++)
    state(l, nf_equal(g, a, b), nf_not(g, outcomes[i]), outcomes[2]);
}

static void state_for_three(const laws *l, const nf_expr values[3]) {
  for (int i = 0; i < 6; i++) {
    const nf_expr a = values[i / 2], b = values[(i / 2 + 1 + i % 2) % 3],
                  c = values[(i / 2 + 2 - i % 2) % 3];
    state(l, is_less(l, a, b), is_less(l, b, c), is_less(l, a, c));
    state(l, is_less(l, a, b), ties(l, b, c), is_less(l, a, c));
    state(l, ties(l, a, b), is_less(l, b, c), is_less(l, a, c));
    if (a < c)
      state(l, ties(l, a, b), ties(l, b, c), ties(l, a, c));
  }
}

// The value that an earlier pair compares with `x`, or 0.
static nf_expr partner(const nf_orders *o, uint32_t pair, uint64_t by, nf_expr x) {
  const uint64_t *words = nf_table_words(&o->pairs, pair);
  return (nf_expr)(words[0] != by ? 0 : words[1] == x ? words[2] : words[2] == x ? words[1] : 0);
}

void nf_state_laws(nf_orders *o, nf_exprs *g, nf_law_taker *take, void *context) {
  const uint64_t *words = nf_table_words(&o->pairs, ++o->stated), by = words[0];
  const nf_expr a = (nf_expr)words[1], b = (nf_expr)words[2];
  const laws l = {g, {(nf_expr_op)(by >> 8), (int)(by & 0xff)}, take, context};
  if (l.by.op != NF_X_EQUAL)
    state_for_pair(&l, a, b);
  for (uint32_t i = 1; i < o->stated; i++) {
    const nf_expr c = partner(o, i, by, a);
    const uint32_t third =
        c ? nf_table_find(&o->pairs, (uint64_t[]){by, b < c ? b : c, b < c ? c : b}, 3) : 0;
    if (third && third < o->stated)
      state_for_three(&l, (nf_expr[]){a, b, c});
  }
}
