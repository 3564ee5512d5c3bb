// Symbolic memory. A byte's cell is 0 if it is undefined, or has a constant, or else has an
// expression and which of its bytes.
#include "harness/runner/symbolic/state.h"

#include "harness/base/util.h"

enum { PAGE = 1024, BUCKETS = 4096, IS_LITERAL = 1 << 8, IS_CONSTANT = 1 << 30 };

typedef struct page {
  uintptr_t number;
  struct page *next;
  u32 cells[PAGE];
} page;

static page *buckets[BUCKETS], *spare;

void nf_memory_clear(void) {
  for (page **bucket = buckets; bucket < buckets + BUCKETS; bucket++) {
    for (page *p; (p = *bucket); spare = p) {
      *bucket = p->next;
      p->next = spare;
    }
  }
}

static page *find_page(const u8 *at) {
  page *p = buckets[(uintptr_t)at / PAGE % BUCKETS];
  while (p && p->number != (uintptr_t)at / PAGE)
    p = p->next;
  return p;
}

static u32 *cell_of(const u8 *at) {
  page *p = find_page(at), **bucket = &buckets[(uintptr_t)at / PAGE % BUCKETS];
  if (!p) {
    p = spare ? spare : nf_alloc(sizeof *p);
    spare = p->next;
    *p = (page){(uintptr_t)at / PAGE, *bucket};
    *bucket = p;
  }
  return &p->cells[(uintptr_t)at % PAGE];
}

nf_expr nf_memory_load(const u8 *at, int bytes) {
  nf_exprs *g = &nf_symbolic.graph;
  nf_expr whole = 0;
  for (int i = 0, run; i < bytes; i += run) {
    const u32 first = *cell_of(at + i);
    u64 bits = (u8)first;
    for (run = 1; i + run < bytes; run++) {
      const u32 next = *cell_of(at + i + run);
      if (first & IS_CONSTANT ? next >> 8 != first >> 8
                              : next != (first ? first + (u32)run : 0) || (first && !(next & 7)))
        break;
      bits |= (u64)(u8)next << 8 * run;
    }
    nf_expr part;
    if (!first) // it may be anything, but it stays what it is
      nf_memory_store(at + i, part = nf_new_variable(g, 8 * run));
    else if (first & IS_CONSTANT)
      part = nf_constant_expr(g, 8 * run, bits, first & IS_LITERAL);
    else
      part = nf_extract(g, first >> 3, 8 * (int)(first & 7), 8 * run);
    whole = whole ? nf_concat(g, part, whole) : part;
  }
  return whole;
}

void nf_memory_store(const u8 *at, nf_expr x) {
  const nf_expr_node *n = &nf_symbolic.graph.nodes[x];
  for (u32 i = 0; i < n->width / 8U; i++)
    *cell_of(at + i) = n->op == NF_X_CONSTANT
                           ? IS_CONSTANT | (n->detail ? IS_LITERAL : 0) | (u8)(n->value >> 8 * i)
                           : x << 3 | i;
}

bool nf_memory_is_defined(const u8 *at, u64 bytes, bool as_constants) {
  for (u64 i = 0; i < bytes; i++)
    if (!(*cell_of(at + i) & (as_constants ? IS_CONSTANT : ~0U)))
      return false;
  return true;
}

void nf_memory_copy(const u8 *to, const u8 *from, u64 bytes) {
  for (u64 k = 0; k < bytes; k++) {
    const u64 i = (uintptr_t)to < (uintptr_t)from ? k : bytes - 1 - k;
    const u32 cell = *cell_of(from + i);
    *cell_of(to + i) = cell;
  }
}

void nf_memory_fill(const u8 *at, u64 bytes, bool is_defined) {
  for (u64 i = 0; is_defined && i < bytes; i++)
    *cell_of(at + i) = IS_CONSTANT | at[i];
  for (u64 i = 0, run; !is_defined && i < bytes; i += run) {
    const u64 offset = (uintptr_t)(at + i) % PAGE;
    page *p = find_page(at + i);
    run = bytes - i < PAGE - offset ? bytes - i : PAGE - offset;
    if (p)
      memset(p->cells + offset, 0, run * sizeof *p->cells);
  }
}
