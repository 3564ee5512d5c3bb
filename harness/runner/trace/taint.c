#include "harness/runner/trace/taint.h"

#include "harness/base/util.h"

#include <math.h>

static bool is_element(const nf_taint *t, const u8 *at) {
  const nf_trace_query *q = t->q;
  const nf_extra *extras = nf_ops[t->spec->op]->extras;
  return nf_is_within(t, at, q->input, q->input_end) ||
         (extras[0].name && extras[0].role == NF_PARTNERS &&
          nf_is_within(t, at, q->extras, q->extras_end)) ||
         nf_is_in_tensor(t, at, q->tensors);
}

static bool is_winner(const nf_taint *t, const u8 *at) {
  return t->q->winner >= 0 && nf_is_within(t, at, t->q->winner, t->q->winner + t->format->size);
}

// Whether this is a cvt that packs two values. Its second operand becomes the lower half.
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

static u8 mark(const nf_taint *t, const nf_node *n, const u8 *marks,
               bool (*is_source)(const nf_taint *, const u8 *)) {
  if (n->effect == NF_COMPUTED)
    return mark_computed(n, marks);
  // Of two equal operands, the result is as much one as the other.
  if ((n->effect == NF_BEST || n->effect == NF_UPDATED) &&
      t->nodes[n->in[0]].value == t->nodes[n->in[1]].value)
    return marks[n->in[0]] | marks[n->in[1]];
  u8 bytes = 0;
  for (int i = 0; i < NF_NODE_BYTES; i++) {
    const u8 from = n->from[i];
    if (from != NF_FRESH)
      bytes |= (u8)((from == NF_UNTRACED
                         ? is_source(t, n->at + i)
                         : marks[n->in[from / NF_NODE_BYTES]] >> from % NF_NODE_BYTES & 1)
                    << i);
  }
  return bytes;
}

static void mark_feeding_output(nf_taint *t, bool with_addresses) {
  t->feeds_output[t->value.node] = t->feeds_output[t->index.node] = true;
  for (u32 k = t->count - 1; k > 0; k--) {
    const nf_node *n = &t->nodes[k];
    if (!t->feeds_output[k])
      continue;
    for (int i = 0; i < NF_NODE_INPUTS; i++)
      t->feeds_output[n->in[i]] = true;
    t->feeds_output[n->control] = true;
    t->feeds_output[n->by] |= !n->at || with_addresses;
  }
  t->feeds_output[0] = false;
}

nf_taint nf_taint_of(const nf_trace_query *q, const nf_spec *spec, const u8 *frame,
                     nf_bits winner) {
  const u32 count = nf_the_graph.count;
  nf_taint t = {q,
                spec,
                nf_spec_format(spec),
                frame,
                nf_the_graph.nodes,
                count,
                winner,
                q->value < 0 ? (nf_byte){0} : nf_graph_source(frame + q->value),
                q->index < 0 ? (nf_byte){0} : nf_graph_source(frame + q->index),
                nf_alloc(count),
                nf_alloc(count),
                nf_alloc(count)};
  for (u32 k = 1; k < count; k++) {
    t.of_element[k] = mark(&t, &t.nodes[k], t.of_element, is_element);
    t.of_winner[k] = t.of_element[k] ? mark(&t, &t.nodes[k], t.of_winner, is_winner) : 0;
  }
  mark_feeding_output(&t, false);
  return t;
}

void nf_taint_widen(nf_taint *t) { mark_feeding_output(t, true); }

void nf_taint_free(nf_taint *t) {
  free(t->of_winner);
  free(t->of_element);
  free(t->feeds_output);
}

nf_byte nf_marked_byte(u32 node, const u8 *marks) {
  return (nf_byte){node, marks[node] ? __builtin_ctz(marks[node]) : 0};
}

