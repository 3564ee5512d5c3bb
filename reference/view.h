// A strided tensor, cut into slices: the runs of elements behind each output.
//
// Slices are numbered row-major over the kept axes, and positions in a slice row-major over the
// reduced axes, whatever the memory order. "Slice order" is the dense array of slice 0, slice 1...
#ifndef NF_VIEW_H
#define NF_VIEW_H

#include <stdbool.h>
#include <stdint.h>

enum { NF_MAX_RANK = 8 };

typedef struct {
  int rank;
  unsigned axes; // bit d is set if axis d is reduced
  int64_t shape[NF_MAX_RANK];
  int64_t strides[NF_MAX_RANK]; // in elements; may be zero or negative
  int64_t offset;               // elements from the start of memory to the lowest one in use
} nf_view;

static inline bool nf_view_reduces(const nf_view *v, int axis) { return (v->axes >> axis) & 1; }

// Whether no kept axis comes after a reduced one.
static inline bool nf_view_reduces_last(const nf_view *v) {
  return !v->axes || v->axes + (v->axes & -v->axes) == 1U << v->rank;
}

// `rows` contiguous rows, each one a slice.
nf_view nf_view_of_rows(int64_t rows, int64_t length);
// Sets row-major strides and no offset.
void nf_view_make_contiguous(nf_view *v);

// Its reduced axes alone, or its kept ones.
nf_view nf_view_part(const nf_view *v, bool reduced);
// With a kept dim of 1 before its own, which are all reduced. Its rank must be below the limit.
nf_view nf_view_as_row(nf_view v);
// The first reduced axis, of a view that has one.
static inline int nf_view_axis(const nf_view *v) { return __builtin_ctz(v->axes); }

int64_t nf_view_slices(const nf_view *v);
int64_t nf_view_length(const nf_view *v);
int64_t nf_view_count(const nf_view *v);
// Elements of memory that the view needs, with its offset and its gaps.
int64_t nf_view_span(const nf_view *v);
static inline bool nf_view_has_gaps(const nf_view *v) {
  return nf_view_span(v) - v->offset > nf_view_count(v);
}
// From each element of a slice to the next, in memory; 0 unless that is always the same.
int64_t nf_view_step(const nf_view *v);
// Where element [0, ..., 0] lies in memory.
int64_t nf_view_origin(const nf_view *v);

// Between coordinates and positions in slice order.
void nf_view_coordinates(const nf_view *v, int64_t position, int64_t coordinates[NF_MAX_RANK]);
int64_t nf_view_position(const nf_view *v, const int64_t coordinates[NF_MAX_RANK]);
// Where the element at a position in slice order lies in memory.
int64_t nf_view_address(const nf_view *v, int64_t position);

// Between strided memory and slice order, for elements of `size` bytes.
void nf_view_gather(const nf_view *v, int size, const void *memory, void *slices);
void nf_view_scatter(const nf_view *v, int size, const void *slices, void *memory);

#endif
