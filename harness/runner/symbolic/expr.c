// Keeps the nodes, folds constants, and moves ops on choices down to their leaves.
#include "harness/runner/symbolic/expr.h"

#include "harness/base/util.h"

// What was asked for, and what that came to. Most nodes have few users, so the first few requests
// are listed at their newest input, where they are near in memory. The others are in a hash table.
typedef struct nf_expr_request {
  nf_expr_node key;
  nf_expr result;
  uint32_t next;
} request;
enum { MOST_LISTED = 8 };

static bool is_request_for(const request *r, const nf_expr_node *key) {
  return r->key.in[0] == key->in[0] && r->key.in[1] == key->in[1] && r->key.in[2] == key->in[2] &&
         r->key.op == key->op && r->key.value == key->value && r->key.width == key->width &&
         r->key.detail == key->detail;
}

static uint32_t *bucket_of(const nf_exprs *g, const nf_expr_node *key) {
  const uint64_t inputs =
      ((uint64_t)key->in[0] << 32 | key->in[1]) * 0x9e3779b97f4a7c15 + key->in[2];
  const uint64_t kind = (uint64_t)key->op << 16 | (uint64_t)key->width << 8 | key->detail;
  return &g->buckets[((inputs + kind * 0x94d049bb133111eb + key->value) * 0xbf58476d1ce4e5b9 >>
                      32) &
                     g->bucket_mask];
}

// The list that has the request, or that it is to join.
static uint32_t *list_of(const nf_exprs *g, const nf_expr_node *key, nf_expr *result) {
  nf_expr newest = 0;
  for (int i = 0; i < 3; i++)
    newest = key->in[i] > newest && !nf_is_constant(g, key->in[i]) ? key->in[i] : newest;
  uint32_t *list = newest ? &g->users[newest] : bucket_of(g, key);
  for (uint32_t at = *list, passed = 0; at;) {
    if (is_request_for(&g->requests[at], key)) {
      *result = g->requests[at].result;
      return list;
    }
    at = newest && ++passed == MOST_LISTED ? *(list = bucket_of(g, key)) : g->requests[at].next;
  }
  *result = 0;
  return list;
}

static nf_expr recall(const nf_exprs *g, const nf_expr_node *key) {
  nf_expr result;
  list_of(g, key, &result);
  return result;
}

static void resize_buckets(nf_exprs *g, uint32_t count) {
  uint32_t *old = g->buckets;
  const uint32_t old_count = old ? g->bucket_mask + 1 : 0;
  g->buckets = nf_alloc(count * sizeof *old);
  g->bucket_mask = count - 1;
  for (uint32_t i = 0; i < old_count; i++) {
    for (uint32_t at = old[i], next; at; at = next) {
      uint32_t *bucket = bucket_of(g, &g->requests[at].key);
      next = g->requests[at].next;
      g->requests[at].next = *bucket;
      *bucket = at;
    }
  }
  free(old);
}

static nf_expr remember(nf_exprs *g, const nf_expr_node *key, nf_expr result) {
  if (g->hashed > g->bucket_mask)
    resize_buckets(g, 4 * (g->bucket_mask + 1));
  if (g->request_count >= g->request_room)
    g->requests = nf_realloc(g->requests, (size_t)(g->request_room = 2 * g->request_room + 256) *
                                              sizeof(request));
  uint32_t *list = list_of(g, key, &(nf_expr){0});
  g->hashed += (uintptr_t)list - (uintptr_t)g->buckets <= g->bucket_mask * sizeof *list;
  g->requests[g->request_count] = (request){*key, result, *list};
  *list = g->request_count++;
  return result;
}

static nf_expr append(nf_exprs *g, const nf_expr_node *node) {
  if (g->count == g->capacity) {
    g->nodes = nf_realloc(g->nodes, (size_t)(g->capacity = 2 * g->capacity + 256) * sizeof *node);
    g->users = nf_realloc(g->users, g->capacity * sizeof *g->users);
  }
  nf_expr_node *n = &g->nodes[g->count];
  *n = *node;
  n->choice = node->op == NF_X_SELECT
                  ? nf_min(g->nodes[node->in[1]].choice, g->nodes[node->in[2]].choice)
              : node->op != NF_X_CONSTANT || node->width == 1 ? NF_NO_CHOICE
              : node->value > 1                               ? NF_CHOICE
                                                              : NF_FLAG;
  g->users[g->count] = 0;
  return g->count++;
}

