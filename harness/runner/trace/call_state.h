// What the tracer holds for a thread, and the nodes that it starts from.
#ifndef NF_CALL_STATE_H
#define NF_CALL_STATE_H

#include "harness/base/util.h"
#include "harness/runner/trace/graph.h"

enum { NF_MOST_OPEN = 48 };

// A call of a routine, by one thread.
typedef struct {
  nf_thread *thread;
  u32 number; // of the thread
  const nf_ptx_machine *machine;
  const nf_code *code;
  nf_ptx_frame *frame;
  u128 *registers;
  u32 *nodes; // of the registers
  struct {
    const nf_step *branch; // the outermost of those that join there
    u32 first, node;       // the nodes of that branch, and of the latest one
  } open[NF_MOST_OPEN];
  int depth;
  u32 control; // of the call itself
  // The current step.
  nf_step *step;
  u128 v[NF_MOST_OPERANDS];
  nf_node draft;
  u32 cell; // what an atomic has read
  bool is_recorded;
} nf_call_state;

static inline nf_node nf_blank_node(const nf_step *step, u32 thread, u32 control,
                                    nf_effect effect) {
  nf_node n = {step, .control = control, .thread = thread, .effect = (u8)effect};
  memset(n.from, NF_FRESH, sizeof n.from);
  return n;
}

static inline u32 nf_operand_node(nf_call_state *c, int i) {
  nf_step *s = c->step;
  if (nf_use(s, i) != 'k')
    return c->nodes[s->operands[i]];
  const nf_node *last = &nf_the_graph.nodes[s->constants[i]];
  if (last->step != s || last->effect != NF_GIVEN || last->value != s->operands[i]) {
    nf_node n = nf_blank_node(s, 0, 0, NF_GIVEN);
    n.value = s->operands[i];
    s->constants[i] = nf_graph_add(&n);
  }
  return s->constants[i];
}

static inline nf_node nf_in_memory(nf_node n, const u8 *at, int bytes) {
  n.at = at;
  n.bytes = (u8)nf_min(bytes, NF_NODE_BYTES);
  n.value = 0;
  memcpy(&n.value, at, n.bytes);
  return n;
}

#endif
