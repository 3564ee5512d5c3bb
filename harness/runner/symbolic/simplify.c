// The rules by which expressions are simplified. Above all, they take packed elements apart again.
#include "harness/runner/symbolic/expr.h"

static bool is_value(const nf_expr_node *x, uint64_t value) {
  return x->op == NF_X_CONSTANT && x->value == (value & nf_ones(x->width));
}

static bool are_opposite(const nf_exprs *g, nf_expr a, nf_expr b) {
  return (g->nodes[a].op == NF_X_NOT && g->nodes[a].in[0] == b) ||
         (g->nodes[b].op == NF_X_NOT && g->nodes[b].in[0] == a);
}

static nf_expr simplify_select(nf_exprs *g, nf_expr test, nf_expr a, nf_expr b) {
  const nf_expr_node t = g->nodes[test], x = g->nodes[a], y = g->nodes[b];
  if (t.op == NF_X_CONSTANT || a == b || (x.op == NF_X_CONSTANT && is_value(&y, x.value)))
    return test == NF_FALSE ? b : a;
  if (t.op == NF_X_NOT)
    return nf_select(g, t.in[0], b, a);
  if (x.op == NF_X_SELECT && x.in[0] == test)
    return nf_select(g, test, x.in[1], b);
  if (y.op == NF_X_SELECT && y.in[0] == test)
    return nf_select(g, test, a, y.in[2]);
  return a == NF_TRUE && b == NF_FALSE ? test : a == NF_FALSE && b == NF_TRUE ? nf_not(g, test) : 0;
}

static nf_expr simplify_extract(nf_exprs *g, nf_expr whole, int from, int width) {
  const nf_expr_node x = g->nodes[whole];
  if (x.op == NF_X_EXTRACT)
    return nf_extract(g, x.in[0], from + (int)x.value, width);
  if (x.op == NF_X_SIGN_EXTEND && from < nf_width(g, x.in[0]))
    return nf_resize(g, nf_extract(g, x.in[0], from, nf_width(g, x.in[0]) - from), width, true);
  if (x.op != NF_X_CONCAT)
    return 0;
  const int low = nf_width(g, x.in[1]);
  return from >= low           ? nf_extract(g, x.in[0], from - low, width)
         : from + width <= low ? nf_extract(g, x.in[1], from, width)
                               : nf_concat(g, nf_extract(g, x.in[0], 0, from + width - low),
                                           nf_extract(g, x.in[1], from, low - from));
}

static nf_expr simplify_concat(nf_exprs *g, nf_expr high, nf_expr low) {
  const nf_expr_node x = g->nodes[high], y = g->nodes[low];
  if (x.op == NF_X_EXTRACT && y.op == NF_X_EXTRACT && x.in[0] == y.in[0] &&
      x.value == y.value + y.width)
    return nf_extract(g, y.in[0], (int)y.value, x.width + y.width);
  if (x.op == NF_X_CONSTANT && y.op == NF_X_CONCAT && nf_is_constant(g, y.in[0]))
    return nf_concat(g, nf_concat(g, high, y.in[0]), y.in[1]);
  return 0;
}

// Applies an op to the upper and the lower parts of its operands, if they come apart.
static bool take_apart(nf_exprs *g, nf_expr_op op, nf_expr a, nf_expr b, nf_expr parts[2]) {
  const nf_expr_node x = g->nodes[a], y = g->nodes[b];
  if (x.op != NF_X_CONCAT || (y.op != NF_X_CONCAT && y.op != NF_X_CONSTANT))
    return false;
  const int low = nf_width(g, x.in[1]);
  const nf_expr others[] = {nf_extract(g, b, low, x.width - low), nf_extract(g, b, 0, low)};
  for (int i = 0; i < 2; i++)
    parts[i] = (op == NF_X_EQUAL ? nf_compare : nf_apply)(g, op, 0, x.in[i], others[i]);
  return true;
}

static nf_expr simplify_bitwise(nf_exprs *g, nf_expr_op op, nf_expr a, nf_expr b) {
  const nf_expr_node x = g->nodes[a], y = g->nodes[b];
  nf_expr parts[2];
  if (is_value(&y, 0))
    return op == NF_X_AND ? b : a;
  if (is_value(&y, ~0ULL))
    return op == NF_X_AND ? a : op == NF_X_OR ? b : nf_not(g, a);
  if (a == b)
    return op == NF_X_XOR ? nf_like(g, a, 0) : a;
  if (are_opposite(g, a, b))
    return nf_like(g, a, op == NF_X_AND ? 0 : ~0ULL);
  if (x.choice == NF_FLAG && y.choice == NF_FLAG)
    return nf_select(g, nf_apply(g, op, 0, nf_equals(g, a, 1), nf_equals(g, b, 1)),
                     nf_like(g, a, 1), nf_like(g, a, 0));
  return take_apart(g, op, a, b, parts) ? nf_concat(g, parts[0], parts[1]) : 0;
}