void nf_exprs_reset(nf_exprs *g, nf_simplifier *simplify) {
  enum { FIRST_BUCKETS = 256 };
  g->simplify = simplify;
  if (!g->buckets)
    resize_buckets(g, FIRST_BUCKETS);
  memset(g->buckets, 0, (g->bucket_mask + 1) * sizeof *g->buckets);
  g->count = g->hashed = 0;
  g->request_count = 1;
  g->variables = NF_NAMED_VARIABLES;
  g->positions = 0;
  append(g, &(nf_expr_node){NF_X_VARIABLE});
  append(g, &(nf_expr_node){NF_X_CONSTANT, 1, true, .value = false});
  append(g, &(nf_expr_node){NF_X_CONSTANT, 1, true, .value = true});
}

void nf_exprs_free(nf_exprs *g) {
  free(g->nodes);
  free(g->users);
  free(g->requests);
  free(g->buckets);
  *g = (nf_exprs){0};
}

static __int128 number_of(const nf_expr_node *n, bool is_signed) {
  return is_signed ? (__int128)((int64_t)(n->value << (64 - n->width)) >> (64 - n->width))
                   : (__int128)n->value;
}

// Division by zero gives what it gives on a GPU.
static uint64_t evaluate(const nf_expr_node *n, const nf_expr_node *x, const nf_expr_node *y) {
  const bool is_signed = n->detail || n->op == NF_X_SIGN_EXTEND;
  const __int128 a = number_of(x, is_signed), b = n->in[1] ? number_of(y, is_signed) : 0;
  switch (n->op) {
  case NF_X_NOT:
    return ~x->value;
  case NF_X_EXTRACT:
    return x->value >> n->value;
  case NF_X_CONCAT:
    return x->value << y->width | y->value;
  case NF_X_AND:
    return x->value & y->value;
  case NF_X_OR:
    return x->value | y->value;
  case NF_X_XOR:
    return x->value ^ y->value;
  case NF_X_ADD:
    return x->value + y->value;
  case NF_X_SUB:
    return x->value - y->value;
  case NF_X_MUL:
    return x->value * y->value;
  case NF_X_EQUAL:
    return a == b;
  case NF_X_LESS:
    return a < b;
  case NF_X_SHL:
    return y->value < 64 ? x->value << y->value : 0;
  case NF_X_SHR:
    return (uint64_t)(a >> (y->value < 64 ? y->value : 64));
  case NF_X_MUL_HIGH:
    return (uint64_t)((unsigned __int128)a * (unsigned __int128)b >> n->width);
  case NF_X_DIV:
    return b ? (uint64_t)(a / b) : ~0ULL;
  case NF_X_REM:
    return b ? (uint64_t)(a % b) : ~0ULL;
  default:
    return (uint64_t)a;
  }
}

static nf_expr fold(nf_exprs *g, const nf_expr_node *n) {
  const nf_expr_node *x = &g->nodes[n->in[0]], *y = &g->nodes[n->in[1]];
  return nf_constant_expr(g, n->width, evaluate(n, x, y), x->detail && (!n->in[1] || y->detail));
}

static bool is_of_constants(const nf_exprs *g, const nf_expr_node *n) {
  return nf_is_constant(g, n->in[0]) && (!n->in[1] || nf_is_constant(g, n->in[1]));
}

// A comparison with a position would be moved down once for each element.
static bool is_position(const nf_exprs *g, const nf_expr_node *x) {
  return x->op == NF_X_CONSTANT && !x->detail && x->value < g->positions && x->value != g->length;
}

