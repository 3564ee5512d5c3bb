// Before the calls: poison in and around the outputs, and the pattern in the input.
#include "harness/resident/device/site.h"

NF_ALWAYS_INLINE nf_canvas canvas_of(const nf_site *s) {
  return (nf_canvas){&s->format, s->task->is_max, s->task->length};
}

__attribute__((noinline)) static void draw_brush(const nf_task *t, int call, int64_t row,
                                                 nf_brush *brush) {
  nf_pattern_brush(&t->series.pattern, &(nf_canvas){&t->format, t->is_max, t->length}, t->rows,
                   call, row, brush);
}

NF_ALWAYS_INLINE nf_brush *kept_brush(const nf_site *s, int64_t row) {
  return (nf_brush *)s->room + s->call * s->task->rows + row;
}

NF_ALWAYS_INLINE void fill_margin(int size, const nf_site *s) {
  for (int64_t i = s->thread, count = nf_margin_count(s->task); i < count; i += s->threads)
    nf_store(size, s->input, nf_margin_address(size, s->task, i), s->poison);
}

NF_STAGE(nf_prepare) {
  const nf_site s = nf_site_of(desk, frames);
  for (int64_t i = s.thread, count = s.task->outputs_end / 8; i < count; i += s.threads)
    nf_store(8, s.frame, i, NF_POISON_BYTE * (UINT64_MAX / 255));
  NF_BY_SIZE(fill_margin, s.format.size, &s);
  for (int64_t row = s.thread; s.task->tiles && row < s.task->rows; row += s.threads)
    draw_brush(s.task, s.call, row, kept_brush(&s, row));
}

// This and those that call it return what they add to the checksum.
NF_ALWAYS_INLINE uint64_t put(int size, const nf_site *s, bool bars_nan, int64_t address,
                              nf_bits x) {
  x = bars_nan ? nf_without_nan(&s->format, x) : x;
  nf_store(size, s->input, address, x);
  return nf_checksum_of(size, s, x, address);
}

NF_ALWAYS_INLINE uint64_t paint_background(nf_texture texture, int size, const nf_site *s,
                                           const nf_brush *kept, nf_piece p) {
  const nf_brush b = {texture,
                      kept->shift,
                      kept->top,
                      kept->state,
                      {kept->few[0], kept->few[1], kept->few[2], kept->few[3]}};
  const nf_canvas canvas = canvas_of(s);
  const bool bars_nan = texture <= NF_ANY_BITS && s->task->series.bars_nan;
  uint64_t sum = 0;
  for (uint32_t i = (uint32_t)(p.from + p.lane); i < (uint32_t)p.to; i += (uint32_t)p.lanes)
    sum += put(size, s, bars_nan, p.start + i * s->step,
               nf_background_at(texture, &b, &canvas, nf_is_ramp(texture) ? i : i % NF_PERIOD));
  return sum;
}

NF_ALWAYS_INLINE uint64_t paint_piece(int size, const nf_site *s, const nf_brush *b, nf_piece p) {
  uint64_t sum = NF_BY_TEXTURE(paint_background, b->texture, size, s, b, p);
  for (int k = 0; k < b->stroke_count; k++) {
    const nf_stroke stroke = b->strokes[k];
    const int64_t skipped =
        stroke.first < p.from ? nf_round_up(p.from - stroke.first, stroke.step) : 0;
    if (p.lanes > 1)
      __nvvm_bar_warp_sync(~0U);
    for (int64_t i = stroke.first + skipped + p.lane * stroke.step; i <= stroke.last && i < p.to;
         i += p.lanes * stroke.step) {
      const int64_t address = p.start + i * s->step;
      sum -= nf_checksum_of(size, s, nf_load(size, s->input, address), address);
      sum += put(size, s, s->task->series.bars_nan, address, stroke.value);
    }
  }
  return sum;
}

NF_STAGE(nf_paint_tiles) {
  const nf_site s = nf_site_of(desk, frames);
  uint64_t sum = 0;
  for (int64_t i = s.thread / NF_WARP_LANES, count = s.task->rows * s.task->tiles; i < count;
       i += s.threads / NF_WARP_LANES) {
    const nf_piece piece = nf_tile_of(&s, i);
    sum += NF_BY_SIZE(paint_piece, s.format.size, &s, kept_brush(&s, piece.row), piece);
  }
  nf_add_up(&s, &s.account->painted, sum);
}

NF_STAGE(nf_paint_slices) {
  const nf_site s = nf_site_of(desk, frames);
  uint64_t sum = 0;
  for (int64_t row = s.thread; row < s.task->rows; row += s.threads) {
    nf_brush brush;
    draw_brush(s.task, s.call, row, &brush);
    sum += paint_piece(s.format.size, &s, &brush, nf_whole_slice(s.task, row));
  }
  nf_add_up(&s, &s.account->painted, sum);
}
