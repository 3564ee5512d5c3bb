#include "harness/runner/trace/taint.h"

#include "harness/base/util.h"

#include <math.h>

static bool is_element(const nf_taint *c, const u8 *at) {
  const nf_trace_query *q = c->q;
  const nf_extra *extras = nf_ops[c->spec->op]->extras;
  return nf_is_within(c, at, q->input, q->input_end) ||
         (extras[0].name && extras[0].role == NF_PARTNERS &&
          nf_is_within(c, at, q->extras, q->extras_end)) ||
         nf_is_within(c, at, q->outputs[0], q->outputs_end[0]);
}

static bool is_winner(const nf_taint *c, const u8 *at) {
  return c->q->winner >= 0 && nf_is_within(c, at, c->q->winner, c->q->winner + c->format->size);
}

// Its second operand becomes the lower half.
static bool packs_two(const nf_node *n) { return n->in[1] && nf_step_is(n->step, "cvt"); }

// Bitwise and packed arithmetic leaves each byte in its place.
static u8 mark_computed(const nf_node *n, const u8 *marks) {
  u8 any = 0;
  for (int i = 0; i < NF_NODE_INPUTS; i++)
    any |= marks[n->in[i]];
  const nf_step *s = n->step;
  if (!any || (s->lanes > 1 && s->type == s->made_type) || nf_step_is(s, "or") ||
      nf_step_is(s, "xor") || nf_step_is(s, "and") || nf_step_is(s, "not"))
    return any;
  const int size = nf_formats[s->made_type].size, low = (1 << size) - 1;
  if (packs_two(n))
    return (u8)((marks[n->in[1]] ? low : 0) | (marks[n->in[0]] ? low << size : 0));
  if (s->lanes > 1) // a pair is converted in its order
    return (u8)((any & 1 ? low : 0) | (any >> nf_formats[s->type].size ? low << size : 0));
  return (u8)low;
}

static u8 mark(const nf_taint *c, const nf_node *n, const u8 *marks,
               bool (*is_source)(const nf_taint *, const u8 *)) {
  if (n->effect == NF_COMPUTED)
    return mark_computed(n, marks);
  // Of two equal operands, the result is as much one as the other.
  if ((n->effect == NF_BEST || n->effect == NF_UPDATED) &&
      c->nodes[n->in[0]].value == c->nodes[n->in[1]].value)
    return marks[n->in[0]] | marks[n->in[1]];
  u8 bytes = 0;
  for (int i = 0; i < NF_NODE_BYTES; i++) {
    const u8 from = n->from[i];
    if (from != NF_FRESH)
      bytes |= (u8)((from == NF_UNTRACED
                         ? is_source(c, n->at + i)
                         : marks[n->in[from / NF_NODE_BYTES]] >> from % NF_NODE_BYTES & 1)
                    << i);
  }
  return bytes;
}

static void mark_behind(nf_taint *c, bool with_addresses) {
  c->is_behind[c->value.node] = c->is_behind[c->index.node] = true;
  for (u32 k = c->count - 1; k > 0; k--) {
    const nf_node *n = &c->nodes[k];
    if (!c->is_behind[k])
      continue;
    for (int i = 0; i < NF_NODE_INPUTS; i++)
      c->is_behind[n->in[i]] = true;
    c->is_behind[n->control] = true;
    c->is_behind[n->by] |= !n->at || with_addresses;
  }
  c->is_behind[0] = false;
}

nf_taint nf_taint_of(const nf_trace_query *q, const nf_spec *spec, const u8 *frame,
                     nf_bits winner) {
  const u32 count = nf_the_graph.count;
  nf_taint c = {q,
                spec,
                nf_spec_format(spec),
                frame,
                nf_the_graph.nodes,
                count,
                winner,
                q->value < 0 ? (nf_spot){0} : nf_graph_source(frame + q->value),
                q->index < 0 ? (nf_spot){0} : nf_graph_source(frame + q->index),
                nf_alloc(count),
                nf_alloc(count),
                nf_alloc(count)};
  for (u32 k = 1; k < count; k++) {
    c.of_element[k] = mark(&c, &c.nodes[k], c.of_element, is_element);
    c.of_winner[k] = c.of_element[k] ? mark(&c, &c.nodes[k], c.of_winner, is_winner) : 0;
  }
  mark_behind(&c, false);
  return c;
}

