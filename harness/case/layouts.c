#include "harness/case/layouts.h"

#include <stdlib.h>

// Conservative: true unless each axis steps clear of all the axes with smaller strides.
static bool may_overlap(const nf_view *v) {
  for (int d = 0; d < v->rank; d++) {
    int64_t below = 0;
    for (int e = 0; e < v->rank; e++)
      if (e != d && llabs(v->strides[e]) <= llabs(v->strides[d]))
        below += (v->shape[e] - 1) * llabs(v->strides[e]);
    if (v->shape[d] > 1 && llabs(v->strides[d]) <= below)
      return true;
  }
  return false;
}

unsigned nf_view_needs(const nf_view *view) {
  unsigned needs = view->offset ? NF_TAKES_UNALIGNED : 0;
  if (__builtin_popcount(view->axes) != 1)
    needs |= NF_TAKES_AXIS_SETS;
  else if (view->rank != 2 || !nf_view_reduces(view, 1))
    needs |= NF_TAKES_ANY_AXIS;
  if (nf_view_count(view) == 0)
    needs |= NF_TAKES_EMPTY;
  else if (may_overlap(view))
    needs |= NF_TAKES_BROADCAST;
  int64_t packed = 1;
  for (int d = view->rank - 1; d >= 0; d--) {
    if (view->strides[d] == 0) {
      needs |= NF_TAKES_BROADCAST;
      continue;
    }
    needs |= view->strides[d] < 0 ? NF_TAKES_REVERSED : 0;
    needs |= llabs(view->strides[d]) != packed ? NF_TAKES_STRIDES : 0;
    packed *= nf_max(view->shape[d], 1);
  }
  return needs;
}

unsigned nf_spec_needs(const nf_spec *spec) {
  const nf_op_form form = nf_family_of(spec->op)->form;
  const int plain_rank = form == NF_PLANES ? 3 : 2;
  if (form == NF_NAMED_SIZES)
    return 0;
  if (form == NF_ALONG_AXES || form == NF_ALONG_AXIS)
    return nf_view_needs(&spec->view);
  return nf_view_layout(&spec->view) | (spec->view.rank > plain_rank ? NF_TAKES_ANY_AXIS : 0);
}
