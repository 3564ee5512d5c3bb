// The graph of a call, marked for one question: what holds the winner, and what led to the output.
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
  nf_spot value, index; // the stores that the output is from
  // For each node, a bit for each byte that comes from the winner; and from any element.
  u8 *of_winner, *of_element;
  bool *is_behind; // the output depends on it
} nf_taint;

// `winner` is the element's value before the call.
nf_taint nf_taint_of(const nf_trace_query *q, const nf_spec *spec, const u8 *frame, nf_bits winner);
// Also marks what decided the addresses behind the output.
void nf_taint_widen(nf_taint *c);
void nf_taint_free(nf_taint *c);

// The byte that this one was a step earlier; none at its root. Arithmetic is followed only to its
// one operand that `marks` has, if they are given.
nf_spot nf_earlier(const nf_taint *c, nf_spot spot, const u8 *marks);
nf_spot nf_root(const nf_taint *c, nf_spot spot, const u8 *marks);
// Its first byte that `marks` has, or its first.
nf_spot nf_marked_spot(u32 node, const u8 *marks);
// Whether the bytes that come from the winner still stand for it, perhaps negated.
bool nf_holds_winner(const nf_taint *c, u32 node);
// Of an element of the failing slice, at that address; or -1.
int64_t nf_position_at(const nf_taint *c, const u8 *at);
const u8 *nf_address_at(const nf_taint *c, int64_t position);
bool nf_is_member(const nf_taint *c, int64_t position);
static inline bool nf_is_within(const nf_taint *c, const u8 *at, int64_t start, int64_t end) {
  return (uintptr_t)at - (uintptr_t)(c->frame + start) < (uintptr_t)(end - start);
}
static inline bool nf_reads_x(const nf_taint *c, const nf_node *n) {
  return n->effect == NF_LOADED && nf_is_within(c, n->at, c->q->input, c->q->input_end);
}

#endif
