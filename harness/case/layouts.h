// What a target must take, for a view.
#ifndef NF_LAYOUTS_H
#define NF_LAYOUTS_H

#include "reference/op.h"

#include <nanfuzz/target.h>

// Beside the public flags: every axis at once, which Python calls axis=None.
enum { NF_TAKES_ALL_AXES = NF_TAKES_EMPTY << 1 };

static inline bool nf_view_is_whole(const nf_view *view) {
  return view->rank > 1 && view->axes == (1U << view->rank) - 1;
}
// The NF_TAKES_* that a target needs for this view.
unsigned nf_view_needs(const nf_view *view);
// Those of them that are about memory, not about axes.
static inline unsigned nf_view_layout(const nf_view *view) {
  return nf_view_needs(view) & ~(unsigned)(NF_TAKES_ANY_AXIS | NF_TAKES_AXIS_SETS);
}
// What the op needs, beyond its plainest form.
unsigned nf_spec_needs(const nf_spec *spec);

#endif