// The predicate on which the op is to be split in two, or 0.
static nf_expr splitter(const nf_exprs *g, const nf_expr_node *n) {
  const nf_expr_node *x = &g->nodes[n->in[0]], *y = &g->nodes[n->in[n->in[1] != 0]];
  if (x->op == NF_X_SELECT && y->op == NF_X_SELECT)
    return x->in[0] == y->in[0] && ((x->choice && y->choice) || n->op == NF_X_CONCAT) ? x->in[0]
                                                                                      : 0;
  if (!x->choice || !y->choice || (n->width == 1 && (is_position(g, x) || is_position(g, y))))
    return 0;
  return x->op == NF_X_SELECT ? x->in[0] : y->in[0];
}

static nf_expr_node arm_of(const nf_exprs *g, nf_expr_node n, int arm) {
  for (int i = 0; i < 2; i++)
    if (g->nodes[n.in[i]].op == NF_X_SELECT)
      n.in[i] = g->nodes[n.in[i]].in[arm];
  return n;
}

// A constant comes second, and otherwise the older operand comes first.
static void put_in_order(const nf_exprs *g, nf_expr_node *n) {
  const bool commutes = (n->op >= NF_X_AND && n->op <= NF_X_EQUAL) || n->op == NF_X_FLOAT_EQUAL ||
                        (n->op == NF_X_EXTREME && n->detail != NF_F64);
  const nf_expr a = n->in[0], b = n->in[1];
  if (commutes && (nf_is_constant(g, a) != nf_is_constant(g, b) ? nf_is_constant(g, a) : a > b))
    n->in[0] = b, n->in[1] = a;
}

// A choice can be as deep as a row is long, so this does not recurse.
static nf_expr split(nf_exprs *g, nf_expr_node whole, nf_leaf_map *map, void *context) {
  nf_expr_node few[64], *stack = few;
  size_t depth = 1, room = NF_COUNT(few);
  nf_expr result = 0;
  for (stack[0] = whole; depth;) {
    const nf_expr_node n = stack[depth - 1];
    nf_expr arms[2] = {0};
    for (int i = 0; i < 2 && (!i || arms[0]); i++) {
      nf_expr_node part = arm_of(g, n, 1 + i);
      put_in_order(g, &part);
      if ((arms[i] = recall(g, &part)))
        continue;
      if (!splitter(g, &part)) {
        arms[i] =
            map ? remember(g, &part, map(context, g->nodes[part.in[0]].value)) : nf_make(g, part);
        continue;
      }
      if (depth == room) {
        nf_expr_node *more = memcpy(nf_alloc((room *= 4) * sizeof n), stack, depth * sizeof n);
        free(stack == few ? NULL : stack);
        stack = more;
      }
      stack[depth++] = part;
    }
    if (arms[1]) {
      result = remember(g, &n, nf_select(g, splitter(g, &n), arms[0], arms[1]));
      depth--;
    }
  }
  free(stack == few ? NULL : stack);
  return result;
}

nf_expr nf_map_leaves(nf_exprs *g, nf_expr choice, uint64_t tag, nf_leaf_map *map, void *context) {
  if (nf_is_constant(g, choice))
    return map(context, g->nodes[choice].value);
  return split(g, (nf_expr_node){NF_X_MAPPED, .in = {choice}, tag}, map, context);
}

// What comes to one of its own inputs is not worth remembering.
nf_expr nf_make(nf_exprs *g, nf_expr_node node) {
  if (node.op == NF_X_CONSTANT && node.width == 1)
    return nf_truth(node.value);
  if (node.op == NF_X_EXTRACT && node.width == nf_width(g, node.in[0]))
    return node.in[0];
  put_in_order(g, &node);
  nf_expr result = recall(g, &node);
  if (result)
    return result;
  if (node.op > NF_X_SELECT && node.op < NF_X_IS_NAN && is_of_constants(g, &node))
    result = fold(g, &node);
  else if (node.op > NF_X_SELECT && splitter(g, &node))
    return split(g, node, NULL, NULL);
  else if (node.op >= NF_X_SELECT)
    result = g->simplify(g, &node);
  if (result &&
      (result <= NF_TRUE || result == node.in[0] || result == node.in[1] || result == node.in[2]) &&
      node.op < NF_X_IS_NAN)
    return result;
  return remember(g, &node, result ? result : append(g, &node));
}
