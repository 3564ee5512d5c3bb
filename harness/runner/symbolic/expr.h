// Expressions over bit vectors, in a graph that holds each one once. They are simplified as they
// are made, and a node's inputs always have lower numbers than it has.
#ifndef NF_EXPR_H
#define NF_EXPR_H

#include "reference/dtype.h"

// A node's number. 0 is none.
typedef uint32_t nf_expr;
enum { NF_FALSE = 1, NF_TRUE };

typedef enum {
  NF_X_CONSTANT, // `detail` is set for a literal: one that stands in the code, and is not computed
  NF_X_ELEMENT,  // of the call's inputs, with the number `value`
  NF_X_VARIABLE, // any bits
  NF_X_SELECT,   // a predicate, and the values for true and for false
  NF_X_NOT,
  NF_X_EXTRACT, // from bit `value` up
  NF_X_SIGN_EXTEND,
  NF_X_CONCAT, // the upper part, and the lower
  NF_X_AND,
  NF_X_OR,
  NF_X_XOR,
  NF_X_ADD,
  NF_X_MUL,
  NF_X_EQUAL,
  NF_X_SUB,
  NF_X_SHL,
  // For these five, `detail` is set if the operands are signed.
  NF_X_SHR,
  NF_X_LESS,
  NF_X_MUL_HIGH,
  NF_X_DIV,
  NF_X_REM,
  // For these, `detail` is the nf_dtype of the operands.
  NF_X_IS_NAN,
  NF_X_FLOAT_LESS,
  NF_X_FLOAT_EQUAL,
  NF_X_EXTREME, // PTX's min or max; `value` has NF_IS_MAX and NF_KEEPS_NAN
  NF_X_CONVERT, // `value` has the result's nf_dtype, and NF_SATURATES
  NF_X_MAPPED,  // only ever a key of the table: see nf_map_leaves
} nf_expr_op;
enum { NF_IS_MAX = 1, NF_KEEPS_NAN = 2, NF_SATURATES = 0x100 };

typedef struct {
  uint8_t op, width, detail;
  // A choice is a tree of selects with only constants as its leaves, as an index is. A flag is one
  // whose leaves are 0 and 1.
  enum __attribute__((packed)) { NF_NO_CHOICE, NF_CHOICE, NF_FLAG } choice;
  nf_expr in[3];
  uint64_t value;
} nf_expr_node;

// Gives a simpler expression for a node, or 0.
typedef struct nf_exprs nf_exprs;
typedef nf_expr nf_simplifier(nf_exprs *g, const nf_expr_node *node);

struct nf_exprs {
  nf_simplifier *simplify;
  nf_expr_node *nodes;
  uint32_t count, capacity;
  struct nf_expr_request *requests;
  uint32_t *users, *buckets; // lists of those
  uint32_t request_count, request_room, hashed, bucket_mask;
  uint64_t variables, maps;
  // Computed constants below `positions`, but for `length`, may be positions of elements.
  uint64_t positions, length;
};

// Variables with lower numbers are for the caller to name.
enum { NF_NAMED_VARIABLES = 8 };

// Call one of these before the first use, too. The second has the rules of simplify.c.
void nf_exprs_reset(nf_exprs *g, nf_simplifier *simplify);
void nf_exprs_clear(nf_exprs *g);
void nf_exprs_free(nf_exprs *g);

nf_expr nf_make(nf_exprs *g, nf_expr_node node);
// Replaces each leaf of a choice by what `map` gives for its value. `tag` is from nf_new_map, and
// stands for `map` and `context`: what was mapped under it is not mapped again.
typedef nf_expr nf_leaf_map(void *context, uint64_t value);
nf_expr nf_map_leaves(nf_exprs *g, nf_expr choice, uint64_t tag, nf_leaf_map *map, void *context);
static inline uint64_t nf_new_map(nf_exprs *g) { return ++g->maps; }

static inline uint64_t nf_ones(int width) { return ~0ULL >> (64 - width); }
static inline int nf_width(const nf_exprs *g, nf_expr x) { return g->nodes[x].width; }
static inline bool nf_is_constant(const nf_exprs *g, nf_expr x) {
  return g->nodes[x].op == NF_X_CONSTANT;
}
static inline bool nf_is_choice(const nf_exprs *g, nf_expr x) { return g->nodes[x].choice; }

static inline nf_expr nf_constant_expr(nf_exprs *g, int width, uint64_t value, bool is_literal) {
  return width == 1 ? NF_FALSE + (nf_expr)(value & 1)
                    : nf_make(g, (nf_expr_node){NF_X_CONSTANT, (uint8_t)width, is_literal,
                                                .value = value & nf_ones(width)});
}
static inline nf_expr nf_literal(nf_exprs *g, int width, uint64_t value) {
  return nf_constant_expr(g, width, value, true);
}
static inline nf_expr nf_leaf(nf_exprs *g, nf_expr_op op, int width, uint64_t number) {
  return nf_make(g, (nf_expr_node){op, (uint8_t)width, .value = number});
}
static inline nf_expr nf_new_variable(nf_exprs *g, int width) {
  return nf_leaf(g, NF_X_VARIABLE, width, g->variables++);
}

