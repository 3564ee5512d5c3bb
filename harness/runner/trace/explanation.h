// Says what went wrong at one node of the trace. The winner is the element that should be returned.
#ifndef NF_EXPLANATION_H
#define NF_EXPLANATION_H

#include "harness/base/json.h"
#include "harness/case/notation.h"
#include "harness/runner/trace/taint.h"

typedef struct {
  const nf_line *place;
  // `sort` is the kind of fault, which with the line tells one fault from another. `idiom` names
  // the well-known mistake that it is an instance of, or is NULL.
  const char *sort, *idiom;
  char what[512];
  u32 node;        // of the event
  u32 winner_node; // the node that brought the winner there, or 0
} nf_explanation;

void nf_explain_at(nf_explanation *explanation, const nf_taint *t, u32 node, const char *sort,
                   const char *format, ...) NF_PRINTF(5);

typedef struct {
  char text[120];
} nf_phrase;

// "thread 3", or "thread 3 of block 1".
nf_phrase nf_name_thread(u32 thread);
nf_phrase nf_name_block(u32 thread);
// "nan (element 4)".
nf_phrase nf_name_winner(const nf_taint *t);
// The operand of a step that compares or chooses: as its element, if it is one.
nf_phrase nf_name_operand(const nf_taint *t, const nf_step *step, nf_byte operand);
nf_phrase nf_name_number(nf_dtype type, u64 bits);
// "x[0, 3]", for a position in slice order.
nf_phrase nf_name_element(const nf_traced_tensor *tensor, int64_t position);
// {"file", "line", "callers"}, or null.
json_t *nf_place_to_json(const nf_line *place);

#endif
