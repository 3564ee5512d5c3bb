// Generates a call's inputs beside x: partners (the second operand), ids (each element's output),
// bounds (segment offsets) and starts (the outputs' initial values). Each element depends only on
// its position and on x, so a GPU can generate them.
#ifndef NF_EXTRA_PATTERN_H
#define NF_EXTRA_PATTERN_H

#include "reference/op.h"
#include "reference/values.h"

typedef enum {
  NF_EVEN_RUNS,
  NF_RAGGED_RUNS,
  NF_ONE_LONG_RUN,     // among tiny segments
  NF_UNITS,            // segments of `run` elements
  NF_UNITS_AND_EMPTIES // the same, with an empty segment after each and a short first one
} nf_segmentation;

typedef struct {
  int64_t length, outputs;
  uint64_t seed;
  int rarity; // one partner or start in this many is random; 0 for none
  // Any other partner is the element of x that lies `shift` places further on.
  int64_t shift;
  // Any other start is `start`; with `alternates`, the odd ones cycle through the special values.
  nf_bits start;
  bool alternates;
  // Runs of `run` elements cycle through `used` ids, which go from `first_id` in steps.
  int64_t run, used, first_id, id_step;
  nf_segmentation segmentation;
  int64_t long_run;
} nf_extra_pattern;

// The tensor x, whose elements lie `step` apart.
typedef struct {
  const nf_format *format;
  bool is_max;
  const void *elements;
  int64_t step;
} nf_flat_input;

static inline nf_rng nf_rng_at(const nf_extra_pattern *p, int64_t i) {
  return (nf_rng){nf_random(&(nf_rng){p->seed + (uint64_t)i})};
}

// Where segment i starts; for i == outputs, where the last one ends.
static inline int64_t nf_bound_at(const nf_extra_pattern *p, int64_t i) {
  const int64_t n = p->length, count = p->outputs;
  if (i == 0 || i == count)
    return i ? n : 0;
  nf_rng rng = nf_rng_at(p, i);
  switch (p->segmentation) {
  case NF_EVEN_RUNS:
    return i * n / count;
  case NF_RAGGED_RUNS:
    i -= nf_one_in(&rng, 8);
    rng = nf_rng_at(p, ~i);
    return i * n / count + nf_below(&rng, nf_max(n / count, 1));
  case NF_ONE_LONG_RUN:
    return i <= p->long_run ? nf_min(2 * i - nf_below(&rng, 3), n / 4)
                            : n - nf_min(2 * (count - i) - nf_below(&rng, 3), n / 4);
  case NF_UNITS:
    return nf_min(i * p->run, n);
  default:
    return nf_min((i + 1) / 2 * p->run - (i == 1 && p->run), n);
  }
}

static inline nf_bits nf_extra_at(const nf_extra_pattern *p, int role, const nf_flat_input *x,
                                  int64_t i) {
  if (role == NF_BOUNDS)
    return (nf_bits)nf_bound_at(p, i);
  if (role == NF_IDS)
    return (nf_bits)(p->first_id + i / p->run % p->used * p->id_step);
  const nf_format *f = x->format;
  nf_rng rng = nf_rng_at(p, i);
  const bool is_drawn = p->rarity && nf_one_in(&rng, p->rarity);
  if (role == NF_PARTNERS)
    return is_drawn ? nf_draw_rival(&rng, f, nf_load(f->size, x->elements, i * x->step))
                    : nf_load(f->size, x->elements, (i + p->shift) % p->length * x->step);
  if (is_drawn)
    return nf_one_in(&rng, 2) ? nf_load(f->size, x->elements, nf_below(&rng, p->length) * x->step)
                              : nf_draw_special(&rng, f, x->is_max);
  return p->alternates && i % 2 ? nf_special(f, x->is_max, (int)(i / 2 % NF_SPECIAL_COUNT))
                                : p->start;
}

// A random pattern, for fuzzing. x must not be empty.
nf_extra_pattern nf_draw_extras(const nf_spec *spec, nf_rng *rng);
// The conformance suite's pattern, which must never change. x is slices of `unit` elements.
nf_extra_pattern nf_fixed_extras(const nf_spec *spec, int64_t unit, int number);
// Writes the extras. inputs[0] must already hold x.
void nf_generate_extras(nf_extra_pattern pattern, const nf_spec *spec, void *const *inputs);
// An upper bound on the elements in one segment, or with one id.
int64_t nf_most_members(const nf_extra_pattern *pattern, nf_set_kind kind);

#endif
