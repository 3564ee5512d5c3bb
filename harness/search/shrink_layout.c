// Shrinks rank, axes, strides and offset. No step moves an element within or between slices.
#include "harness/search/shrink_passes.h"

static bool lies_inside(const nf_view *view, int d, int e) {
  if (llabs(view->strides[d]) != llabs(view->strides[e]))
    return llabs(view->strides[d]) < llabs(view->strides[e]);
  return (view->shape[d] > 1) != (view->shape[e] > 1) ? view->shape[d] <= 1 : d > e;
}

// Rebuilds the strides for a new shape, from the smallest up. A stride that was a multiple of the
// extent of the inner dims stays that multiple, and one with padding keeps its padding. The stride
// of dim `trimmed` becomes `times` that extent, plus `extra`.
static nf_view restride(const nf_view *old, nf_view view, int trimmed, int64_t times,
                        int64_t extra) {
  int order[NF_MAX_RANK] = {0};
  for (int d = 0; d < old->rank; d++) {
    int place = 0;
    for (int e = 0; e < old->rank; e++)
      place += e != d && lies_inside(old, e, d);
    order[place] = d;
  }
  int64_t old_inside = 1, inside = 1;
  for (int k = 0; k < old->rank; k++) {
    int d = order[k];
    int64_t old_stride = llabs(old->strides[d]), stride = old_stride;
    if (d == trimmed)
      stride = inside * times + extra;
    else if (old_stride >= old_inside)
      stride = old_stride % old_inside ? inside + old_stride - old_inside
                                       : inside * (old_stride / old_inside);
    view.strides[d] = old->strides[d] < 0 ? -stride : stride;
    if (old_stride)
      old_inside = old_stride * nf_max(old->shape[d], 1);
    if (stride)
      inside = stride * nf_max(view.shape[d], 1);
  }
  return view;
}

nf_view nf_view_resized(const nf_view *view, int axis, int64_t size) {
  nf_view resized = *view;
  resized.shape[axis] = size;
  return restride(view, resized, -1, 0, 0);
}

static bool try_view(nf_shrink *s, nf_view view) {
  if (memcmp(&view, &nf_shrink_input(s)->spec.view, sizeof view) == 0)
    return false;
  nf_input proposal = nf_input_copy(nf_shrink_input(s));
  proposal.spec.view = view;
  return nf_shrink_try(s, proposal);
}

static nf_view current(const nf_shrink *s) { return nf_shrink_input(s)->spec.view; }

static nf_view without_axis(nf_view view, int axis) {
  unsigned below = (1U << axis) - 1;
  view.axes = (view.axes & below) | ((view.axes >> 1) & ~below);
  view.rank--;
  for (int d = axis; d < view.rank; d++) {
    view.shape[d] = view.shape[d + 1];
    view.strides[d] = view.strides[d + 1];
  }
  view.shape[view.rank] = view.strides[view.rank] = 0;
  return view;
}

static void shrink_rank(nf_shrink *s) {
  for (int d = current(s).rank - 1; d >= 0 && current(s).rank > 1; d--) {
    nf_view view = current(s);
    if (view.shape[d] == 1 && try_view(s, without_axis(view, d)))
      continue;
    if (d + 1 < view.rank && nf_view_reduces(&view, d) == nf_view_reduces(&view, d + 1))
      try_view(s,
               without_axis(nf_view_resized(&view, d + 1, view.shape[d] * view.shape[d + 1]), d));
  }
}

static void shrink_strides(nf_shrink *s) {
  static const int64_t gaps[][2] = {{1, 0}, {1, 1}, {2, 0}};
  for (int d = 0; d < current(s).rank; d++) {
    nf_view view = current(s);
    view.strides[d] = llabs(view.strides[d]);
    try_view(s, view);
    for (int i = 0; i < NF_COUNT(gaps); i++) {
      view = current(s);
      try_view(s, restride(&view, view, d, gaps[i][0], gaps[i][1]));
    }
  }
}

void nf_shrink_layout(nf_shrink *s) {
  nf_view view = current(s);
  try_view(s, nf_view_of_rows(nf_view_slices(&view), nf_view_length(&view)));
  view = current(s);
  nf_view_make_contiguous(&view);
  try_view(s, view);
  view.offset = current(s).offset;
  try_view(s, view);
  for (int64_t offset = 0; offset < nf_min(current(s).offset, 64); offset++) {
    view = current(s);
    view.offset = offset;
    try_view(s, view);
  }
  shrink_rank(s);
  shrink_strides(s);
}
