#include "harness/case/slice_rule.h"

// The rule and the format are copies, so the compiler knows that the stores cannot alias them.
NF_ALWAYS_INLINE void generate_run(nf_fill_kind fill_kind, int size, bool is_integer,
                                   nf_slice_rule rule, nf_slice_type type, int64_t count,
                                   void *slice) {
  nf_format format = *type.format;
  format.is_integer = is_integer;
  type.format = &format;
  for (int64_t i = 0; i < count; i++)
    nf_store(size, slice, i, nf_background_at(fill_kind, &rule, &type, i));
}

NF_ALWAYS_INLINE void generate_sized(int size, const nf_slice_rule *rule, const nf_slice_type *type,
                                     int64_t count, void *slice) {
  if (type->format->is_integer)
    NF_BY_FILL_KIND(generate_run, rule->fill_kind, size, true, *rule, *type, count, slice);
  else
    NF_BY_FILL_KIND(generate_run, rule->fill_kind, size, false, *rule, *type, count, slice);
}

NF_VECTORIZED static void generate_background(const nf_slice_rule *rule, const nf_slice_type *type,
                                              int64_t count, void *slice) {
  NF_BY_SIZE(generate_sized, type->format->size, rule, type, count, slice);
}

void nf_slice_rule_generate(const nf_slice_rule *rule, const nf_slice_type *type, void *slice) {
  const int size = type->format->size;
  const int64_t count = rule->fill_kind == NF_ONE_VALUE || nf_is_ramp(rule->fill_kind)
                            ? type->length
                            : nf_min(type->length, NF_PERIOD);
  if (rule->fill_kind == NF_ONE_VALUE)
    nf_fill(size, slice, count, rule->few[0]);
  else
    generate_background(rule, type, count, slice);
  for (int64_t done = count; done < type->length; done += count)
    memcpy((char *)slice + done * size, slice, (size_t)(nf_min(count, type->length - done) * size));
  for (const nf_overlay *o = rule->overlays; o < rule->overlays + rule->overlay_count; o++)
    for (int64_t i = o->first; i <= o->last; i += o->step)
      nf_store(size, slice, i, o->value);
}
