// The dataflow graph of a traced call: a node for every value, with those that it came from.
#ifndef NF_GRAPH_H
#define NF_GRAPH_H

#include "harness/runner/trace/step.h"

enum { NF_MOST_NODES = 1 << 23, NF_NODE_INPUTS = 4, NF_NODE_BYTES = 8 };
// Each entry of a node's `from` names a byte of an input, as 8 * input + byte, or is one of these.
enum { NF_FRESH = 0xff, NF_UNTRACED = 0xfe }; // computed here; from memory no kernel wrote

// Nodes are numbered from 1, and each comes after those that it names. 0 is none.
typedef struct {
  const nf_step *step;
  u64 value;
  const u8 *at; // the memory that it was read from, or written to
  u32 in[NF_NODE_INPUTS];
  u32 by;      // its predicate, or its address
  u32 control; // the branch or the guard that let it happen
  u32 thread;
  u8 from[NF_NODE_BYTES];
  u8 effect, bytes;
} nf_node;

typedef struct {
  nf_runner_dim block;
  u32 number; // in its block
  u32 launch;
} nf_traced_thread;

typedef struct {
  nf_node *nodes;
  u32 count;
  nf_traced_thread *threads; // the first is the host
  u32 thread_count;
} nf_graph;

// A byte of a node.
typedef struct {
  u32 node;
  int byte;
} nf_byte;

extern nf_graph nf_the_graph;

void nf_graph_clear(void);
// Past the limit, the runner stops.
u32 nf_graph_add(const nf_node *node);
u32 nf_graph_add_thread(nf_traced_thread thread);
// These take a node with its `at` and `bytes`; for a load, they fill in where its bytes came from.
u32 nf_graph_load(nf_node node);
u32 nf_graph_store(const nf_node *node);
// The store that a byte of memory is from, if it still holds that.
nf_byte nf_graph_source(const u8 *at);

// Sets `count` bytes from `first` on to be those of an input, from `byte` on.
static inline void nf_node_take(nf_node *n, int first, int count, int input, int byte) {
  for (int i = 0; i < count && first + i < NF_NODE_BYTES; i++)
    if (first + i >= 0 && byte + i >= 0 && byte + i < NF_NODE_BYTES)
      n->from[first + i] = (u8)(NF_NODE_BYTES * input + byte + i);
}

#endif
