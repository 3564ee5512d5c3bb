#include "harness/case/slice_rule.h"

// The slice rule and the format are copies, which the stores cannot alias.
NF_ALWAYS_INLINE void generate_run(nf_fill_kind fill_kind, int size, bool is_integer,
                                   nf_slice_rule b, nf_slice_type c, int64_t count, void *slice) {
  nf_format format = *c.format;
  format.is_integer = is_integer;
  c.format = &format;
  for (int64_t i = 0; i < count; i++)
    nf_store(size, slice, i, nf_background_at(fill_kind, &b, &c, i));
}

NF_ALWAYS_INLINE void generate_sized(int size, const nf_slice_rule *b, const nf_slice_type *c,
                                     int64_t count, void *slice) {
  if (c->format->is_integer)
    NF_BY_FILL_KIND(generate_run, b->fill_kind, size, true, *b, *c, count, slice);
  else
    NF_BY_FILL_KIND(generate_run, b->fill_kind, size, false, *b, *c, count, slice);
}

NF_VECTORIZED static void generate_fill_kind(const nf_slice_rule *b, const nf_slice_type *c,
                                             int64_t count, void *slice) {
  NF_BY_SIZE(generate_sized, c->format->size, b, c, count, slice);
}

void nf_slice_rule_generate(const nf_slice_rule *b, const nf_slice_type *c, void *slice) {
  const int size = c->format->size;
  const int64_t count = b->fill_kind == NF_ONE_VALUE || nf_is_ramp(b->fill_kind)
                            ? c->length
                            : nf_min(c->length, NF_PERIOD);
  if (b->fill_kind == NF_ONE_VALUE)
    nf_fill(size, slice, count, b->few[0]);
  else
    generate_fill_kind(b, c, count, slice);
  for (int64_t done = count; done < c->length; done += count)
    memcpy((char *)slice + done * size, slice, (size_t)(nf_min(count, c->length - done) * size));
  for (const nf_overlay *s = b->overlays; s < b->overlays + b->overlay_count; s++)
    for (int64_t i = s->first; i <= s->last; i += s->step)
      nf_store(size, slice, i, s->value);
}
