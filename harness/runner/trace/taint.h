// Marks which nodes of a trace hold the winner (the right element), and which feed the output.
#ifndef NF_TAINT_H
#define NF_TAINT_H

#include "harness/runner/trace/graph.h"
#include "harness/runner/trace/query.h"

typedef struct {
  const nf_trace_query *q;
  const nf_spec *spec;
  const nf_format *format;
  const u8 *frame;
  const nf_node *nodes;
  u32 count;
  nf_bits winner;
  nf_byte value, index; // the stores that the output is from
  // For each node, a bit for each byte that comes from the winner; and from any element.
  u8 *of_winner, *of_element;
  bool *feeds_output; // the output depends on it
} nf_taint;

// `winner` is the element's value before the call.
nf_taint nf_taint_of(const nf_trace_query *q, const nf_spec *spec, const u8 *frame, nf_bits winner);
// Also marks, as feeding the output, the nodes that its loads' and stores' addresses came from.
void nf_taint_widen(nf_taint *t);
void nf_taint_free(nf_taint *t);

// The byte that this one came from, a step earlier; none at its root. Arithmetic is followed only
// if `marks` is given, and then to the operand that is marked.
nf_byte nf_earlier(const nf_taint *t, nf_byte ref, const u8 *marks);
nf_byte nf_root(const nf_taint *t, nf_byte ref, const u8 *marks);
// The node's first marked byte, or its first byte if none is marked.
nf_byte nf_marked_byte(u32 node, const u8 *marks);
// Whether the bytes that come from the winner still stand for it, perhaps negated.
bool nf_holds_winner(const nf_taint *t, u32 node);
// The position in the failing slice of the element at that address, or -1.
int64_t nf_position_at(const nf_taint *t, const u8 *at);
const u8 *nf_address_at(const nf_taint *t, int64_t position);
bool nf_is_member(const nf_taint *t, int64_t position);
static inline bool nf_is_within(const nf_taint *t, const u8 *at, int64_t start, int64_t end) {
  return (uintptr_t)at - (uintptr_t)(t->frame + start) < (uintptr_t)(end - start);
}
static inline bool nf_is_in_tensor(const nf_taint *t, const u8 *at,
                                   const nf_traced_tensor *tensor) {
  return nf_is_within(t, at, tensor->start, tensor->start + tensor->bytes);
}
// NULL for an address that is in none.
const nf_traced_tensor *nf_tensor_at(const nf_taint *t, const u8 *at);
// The position, in slice order, of the tensor's element at that address; or -1.
int64_t nf_position_in(const nf_taint *t, const nf_traced_tensor *tensor, const u8 *at);
static inline bool nf_reads_x(const nf_taint *t, const nf_node *n) {
  return n->effect == NF_LOADED && nf_is_within(t, n->at, t->q->input, t->q->input_end);
}

#endif
