// Which layouts a target must support in order to take a view.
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
// Only the flags that concern memory, not axes.
static inline unsigned nf_view_layout(const nf_view *view) {
  return nf_view_needs(view) & ~(unsigned)(NF_TAKES_ANY_AXIS | NF_TAKES_AXIS_SETS);
}
// The flags that a call needs, beyond the plainest form of its op.
unsigned nf_spec_needs(const nf_spec *spec);

#endif
