#include "harness/case/slice_rule.h"

// The brush and the format are copies, which the stores cannot alias.
NF_ALWAYS_INLINE void paint_run(nf_texture texture, int size, bool is_integer, nf_brush b,
                                nf_canvas c, int64_t count, void *slice) {
  nf_format format = *c.format;
  format.is_integer = is_integer;
  c.format = &format;
  for (int64_t i = 0; i < count; i++)
    nf_store(size, slice, i, nf_background_at(texture, &b, &c, i));
}

NF_ALWAYS_INLINE void paint_sized(int size, const nf_brush *b, const nf_canvas *c, int64_t count,
                                  void *slice) {
  if (c->format->is_integer)
    NF_BY_TEXTURE(paint_run, b->texture, size, true, *b, *c, count, slice);
  else
    NF_BY_TEXTURE(paint_run, b->texture, size, false, *b, *c, count, slice);
}

NF_VECTORIZED static void paint_texture(const nf_brush *b, const nf_canvas *c, int64_t count,
                                        void *slice) {
  NF_BY_SIZE(paint_sized, c->format->size, b, c, count, slice);
}

void nf_brush_paint(const nf_brush *b, const nf_canvas *c, void *slice) {
  const int size = c->format->size;
  const int64_t count = b->texture == NF_ONE_VALUE || nf_is_ramp(b->texture)
                            ? c->length
                            : nf_min(c->length, NF_PERIOD);
  if (b->texture == NF_ONE_VALUE)
    nf_fill(size, slice, count, b->few[0]);
  else
    paint_texture(b, c, count, slice);
  for (int64_t done = count; done < c->length; done += count)
    memcpy((char *)slice + done * size, slice, (size_t)(nf_min(count, c->length - done) * size));
  for (const nf_stroke *s = b->strokes; s < b->strokes + b->stroke_count; s++)
    for (int64_t i = s->first; i <= s->last; i += s->step)
      nf_store(size, slice, i, s->value);
}
