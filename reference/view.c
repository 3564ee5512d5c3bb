#include "reference/view.h"

#include "reference/dtype.h"

#include <stdlib.h>

nf_view nf_view_of_rows(int64_t rows, int64_t length) {
  nf_view v = {.rank = 2, .axes = 1U << 1, .shape = {rows, length}};
  nf_view_make_contiguous(&v);
  return v;
}

void nf_view_make_contiguous(nf_view *v) {
  int64_t stride = 1;
  for (int d = v->rank - 1; d >= 0; d--) {
    v->strides[d] = stride;
    stride *= v->shape[d] > 0 ? v->shape[d] : 1;
  }
  v->offset = 0;
}

nf_view nf_view_part(const nf_view *v, bool reduced) {
  nf_view part = {.offset = v->offset};
  for (int d = 0; d < v->rank; d++) {
    if (nf_view_reduces(v, d) == reduced) {
      part.shape[part.rank] = v->shape[d];
      part.strides[part.rank++] = v->strides[d];
    }
  }
  part.axes = reduced ? (1U << part.rank) - 1 : 0;
  return part;
}

nf_view nf_view_as_row(nf_view v) {
  nf_view row = {v.rank + 1, (2U << v.rank) - 2, {1}, {1}, v.offset};
  for (int d = 0; d < v.rank; d++) {
    row.shape[d + 1] = v.shape[d];
    row.strides[d + 1] = v.strides[d];
    row.strides[0] *= v.strides[d] && v.shape[d] ? v.shape[d] : 1;
  }
  return row;
}

static int64_t product(const nf_view *v, bool reduced) {
  int64_t n = 1;
  for (int d = 0; d < v->rank; d++)
    if (nf_view_reduces(v, d) == reduced)
      n *= v->shape[d];
  return n;
}

int64_t nf_view_slices(const nf_view *v) { return product(v, false); }
int64_t nf_view_length(const nf_view *v) { return product(v, true); }
int64_t nf_view_count(const nf_view *v) { return product(v, false) * product(v, true); }

int64_t nf_view_span(const nf_view *v) {
  if (nf_view_count(v) == 0)
    return v->offset;
  int64_t span = v->offset + 1;
  for (int d = 0; d < v->rank; d++)
    span += (v->shape[d] - 1) * llabs(v->strides[d]);
  return span;
}

int64_t nf_view_step(const nf_view *v) {
  int64_t step = 1, inner = 1;
  for (int d = v->rank - 1; d >= 0; d--) {
    if (!nf_view_reduces(v, d) || v->shape[d] <= 1)
      continue;
    step = inner == 1 ? v->strides[d] : v->strides[d] == step * inner ? step : 0;
    inner *= v->shape[d];
  }
  return step;
}

int64_t nf_view_origin(const nf_view *v) {
  int64_t origin = v->offset;
  if (nf_view_count(v) > 0)
    for (int d = 0; d < v->rank; d++)
      if (v->strides[d] < 0)
        origin -= (v->shape[d] - 1) * v->strides[d];
  return origin;
}

// The axes from slowest to fastest in slice order: the kept ones, then the reduced ones.
static void slice_order(const nf_view *v, int order[NF_MAX_RANK]) {
  int n = 0;
  for (int reduced = 0; reduced <= 1; reduced++)
    for (int d = 0; d < v->rank; d++)
      if (nf_view_reduces(v, d) == reduced)
        order[n++] = d;
}

void nf_view_coordinates(const nf_view *v, int64_t position, int64_t coordinates[NF_MAX_RANK]) {
  int order[NF_MAX_RANK] = {0};
  slice_order(v, order);
  for (int k = v->rank - 1; k >= 0; k--) {
    coordinates[order[k]] = position % v->shape[order[k]];
    position /= v->shape[order[k]];
  }
}

int64_t nf_view_position(const nf_view *v, const int64_t coordinates[NF_MAX_RANK]) {
  int order[NF_MAX_RANK] = {0};
  slice_order(v, order);
  int64_t position = 0;
  for (int k = 0; k < v->rank; k++)
    position = position * v->shape[order[k]] + coordinates[order[k]];
  return position;
}

int64_t nf_view_address(const nf_view *v, int64_t position) {
  int64_t coordinates[NF_MAX_RANK] = {0};
  nf_view_coordinates(v, position, coordinates);
  int64_t address = nf_view_origin(v);
  for (int d = 0; d < v->rank; d++)
    address += coordinates[d] * v->strides[d];
  return address;
}

static void copy_run(int size, char *to, int64_t to_step, const char *from, int64_t from_step,
                     int64_t count) {
  if (to_step == 1 && from_step == 1)
    memcpy(to, from, (size_t)(count * size));
  else
    for (int64_t i = 0; i < count; i++)
      nf_store(size, to, i * to_step, nf_load(size, from, i * from_step));
}

// Walks slice order like an odometer, a run along the fastest axis at a time.
static void copy(const nf_view *v, int size, char *to, const char *from, bool to_memory) {
  int order[NF_MAX_RANK] = {0};
  slice_order(v, order);
  int64_t run = v->rank > 0 ? v->shape[order[v->rank - 1]] : 1;
  int64_t step = v->rank > 0 ? v->strides[order[v->rank - 1]] : 1;
  int64_t coordinates[NF_MAX_RANK] = {0};
  int64_t address = nf_view_origin(v), count = nf_view_count(v);
  for (int64_t position = 0; position < count; position += run) {
    if (to_memory)
      copy_run(size, to + address * size, step, from + position * size, 1, run);
    else
      copy_run(size, to + position * size, 1, from + address * size, step, run);
    for (int k = v->rank - 2; k >= 0; k--) {
      int d = order[k];
      address += v->strides[d];
      if (++coordinates[d] < v->shape[d])
        break;
      address -= v->shape[d] * v->strides[d];
      coordinates[d] = 0;
    }
  }
}

void nf_view_gather(const nf_view *v, int size, const void *memory, void *slices) {
  copy(v, size, slices, memory, false);
}

void nf_view_scatter(const nf_view *v, int size, const void *slices, void *memory) {
  copy(v, size, memory, slices, true);
}
