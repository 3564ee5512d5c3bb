#include "harness/runner/trace/graph.h"

#include "harness/base/util.h"

#include <search.h>

enum { PAGE_BYTES = 1024, MOST_THREADS = 1 << 16 };

// For each byte of memory, the node that was last stored there.
typedef struct {
  uintptr_t number;
  u32 nodes[PAGE_BYTES];
} page;

nf_graph nf_the_graph;
static void *pages;
static page *last_page;

static int by_number(const void *a, const void *b) {
  const uintptr_t x = *(const uintptr_t *)a, y = *(const uintptr_t *)b;
  return (x > y) - (x < y);
}

static u32 *cell_at(const u8 *at, bool makes) {
  const uintptr_t number = (uintptr_t)at / PAGE_BYTES;
  if (!last_page || last_page->number != number) {
    page *const *found = tfind(&number, &pages, by_number);
    if (!found && !makes)
      return NULL;
    last_page = found ? *found : nf_alloc(sizeof(page));
    last_page->number = number;
    if (!found)
      tsearch(last_page, &pages, by_number);
  }
  return &last_page->nodes[(uintptr_t)at % PAGE_BYTES];
}

void nf_graph_clear(void) {
  tdestroy(pages, free);
  pages = last_page = NULL;
  free(nf_the_graph.nodes);
  free(nf_the_graph.threads);
  nf_the_graph = (nf_graph){nf_alloc(NF_MOST_NODES * sizeof(nf_node)), 1};
  nf_graph_add_thread((nf_traced_thread){0});
}

u32 nf_graph_add(const nf_node *node) {
  if (nf_the_graph.count == NF_MOST_NODES)
    nf_runner_unmodelled("a trace this long");
  nf_the_graph.nodes[nf_the_graph.count] = *node;
  return nf_the_graph.count++;
}

u32 nf_graph_add_thread(nf_traced_thread thread) {
  const u32 count = nf_the_graph.thread_count;
  if (count == MOST_THREADS)
    nf_runner_unmodelled("a trace of so many threads");
  if (!(count & (count - 1)))
    nf_the_graph.threads =
        nf_realloc(nf_the_graph.threads, (2 * (size_t)count + 1) * sizeof thread);
  nf_the_graph.threads[count] = thread;
  return nf_the_graph.thread_count++;
}

nf_byte nf_graph_source(const u8 *at) {
  const u32 *cell = cell_at(at, false);
  const nf_node *n = cell && *cell ? &nf_the_graph.nodes[*cell] : NULL;
  return n && (u8)(n->value >> 8 * (at - n->at)) == *at ? (nf_byte){*cell, (int)(at - n->at)}
                                                        : (nf_byte){0};
}

u32 nf_graph_load(nf_node n) {
  for (int i = 0; i < n.bytes; i++) {
    const nf_byte source = nf_graph_source(n.at + i);
    int k = 0;
    while (k < NF_NODE_INPUTS && n.in[k] && n.in[k] != source.node)
      k++;
    n.from[i] = source.node ? NF_FRESH : NF_UNTRACED;
    if (source.node && k < NF_NODE_INPUTS) {
      n.in[k] = source.node;
      nf_node_take(&n, i, 1, k, source.byte);
    }
  }
  return nf_graph_add(&n);
}

u32 nf_graph_store(const nf_node *node) {
  const u32 number = nf_graph_add(node);
  for (int i = 0; i < node->bytes; i++)
    *cell_at(node->at + i, true) = number;
  return number;
}