void nf_taint_widen(nf_taint *c) { mark_behind(c, true); }

void nf_taint_free(nf_taint *c) {
  free(c->of_winner);
  free(c->of_element);
  free(c->is_behind);
}

nf_spot nf_marked_spot(u32 node, const u8 *marks) {
  return (nf_spot){node, marks[node] ? __builtin_ctz(marks[node]) : 0};
}

nf_spot nf_earlier(const nf_taint *c, nf_spot spot, const u8 *marks) {
  const nf_node *n = &c->nodes[spot.node];
  const u8 from = n->from[spot.byte];
  const nf_spot copied = from < NF_UNTRACED
                             ? (nf_spot){n->in[from / NF_NODE_BYTES], from % NF_NODE_BYTES}
                             : (nf_spot){0};
  const bool is_marked = marks && marks[spot.node] >> spot.byte & 1;
  if (!is_marked || from == NF_UNTRACED || marks[copied.node] >> copied.byte & 1)
    return copied;
  if (packs_two(n))
    return nf_marked_spot(n->in[spot.byte < nf_formats[n->step->made_type].size], marks);
  u32 only = 0;
  for (int i = 0; i < NF_NODE_INPUTS; i++)
    if (marks[n->in[i]] && (!only || marks[n->in[i]] >> spot.byte & 1) &&
        !(marks[only] >> spot.byte & 1))
      only = n->in[i];
  return marks[only] >> spot.byte & 1 ? (nf_spot){only, spot.byte} : nf_marked_spot(only, marks);
}

nf_spot nf_root(const nf_taint *c, nf_spot spot, const u8 *marks) {
  for (nf_spot earlier; spot.node && (earlier = nf_earlier(c, spot, marks)).node;)
    spot = earlier;
  return spot;
}

static long double number_of(const nf_format *f, nf_bits x) {
  if (!f->is_integer)
    return nf_to_double(f, x);
  return nf_is_negative(f, x) ? -(long double)nf_negated(f, x) : (long double)x;
}

bool nf_holds_winner(const nf_taint *c, u32 node) {
  const u8 bytes = c->of_winner[node];
  const int size = __builtin_popcount(bytes);
  const u64 bits = bytes ? c->nodes[node].value >> 8 * __builtin_ctz(bytes) : 0;
  if (size < c->format->size &&
      c->nodes[nf_root(c, nf_marked_spot(node, c->of_winner), NULL).node].effect == NF_LOADED)
    return false; // a piece of it, and no conversion
  const long double winner = number_of(c->format, c->winner);
  if (size >= c->format->size && c->format->is_integer &&
      (bits & nf_all_bits(c->format)) == c->winner)
    return true;
  for (const nf_format *f = nf_formats; f < nf_formats + NF_FLOAT_COUNT; f++) {
    const long double own = number_of(f, bits & nf_all_bits(f));
    if (f->size == size && (fabsl(own) == fabsl(winner) || (isnan(own) && isnan(winner))))
      return true;
  }
  return false;
}

const u8 *nf_address_at(const nf_taint *c, int64_t position) {
  const nf_view *view = &c->spec->view;
  return c->frame + c->q->origin +
         nf_view_address(view, c->q->failure.slice * nf_view_length(view) + position) *
             c->format->size;
}

int64_t nf_position_at(const nf_taint *c, const u8 *at) {
  for (int64_t i = 0, length = nf_view_length(&c->spec->view); i < length; i++)
    if ((uintptr_t)at - (uintptr_t)nf_address_at(c, i) < (uintptr_t)c->format->size)
      return i;
  return -1;
}

bool nf_is_member(const nf_taint *c, int64_t position) {
  return position >= 0 &&
         (position >= NF_MEMBER_BITS || !(c->q->non_members[position / 8] >> position % 8 & 1));
}
