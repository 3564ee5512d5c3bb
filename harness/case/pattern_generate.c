// Patterns, as the CPU paints them.
#include "harness/base/util.h"
#include "harness/case/limits.h"
#include "harness/case/pattern.h"

void nf_pattern_paint(const nf_pattern *pattern, const nf_canvas *canvas, int64_t rows, int call,
                      void *slices) {
  nf_brush brush;
  for (int64_t row = 0; row < rows; row++) {
    nf_pattern_brush(pattern, canvas, rows, call, row, &brush);
    nf_brush_paint(&brush, canvas, (char *)slices + row * canvas->length * canvas->format->size);
  }
}

void nf_pattern_paint_call(const nf_pattern *pattern, const nf_spec *spec, bool bars_nan, int call,
                           void *const *inputs) {
  const int64_t length = nf_view_length(&spec->view), unit = pattern->unit ? pattern->unit : length,
                each = (length + unit - 1) / unit, units = nf_view_slices(&spec->view) * each;
  const nf_canvas canvas = {nf_spec_format(spec), nf_op_is_max(spec->op), unit};
  const nf_limits limits = {.bars_nan = bars_nan};
  const int size = canvas.format->size;
  char *to = inputs[0], *spare = nf_alloc(length % unit ? (size_t)(unit * size) : 1);
  for (int64_t i = 0; i < units; i++) {
    const int64_t count = nf_min(unit, length - i % each * unit);
    nf_brush brush;
    nf_pattern_brush(pattern, &canvas, units, call, i, &brush);
    nf_brush_paint(&brush, &canvas, count < unit ? spare : to);
    if (count < unit)
      memcpy(to, spare, (size_t)(count * size));
    to += count * size;
  }
  free(spare);
  nf_limits_fit_values(&limits, spec, inputs); // the extras are made from what x then holds
  nf_paint_extras(pattern->extras, spec, inputs);
  nf_limits_fit_values(&limits, spec, inputs);
}
