// A pattern says what each slice of a call holds, and of the calls after it with the same shape. It
// is small, and no slice depends on another, so a GPU can expand it.
#ifndef NF_PATTERN_H
#define NF_PATTERN_H

#include "harness/case/extra_pattern.h"
#include "harness/case/slice_recipe.h"
#include "harness/case/suite_slices.h"

// How the slices of one call differ.
typedef enum {
  NF_REDRAWN, // after the first, each has a random scene of its own
  NF_SWEPT,   // the plants move along by `sweep` from one slice to the next
  NF_SPARSE,  // most slices have only the background, each at another level
  NF_VARIETY_COUNT
} nf_variety;

typedef struct {
  bool is_of_figures;
  nf_figures figures;
  // Otherwise:
  nf_scene scene;
  nf_variety variety;
  uint32_t sweep;
  // Each slice of the call is painted as slices of this length, or 0. The last may be cut short.
  int64_t unit;
  nf_extra_pattern extras;
} nf_pattern;

// The scene that a later call has in place of this one.
nf_scene nf_scene_of_call(const nf_scene *scene, int64_t length, int call);
// For one of a call's `rows`.
void nf_pattern_brush(const nf_pattern *pattern, const nf_canvas *canvas, int64_t rows, int call,
                      int64_t row, nf_brush *brush);
// Writes them all.
void nf_pattern_paint(const nf_pattern *pattern, const nf_canvas *canvas, int64_t rows, int call,
                      void *slices);
// Writes a call's x and its extras, in slice order.
void nf_pattern_paint_call(const nf_pattern *pattern, const nf_spec *spec, bool bars_nan, int call,
                           void *const *inputs);

#endif
