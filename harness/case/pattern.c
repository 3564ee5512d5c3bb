#include "harness/case/pattern.h"

nf_scene nf_scene_of_call(const nf_scene *scene, int64_t length, int call) {
  return call ? nf_draw_scene(&(nf_rng){(uint64_t)call << 32 | scene->seed}, length) : *scene;
}

void nf_pattern_brush(const nf_pattern *p, const nf_canvas *canvas, int64_t rows, int call,
                      int64_t row, nf_brush *brush) {
  if (p->is_of_figures) {
    nf_figure_brush(&p->figures, canvas, call * rows + row, brush);
    return;
  }
  nf_scene scene = nf_scene_of_call(&p->scene, canvas->length, call);
  nf_rng of_call = {p->sweep ^ (uint64_t)scene.seed << 32},
         of_row = {nf_random(&of_call) + (uint64_t)row};
  int64_t shift = 0;
  if (p->variety == NF_SWEPT) {
    shift = (int64_t)((uint64_t)row * p->sweep % (uint64_t)canvas->length);
  } else if (p->variety == NF_SPARSE) {
    scene.seed = (uint32_t)nf_random(&of_row);
    if (row != rows - 1 - nf_below_log(&of_call, rows) && !nf_one_in(&of_row, 8))
      scene.plant_count = 0;
  } else if (row > 0) {
    scene = nf_draw_scene(&of_row, canvas->length);
  }
  nf_scene_brush(&scene, canvas, shift, brush);
}
