#include "harness/search/proof/walk.h"

void nf_walk_begin(nf_walk *w) {
  w->number++;
  w->order.count = 0;
}

void nf_walk_add(nf_walk *w, const nf_exprs *g, nf_expr root) {
  if (w->mark_count < g->count) {
    w->marks = nf_realloc(w->marks, g->capacity * sizeof *w->marks);
    memset(w->marks + w->mark_count, 0, (g->capacity - w->mark_count) * sizeof *w->marks);
    w->mark_count = g->capacity;
  }
  w->marks[0] = (struct nf_walk_mark){w->number};
  if (w->marks[root].walk != w->number)
    nf_word_list_add(&w->stack, root);
  while (w->stack.count) {
    const nf_expr x = (nf_expr)w->stack.items[w->stack.count - 1], *in = g->nodes[x].in;
    int next = 0;
    while (next < 3 && w->marks[in[next]].walk == w->number)
      next++;
    if (next < 3) {
      nf_word_list_add(&w->stack, in[next]);
      continue;
    }
    w->marks[x] = (struct nf_walk_mark){w->number, (uint32_t)w->order.count};
    nf_word_list_add(&w->order, x);
    w->stack.count--;
  }
}

void nf_walk_free(nf_walk *w) {
  free(w->order.items);
  free(w->stack.items);
  free(w->marks);
  *w = (nf_walk){0};
}

void nf_substitute(nf_exprs *g, nf_walk *w, nf_expr *roots, int count, nf_replacement *replace,
                   void *context) {
  nf_walk_begin(w);
  for (int i = 0; i < count; i++)
    nf_walk_add(w, g, roots[i]);
  for (size_t k = 0; k < w->order.count; k++) {
    uint64_t *x = &w->order.items[k];
    nf_expr_node n = g->nodes[*x];
    for (int i = 0; i < 3 && n.in[i]; i++)
      n.in[i] = (nf_expr)w->order.items[nf_place_in(w, n.in[i])];
    *x = n.in[0] ? nf_make(g, n) : n.op == NF_X_CONSTANT ? *x : replace(context, (nf_expr)*x);
  }
  for (int i = 0; i < count; i++)
    roots[i] = roots[i] ? (nf_expr)w->order.items[nf_place_in(w, roots[i])] : 0;
}
