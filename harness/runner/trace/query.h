// Describes a call that failed on the CPU runner, so that a worker can trace where it went wrong.
#ifndef NF_QUERY_H
#define NF_QUERY_H

#include "reference/work.h"

enum { NF_MEMBER_BITS = 1 << 16, NF_ANSWER_BYTES = 1 << 16 };

typedef struct {
  char name[NF_NAME_BYTES];
  nf_dtype dtype;
  bool is_input, is_output;
  nf_view view;
  int64_t start, bytes; // from its lowest element
} nf_traced_tensor;

// Offsets are bytes in the call's frame, or -1.
typedef struct {
  nf_failure failure;
  int64_t input, input_end; // x, with its padding
  int64_t origin;           // of its view
  int64_t extras, extras_end;
  int tensor_count;
  nf_traced_tensor tensors[NF_MOST_TENSORS]; // for an op that compares, `value` is the first
  int64_t value, index;                      // of the failing output
  int64_t winner;                            // the element that the output should have been
  int64_t position;                          // of the winner in its slice, or -1 if it is not in x
  bool is_set;                               // the output is the best of some elements
  bool is_rival; // there is no such element, and `winner` is one that should have lost
  // A bit for each of the slice's first positions that has no part in the output.
  uint8_t non_members[NF_MEMBER_BITS / 8];
} nf_trace_query;

#endif
