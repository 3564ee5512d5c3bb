#include "harness/runner/trace/bytes.h"

static u64 input(const nf_node *n, int i) { return nf_the_graph.nodes[n->in[i]].value; }

static bool map_mask(nf_node *n) {
  const int masked = nf_the_graph.nodes[n->in[0]].effect == NF_GIVEN;
  if (nf_the_graph.nodes[n->in[!masked]].effect != NF_GIVEN)
    return false;
  for (int i = 0; i < n->step->bytes; i++) {
    const u8 mask = (u8)(input(n, !masked) >> 8 * i);
    if (mask && mask != 0xff)
      return false;
    nf_node_take(n, i, mask != 0, masked, i);
  }
  return true;
}

static bool map_permutation(nf_node *n) {
  for (int i = 0; i < 4; i++) {
    const int choice = (int)(input(n, 2) >> 4 * i & 15);
    nf_node_take(n, i, choice < 8, choice / 4 % 2, choice % 4);
  }
  return strcmp(n->step->opcode, "prmt.b32") == 0;
}

static bool map_bytes(nf_node *n, int item, int items) {
  const nf_step *s = n->step;
  if (nf_step_is(s, "mov")) {
    int parts = 0;
    while (parts < NF_NODE_INPUTS && n->in[parts])
      parts++;
    for (int i = 0; i < parts; i++)
      nf_node_take(n, i * s->bytes / parts, s->bytes / parts / items, i, item * s->bytes / items);
    return parts > 0;
  }
  if (nf_step_is(s, "cvt")) {
    const nf_format *to = &nf_formats[s->made_type], *from = &nf_formats[s->type];
    nf_node_take(n, 0, to->size < from->size ? to->size : from->size, 0, 0);
    return to->is_integer && from->is_integer && !nf_step_has(s, "sat");
  }
  if (nf_step_is(s, "prmt"))
    return map_permutation(n);
  if (nf_step_is(s, "and"))
    return !nf_step_has(s, "pred") && map_mask(n);
  const int shift = (int)(input(n, 1) % 64) / 8;
  nf_node_take(n, nf_step_is(s, "shl") * shift, s->bytes - shift, 0, nf_step_is(s, "shr") * shift);
  return input(n, 1) == 8 * (u64)shift;
}

void nf_map_move(nf_node *n, int item, int items) {
  if (map_bytes(n, item, items))
    return;
  n->effect = NF_COMPUTED;
  memset(n->from, NF_FRESH, sizeof n->from);
}

// A NaN that wins comes out as another NaN.
void nf_map_choice(nf_node *n) {
  const nf_format *f = &nf_formats[n->step->type];
  for (int at = 0; at < n->step->bytes; at += f->size) {
    const nf_bits all = nf_all_bits(f), got = n->value >> 8 * at & all;
    const nf_bits first = input(n, 0) >> 8 * at & all, second = input(n, 1) >> 8 * at & all;
    nf_node_take(n, at, f->size, got != first && (got == second || !nf_is_nan(f, first)), at);
  }
}
