// A case: the explicit input of a call, with the calls that must come before it. An input is the
// tensor x and any further tensors, its extras. A slice is the elements along the op's axes, and
// "slice order" lists the elements of one slice after another.
#ifndef NF_CASE_H
#define NF_CASE_H

#include "reference/op.h"

typedef struct {
  int64_t position; // in slice order
  nf_bits bits;
} nf_mark;

// Values in slice order. Copies of an input share them, so they must not change.
typedef struct {
  int ref_count;
  _Alignas(16) unsigned char values[];
} nf_dense;

// A sparse input is `fill` everywhere but at its marks, which are sorted and differ from the fill.
// A dense input, for which marks would be too many, has every element in `dense` and no marks.
typedef struct nf_input {
  nf_spec spec;
  nf_bits fill;
  nf_mark *marks;
  int64_t mark_count;
  nf_dense *dense;
  struct nf_input *extras; // each with its nf_extra_spec; NULL for an op with none
} nf_input;

// How many values the input stores, apart from its fill.
static inline int64_t nf_input_stored_count(const nf_input *input) {
  return input->dense ? nf_view_count(&input->spec.view) : input->mark_count;
}

// Part 0 is x, and the others are its extras.
static inline int nf_part_count(const nf_input *input) {
  return input->extras ? 1 + nf_extra_count(&input->spec) : 1;
}
static inline nf_input *nf_part(const nf_input *input, int part) {
  return part ? &input->extras[part - 1] : (nf_input *)input;
}
int64_t nf_total_stored_count(const nf_input *input);
bool nf_is_dense(const nf_input *input);
// Zeroed extras for such a call, or NULL if it has none.
nf_input *nf_extras_new(const nf_spec *spec);

enum { NF_MAX_BEFORE = 8, NF_MAX_REPEAT = 100000 };

typedef struct {
  nf_input calls[NF_MAX_BEFORE + 1];
  int before;    // calls[before] is the call that is judged
  int repeat;    // how many times the judged call is made
  bool is_fresh; // no other call may come before these
} nf_case;

static inline const nf_input *nf_case_input(const nf_case *c) { return &c->calls[c->before]; }

// Allocates a call's values; and makes an input that takes ownership of them once they are written.
nf_dense *nf_dense_new(const nf_spec *spec);
nf_input nf_input_from_dense(const nf_spec *spec, nf_dense *dense);
// The same, for x and its extras.
typedef struct {
  nf_dense *dense[NF_MOST_INPUTS];
  void *values[NF_MOST_INPUTS];
} nf_arrays;
nf_arrays nf_arrays_new(const nf_spec *spec);
nf_input nf_input_from_arrays(const nf_spec *spec, const nf_arrays *arrays);
// Copies the values of x and its extras. Free them with nf_arrays_free.
nf_arrays nf_arrays_of(const nf_input *input);
void nf_arrays_free(nf_arrays *arrays);
void nf_input_copy_extras(nf_input *input, const nf_input *from);
// Converts a dense input to a sparse one.
void nf_input_make_sparse(nf_input *input);
// Convert from and to an array in slice order. The most common value becomes the fill.
nf_input nf_input_from_slices(const nf_spec *spec, const void *slices);
void nf_input_to_slices(const nf_input *input, void *slices);
// The classes of special value (NF_HOLDS_*) that occur in x or its extras. For an op that does
// arithmetic, those of nf_arithmetic_class.
unsigned nf_input_classes(const nf_input *input);
// A copy with the same values, stored against another fill.
nf_input nf_input_with_fill(const nf_input *input, nf_bits fill);
// Makes the most common value the fill.
void nf_input_refill(nf_input *input);
nf_input nf_input_copy(const nf_input *input);
void nf_input_free(nf_input *input);

// Marks may be added in any order. nf_input_normalize sorts them, and drops fills and duplicates.
void nf_input_add(nf_input *input, int64_t position, nf_bits bits);
void nf_input_normalize(nf_input *input);
void nf_input_sort(nf_input *input);
nf_bits nf_input_at(const nf_input *input, int64_t position);
// Where strides make elements share an address, gives each the value that a kernel would read.
void nf_input_resolve_aliases(nf_input *input);
bool nf_input_same_values(const nf_input *a, const nf_input *b);

nf_case nf_case_copy(const nf_case *c);
void nf_case_drop_before(nf_case *c, int which);
void nf_case_free(nf_case *c);

#endif