static nf_expr simplify_equal(nf_exprs *g, nf_expr a, nf_expr b) {
  nf_expr parts[2];
  if (a == b || are_opposite(g, a, b))
    return nf_truth(a == b);
  if (nf_width(g, a) == 1)
    return nf_not(g, nf_apply(g, NF_X_XOR, 0, a, b));
  return nf_is_constant(g, b) && take_apart(g, NF_X_EQUAL, a, b, parts)
             ? nf_and(g, parts[0], parts[1])
             : 0;
}

// A compiler tests the signs of two indices at once, with an `or` of them.
static nf_expr simplify_less(nf_exprs *g, nf_expr a, nf_expr b, bool is_signed) {
  const nf_expr_node x = g->nodes[a], y = g->nodes[b];
  if (a == b || (!is_signed && is_value(&y, 0)))
    return NF_FALSE;
  if (is_signed && is_value(&x, ~0ULL))
    return nf_not(g, nf_less(g, true, b, nf_like(g, b, 0)));
  return is_signed && is_value(&y, 0) && (x.op == NF_X_OR || x.op == NF_X_AND)
             ? nf_apply(g, x.op, 0, nf_less(g, true, x.in[0], b), nf_less(g, true, x.in[1], b))
             : 0;
}

static nf_expr shift_by(nf_exprs *g, nf_expr_node n, uint64_t by) {
  const int kept = by < n.width ? n.width - (int)by : 0;
  if (n.op == NF_X_SHR && n.detail)
    return nf_resize(g, kept ? nf_extract(g, n.in[0], (int)by, kept) : nf_sign_of(g, n.in[0]),
                     n.width, true);
  if (!kept || !by)
    return kept ? n.in[0] : nf_literal(g, n.width, 0);
  return n.op == NF_X_SHR
             ? nf_resize(g, nf_extract(g, n.in[0], (int)by, kept), n.width, false)
             : nf_concat(g, nf_extract(g, n.in[0], 0, kept), nf_literal(g, (int)by, 0));
}

static nf_expr simplify_float_test(nf_exprs *g, nf_expr_node n) {
  const nf_format *f = &nf_formats[n.detail];
  if (n.in[0] == n.in[1])
    return n.op == NF_X_FLOAT_LESS ? NF_FALSE : nf_not(g, nf_is_nan_as(g, n.detail, n.in[0]));
  for (int i = 0; i < 2; i++) {
    const nf_expr_node *x = &g->nodes[n.in[i]];
    if (x->op == NF_X_CONSTANT &&
        (nf_is_nan(f, x->value) || (n.op == NF_X_FLOAT_LESS && x->value == nf_extreme(f, i == 0))))
      return NF_FALSE;
  }
  return 0;
}

// A conversion, or a change of sign, makes no NaN and loses none.
static nf_expr simplify_nan_test(nf_exprs *g, nf_expr_node n) {
  const nf_expr_node x = g->nodes[n.in[0]];
  const nf_bits sign = nf_formats[n.detail].sign;
  if (x.op == NF_X_CONVERT && (x.value & 0xff) == n.detail)
    return nf_is_nan_as(g, x.detail, x.in[0]);
  return (x.op == NF_X_AND || x.op == NF_X_XOR) &&
                 is_value(&g->nodes[x.in[1]], sign - (x.op == NF_X_AND))
             ? nf_is_nan_as(g, n.detail, x.in[0])
             : 0;
}

static nf_expr simplify(nf_exprs *g, const nf_expr_node *n) {
  if (n->op >= NF_X_IS_NAN && nf_is_constant(g, n->in[0]) &&
      (!n->in[1] || nf_is_constant(g, n->in[1])))
    return nf_lower_float(g, *n);
  const nf_expr a = n->in[0], b = n->in[1];
  const nf_expr_node *x = &g->nodes[a], *y = &g->nodes[b];
  switch (n->op) {
  case NF_X_SELECT:
    return simplify_select(g, a, b, n->in[2]);
  case NF_X_NOT:
    return x->op == NF_X_NOT ? x->in[0] : 0;
  case NF_X_EXTRACT:
    return simplify_extract(g, a, (int)n->value, n->width);
  case NF_X_SIGN_EXTEND:
    return x->width == 1
               ? nf_select(g, a, nf_literal(g, n->width, ~0ULL), nf_literal(g, n->width, 0))
               : 0;
  case NF_X_CONCAT:
    return simplify_concat(g, a, b);
  case NF_X_AND:
  case NF_X_OR:
  case NF_X_XOR:
    return simplify_bitwise(g, n->op, a, b);
  case NF_X_EQUAL:
    return simplify_equal(g, a, b);
  case NF_X_ADD:
  case NF_X_SUB:
    return is_value(y, 0) ? a : 0;
  case NF_X_MUL:
    return is_value(y, 0) ? b : is_value(y, 1) ? a : 0;
  case NF_X_SHL:
  case NF_X_SHR:
    return y->op == NF_X_CONSTANT ? shift_by(g, *n, y->value) : 0;
  case NF_X_LESS:
    return simplify_less(g, a, b, n->detail);
  case NF_X_IS_NAN:
    return simplify_nan_test(g, *n);
  case NF_X_FLOAT_LESS:
  case NF_X_FLOAT_EQUAL:
    return simplify_float_test(g, *n);
  default:
    return 0;
  }
}

void nf_exprs_clear(nf_exprs *g) { nf_exprs_reset(g, simplify); }
