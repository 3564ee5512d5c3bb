// The inputs beside x: when they are legal, and how they follow x as it is cut.
#ifndef NF_EXTRAS_H
#define NF_EXTRAS_H

#include "harness/base/error.h"
#include "harness/case/case.h"

// False if an id is out of range, or the offsets do not rise from 0 to n.
bool nf_extras_check(const nf_input *input, nf_error *error);

// Where a position of x goes; negative if its element is dropped. A boundary before that element
// goes to `*boundary`.
typedef int64_t nf_position_map(const void *context, int64_t position, int64_t *boundary);
// Gives `to`, whose view is smaller, the marks of `from` and its extras, moved by the map.
void nf_input_carry(nf_input *to, const nf_input *from, nf_position_map *map, const void *context);

typedef struct {
  int64_t start, size;
} nf_span;
// Those ascending parts of one slice, in each of `rows` plain rows.
nf_input nf_input_of_spans(const nf_input *input, int64_t slice, const nf_span *spans, int count,
                           int64_t rows);

// For an op whose first parameter counts its outputs: without some of those. Their elements go to a
// neighbour.
bool nf_counts_its_outputs(nf_op op);
nf_input nf_input_without_outputs(const nf_input *input, nf_span outputs);

#endif