// An op whose result is as wide as its operands, and one whose result is a predicate.
static inline nf_expr nf_apply(nf_exprs *g, nf_expr_op op, int detail, nf_expr a, nf_expr b) {
  return nf_make(g, (nf_expr_node){op, g->nodes[a].width, (uint8_t)detail, .in = {a, b}});
}
static inline nf_expr nf_compare(nf_exprs *g, nf_expr_op op, int detail, nf_expr a, nf_expr b) {
  return nf_make(g, (nf_expr_node){op, 1, (uint8_t)detail, .in = {a, b}});
}

static inline nf_expr nf_select(nf_exprs *g, nf_expr test, nf_expr a, nf_expr b) {
  return nf_make(g, (nf_expr_node){NF_X_SELECT, g->nodes[a].width, .in = {test, a, b}});
}
static inline nf_expr nf_not(nf_exprs *g, nf_expr a) {
  return a <= NF_TRUE                 ? NF_FALSE + NF_TRUE - a
         : g->nodes[a].op == NF_X_NOT ? g->nodes[a].in[0]
                                      : nf_apply(g, NF_X_NOT, 0, a, 0);
}
static inline nf_expr nf_and(nf_exprs *g, nf_expr a, nf_expr b) {
  return a == NF_TRUE ? b : b == NF_TRUE ? a : nf_apply(g, NF_X_AND, 0, a, b);
}
static inline nf_expr nf_or(nf_exprs *g, nf_expr a, nf_expr b) {
  return a == NF_FALSE ? b : b == NF_FALSE ? a : nf_apply(g, NF_X_OR, 0, a, b);
}
static inline nf_expr nf_implies(nf_exprs *g, nf_expr a, nf_expr b) {
  return nf_or(g, nf_not(g, a), b);
}
static inline nf_expr nf_equal(nf_exprs *g, nf_expr a, nf_expr b) {
  return nf_compare(g, NF_X_EQUAL, 0, a, b);
}
static inline nf_expr nf_less(nf_exprs *g, bool is_signed, nf_expr a, nf_expr b) {
  return nf_compare(g, NF_X_LESS, is_signed, a, b);
}
static inline nf_expr nf_truth(bool is_true) { return is_true ? NF_TRUE : NF_FALSE; }
// A literal as wide as `x`.
static inline nf_expr nf_like(nf_exprs *g, nf_expr x, uint64_t value) {
  return nf_literal(g, nf_width(g, x), value);
}
static inline nf_expr nf_equals(nf_exprs *g, nf_expr x, uint64_t value) {
  return nf_equal(g, x, nf_like(g, x, value));
}
static inline nf_expr nf_with(nf_exprs *g, nf_expr_op op, nf_expr x, uint64_t value) {
  return nf_apply(g, op, 0, x, nf_like(g, x, value));
}
static inline nf_expr nf_extract(nf_exprs *g, nf_expr x, int from, int width) {
  return nf_make(g, (nf_expr_node){NF_X_EXTRACT, (uint8_t)width, .in = {x}, (uint64_t)from});
}
static inline nf_expr nf_sign_of(nf_exprs *g, nf_expr x) {
  return nf_extract(g, x, nf_width(g, x) - 1, 1);
}
static inline nf_expr nf_concat(nf_exprs *g, nf_expr high, nf_expr low) {
  return nf_make(g, (nf_expr_node){NF_X_CONCAT, (uint8_t)(nf_width(g, high) + nf_width(g, low)),
                                   .in = {high, low}});
}
// Cuts or extends.
static inline nf_expr nf_resize(nf_exprs *g, nf_expr x, int width, bool is_signed) {
  return width == nf_width(g, x)  ? x
         : width < nf_width(g, x) ? nf_extract(g, x, 0, width)
         : is_signed ? nf_make(g, (nf_expr_node){NF_X_SIGN_EXTEND, (uint8_t)width, .in = {x}})
                     : nf_concat(g, nf_literal(g, width - nf_width(g, x), 0), x);
}

// Floats. An integer is never a NaN.
static inline nf_expr nf_is_nan_as(nf_exprs *g, nf_dtype type, nf_expr x) {
  return nf_formats[type].is_integer ? NF_FALSE : nf_compare(g, NF_X_IS_NAN, type, x, 0);
}
static inline nf_expr nf_magnitude_of(nf_exprs *g, nf_expr x) {
  return nf_with(g, NF_X_AND, x, nf_ones(nf_width(g, x) - 1));
}
// Whether it is a zero or a subnormal.
static inline nf_expr nf_is_tiny(nf_exprs *g, nf_dtype type, nf_expr x) {
  const int mantissa = nf_formats[type].mantissa;
  return nf_equals(g, nf_extract(g, x, mantissa, nf_width(g, x) - 1 - mantissa), 0);
}
static inline nf_expr nf_flushed(nf_exprs *g, nf_dtype type, nf_expr x) {
  return nf_select(g, nf_is_tiny(g, type, x), nf_with(g, NF_X_AND, x, nf_formats[type].sign), x);
}
// As PTX's cvt.rn does it. Between equal types, it changes only the bits of a NaN.
static inline nf_expr nf_convert(nf_exprs *g, nf_dtype from, unsigned to, nf_expr x) {
  return nf_make(g, (nf_expr_node){NF_X_CONVERT, (uint8_t)(8 * nf_formats[to & 0xff].size),
                                   (uint8_t)from, .in = {x}, to});
}

// The same as a node of an op on floats, in simpler ops.
nf_expr nf_lower_float(nf_exprs *g, nf_expr_node node);

#endif
