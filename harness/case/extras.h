// A call's inputs beside the tensor x: when they are legal, and how they follow x as it shrinks.
#ifndef NF_EXTRAS_H
#define NF_EXTRAS_H

#include "harness/base/error.h"
#include "harness/case/case.h"

// False if an id is out of range, or the offsets do not rise from 0 to n.
bool nf_extras_check(const nf_input *input, nf_error *error);

// Returns the new position of an element of x, or a negative number if it is dropped. Sets
// `*boundary` to the new position of a segment boundary just before that element.
typedef int64_t nf_position_map(const void *context, int64_t position, int64_t *boundary);
// Gives `to`, whose view is smaller, the marked elements and extras of `from`, moved by the map.
void nf_input_remap(nf_input *to, const nf_input *from, nf_position_map *map, const void *context);

typedef struct {
  int64_t start, size;
} nf_span;
// Joins the ascending spans of one slice, and repeats the result in `rows` contiguous rows.
nf_input nf_input_of_spans(const nf_input *input, int64_t slice, const nf_span *spans, int count,
                           int64_t rows);

// Whether the op's first parameter is its number of outputs. For such an op, the second function
// removes a span of outputs, and gives their elements to a neighbouring output.
bool nf_counts_its_outputs(nf_op op);
nf_input nf_input_without_outputs(const nf_input *input, nf_span outputs);

#endif
