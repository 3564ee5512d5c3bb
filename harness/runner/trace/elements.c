#include "harness/runner/trace/elements.h"

static nf_node node_for(nf_thread *t, const char *opcode, nf_effect effect) {
  static nf_step of_host;
  if (!t)
    return nf_blank_node(nf_part_of(&of_host, opcode), 0, 0, effect);
  const nf_call_state *c = t->traced;
  nf_node n = nf_blank_node(nf_part_of(c->step, opcode), c->number, c->draft.control, effect);
  n.by = effect == NF_LOADED || effect == NF_STORED ? c->draft.by : 0;
  return n;
}

static void take(nf_node *n, int input, u32 bytes, nf_traced from) {
  n->in[input] = from / NF_NODE_BYTES;
  if (n->in[input])
    nf_node_take(n, input * (int)bytes, (int)bytes, input, (int)(from % NF_NODE_BYTES));
}

nf_traced nf_read_item(nf_thread *t, u32 operand, u32 item) {
  nf_call_state *c = t->traced;
  for (int i = 0; i < c->step->count; i++)
    if (strchr("rk", nf_use(c->step, i)) && nf_operand_of(c->step, i) == (int)operand &&
        nf_item_of(c->step, i) == (int)item)
      return NF_NODE_BYTES * nf_operand_node(c, i);
  return 0;
}

void nf_write_item(nf_thread *t, u32 item, u64 value, const nf_traced *from, u32 count, u32 bytes) {
  nf_call_state *c = t->traced;
  nf_node n = node_for(t, bytes == 8 ? "mov.b64" : "mov.b32", NF_MOVED);
  n.value = value;
  for (int i = 0; i < (int)count && i < NF_NODE_INPUTS; i++)
    take(&n, i, bytes, from[i]);
  for (int i = 0; i < c->step->count; i++)
    if (nf_use(c->step, i) == 'w' && nf_item_of(c->step, i) == (int)item)
      c->nodes[c->step->operands[i]] = nf_graph_add(&n);
  c->is_recorded = true;
}

nf_traced nf_load_element(nf_thread *t, const u8 *at, u32 bytes) {
  nf_node n = nf_in_memory(node_for(t, "ld", NF_LOADED), at, (int)bytes);
  return NF_NODE_BYTES * nf_graph_load(n);
}

void nf_store_element(nf_thread *t, const u8 *at, u32 bytes, nf_traced from) {
  nf_node n = nf_in_memory(node_for(t, "st", NF_STORED), at, (int)bytes);
  take(&n, 0, bytes, from);
  nf_graph_store(&n);
}

// An operand must start its node, and there is one for the zero that a sum starts from.
static u32 operand_from(nf_thread *t, nf_traced from) {
  if (from && from % NF_NODE_BYTES == 0)
    return from / NF_NODE_BYTES;
  nf_node n = node_for(t, "mov.b32", from ? NF_MOVED : NF_GIVEN);
  n.value = nf_the_graph.nodes[from / NF_NODE_BYTES].value >> 8 * (from % NF_NODE_BYTES);
  take(&n, 0, NF_NODE_BYTES, from);
  return nf_graph_add(&n);
}

nf_traced nf_compute_element(nf_thread *t, const char *opcode, const nf_traced from[3], u64 value) {
  nf_node n = node_for(t, opcode, NF_COMPUTED);
  n.value = value;
  for (int i = 0; i < (nf_step_is(n.step, "mma") ? 3 : 1); i++)
    n.in[i] = operand_from(t, from[i]);
  return NF_NODE_BYTES * nf_graph_add(&n);
}