nf_byte nf_earlier(const nf_taint *t, nf_byte ref, const u8 *marks) {
  const nf_node *n = &t->nodes[ref.node];
  const u8 from = n->from[ref.byte];
  const nf_byte copied = from < NF_UNTRACED
                             ? (nf_byte){n->in[from / NF_NODE_BYTES], from % NF_NODE_BYTES}
                             : (nf_byte){0};
  const bool is_marked = marks && marks[ref.node] >> ref.byte & 1;
  if (!is_marked || from == NF_UNTRACED || marks[copied.node] >> copied.byte & 1)
    return copied;
  if (packs_two(n))
    return nf_marked_byte(n->in[ref.byte < nf_formats[n->step->made_type].size], marks);
  u32 only = 0;
  for (int i = 0; i < NF_NODE_INPUTS; i++)
    if (marks[n->in[i]] && (!only || marks[n->in[i]] >> ref.byte & 1) &&
        !(marks[only] >> ref.byte & 1))
      only = n->in[i];
  return marks[only] >> ref.byte & 1 ? (nf_byte){only, ref.byte} : nf_marked_byte(only, marks);
}

nf_byte nf_root(const nf_taint *t, nf_byte ref, const u8 *marks) {
  for (nf_byte earlier; ref.node && (earlier = nf_earlier(t, ref, marks)).node;)
    ref = earlier;
  return ref;
}

static long double number_of(const nf_format *f, nf_bits x) {
  if (!f->is_integer)
    return nf_to_double(f, x);
  return nf_is_negative(f, x) ? -(long double)nf_negated(f, x) : (long double)x;
}

bool nf_holds_winner(const nf_taint *t, u32 node) {
  const u8 bytes = t->of_winner[node];
  const int size = __builtin_popcount(bytes);
  const u64 bits = bytes ? t->nodes[node].value >> 8 * __builtin_ctz(bytes) : 0;
  if (size < t->format->size &&
      t->nodes[nf_root(t, nf_marked_byte(node, t->of_winner), NULL).node].effect == NF_LOADED)
    return false; // a piece of it, and no conversion
  const long double winner = number_of(t->format, t->winner);
  if (size >= t->format->size && t->format->is_integer &&
      (bits & nf_all_bits(t->format)) == t->winner)
    return true;
  for (const nf_format *f = nf_formats; f < nf_formats + NF_FLOAT_COUNT; f++) {
    const long double own = number_of(f, bits & nf_all_bits(f));
    if (f->size == size && (fabsl(own) == fabsl(winner) || (isnan(own) && isnan(winner))))
      return true;
  }
  return false;
}

const u8 *nf_address_at(const nf_taint *t, int64_t position) {
  const nf_view *view = &t->spec->view;
  return t->frame + t->q->origin +
         nf_view_address(view, t->q->failure.slice * nf_view_length(view) + position) *
             t->format->size;
}

int64_t nf_position_at(const nf_taint *t, const u8 *at) {
  for (int64_t i = 0, length = nf_view_length(&t->spec->view); i < length; i++)
    if ((uintptr_t)at - (uintptr_t)nf_address_at(t, i) < (uintptr_t)t->format->size)
      return i;
  return -1;
}

bool nf_is_member(const nf_taint *t, int64_t position) {
  return position >= 0 &&
         (position >= NF_MEMBER_BITS || !(t->q->non_members[position / 8] >> position % 8 & 1));
}

const nf_traced_tensor *nf_tensor_at(const nf_taint *t, const u8 *at) {
  for (int i = 0; i < t->q->tensor_count; i++)
    if (nf_is_in_tensor(t, at, &t->q->tensors[i]))
      return &t->q->tensors[i];
  return NULL;
}

int64_t nf_position_in(const nf_taint *t, const nf_traced_tensor *tensor, const u8 *at) {
  if (!tensor)
    return -1;
  const int64_t address =
      (at - t->frame - tensor->start) / nf_formats[tensor->dtype].size + tensor->view.offset;
  int64_t position = nf_view_count(&tensor->view) - 1;
  while (position >= 0 && nf_view_address(&tensor->view, position) != address)
    position--;
  return position;
}
