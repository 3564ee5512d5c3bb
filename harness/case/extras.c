#include "harness/case/extras.h"

#include "harness/base/util.h"

#include <inttypes.h>

static const nf_extra *extra_of(const nf_input *input, int part) {
  return &nf_ops[input->spec.op]->extras[part - 1];
}

static bool check_ids(const nf_input *ids, const char *name, int64_t outputs, nf_error *error) {
  const int64_t count = nf_view_count(&ids->spec.view);
  const bool is_fill_wrong = ids->fill >= (nf_bits)outputs && ids->mark_count < count;
  for (int64_t i = 0; i < (ids->dense || is_fill_wrong ? count : ids->mark_count); i++) {
    const int64_t at = ids->dense || is_fill_wrong ? i : ids->marks[i].position;
    if (nf_input_at(ids, at) >= (nf_bits)outputs)
      return nf_bad_input(
          error, "%s[%" PRId64 "] is %" PRId64 ", which is out of range for %" PRId64 " outputs",
          name, at, (int64_t)nf_input_at(ids, at), outputs);
  }
  return true;
}

static bool check_bounds(const nf_input *bounds, const char *name, int64_t n, nf_error *error) {
  const int64_t last = nf_view_count(&bounds->spec.view) - 1;
  for (int64_t i = 1; i <= last; i++)
    if ((int64_t)nf_input_at(bounds, i) < (int64_t)nf_input_at(bounds, i - 1))
      return nf_bad_input(error, "%s must not fall, and %s[%" PRId64 "] does", name, name, i);
  return (nf_input_at(bounds, 0) == 0 && (int64_t)nf_input_at(bounds, last) == n) ||
         nf_bad_input(error, "%s must start at 0 and end at n, which is %" PRId64, name, n);
}

bool nf_extras_check(const nf_input *input, nf_error *error) {
  for (int part = 1; part < nf_part_count(input) && !nf_has_named_sizes(input->spec.op); part++) {
    const nf_extra *extra = extra_of(input, part);
    if ((extra->role == NF_IDS &&
         !check_ids(nf_part(input, part), extra->name, input->spec.params[0], error)) ||
        (extra->role == NF_BOUNDS &&
         !check_bounds(nf_part(input, part), extra->name, nf_view_count(&input->spec.view), error)))
      return false;
  }
  return true;
}

static void remap_marks(nf_input *to, const nf_input *from, nf_position_map *map,
                        const void *context) {
  for (int64_t i = 0, ignored; i < from->mark_count; i++) {
    const int64_t at = map(context, from->marks[i].position, &ignored);
    if (at >= 0)
      nf_input_add(to, at, from->marks[i].bits);
  }
  nf_input_normalize(to);
}

static nf_input remap_bounds(const nf_input *from, int64_t old_n, int64_t n, nf_position_map *map,
                             const void *context) {
  nf_dense *dense = nf_dense_new(&from->spec);
  const int64_t last = nf_view_count(&from->spec.view) - 1;
  for (int64_t i = 1, before = 0; i <= last; i++) {
    int64_t boundary = n;
    const int64_t old = (int64_t)nf_input_at(from, i);
    if (old < old_n)
      map(context, old, &boundary);
    before = old || i == last ? nf_max(nf_min(boundary, n), before) : 0;
    nf_store(8, dense->values, i, (nf_bits)before);
  }
  return nf_input_from_dense(&from->spec, dense);
}

static bool is_per_element(const nf_extra *extra) {
  return extra->role == NF_PARTNERS || extra->role == NF_IDS;
}

// Remaps the extras that are not per element. The per-element ones get only their fills.
static void remap_extras(nf_input *to, const nf_input *from, nf_position_map *map,
                         const void *context) {
  to->extras = from->extras ? nf_extras_new(&from->spec) : NULL;
  for (int part = 1; part < nf_part_count(from); part++) {
    const nf_input *old = nf_part(from, part);
    *nf_part(to, part) = is_per_element(extra_of(from, part))
                             ? (nf_input){nf_extra_spec(&to->spec, part - 1), old->fill}
                         : extra_of(from, part)->role == NF_STARTS
                             ? nf_input_copy(old)
                             : remap_bounds(old, nf_view_count(&from->spec.view),
                                            nf_view_count(&to->spec.view), map, context);
  }
}

void nf_input_remap(nf_input *to, const nf_input *from, nf_position_map *map, const void *context) {
  remap_marks(to, from, map, context);
  remap_extras(to, from, map, context);
  for (int part = 1; part < nf_part_count(from); part++)
    if (is_per_element(extra_of(from, part)))
      remap_marks(nf_part(to, part), nf_part(from, part), map, context);
}

typedef struct {
  const nf_span *spans;
  int count;
} span_list;

static int64_t through_spans(const void *context, int64_t position, int64_t *boundary) {
  const span_list *list = context;
  *boundary = 0;
  for (const nf_span *s = list->spans; s < list->spans + list->count; s++)
    *boundary += nf_max(nf_min(position - s->start, s->size), 0);
  return -1;
}

static nf_input gather_spans(const nf_spec *spec, const nf_input *from, int64_t start,
                             span_list list) {
  const int size = nf_spec_format(spec)->size;
  const int64_t n = nf_view_length(&spec->view);
  nf_dense *dense = nf_dense_new(spec);
  for (int64_t k = 0, written = 0; k < list.count; k++)
    for (int64_t i = 0; i < list.spans[k].size; i++)
      nf_store(size, dense->values, written++, nf_input_at(from, start + list.spans[k].start + i));
  for (int64_t row = 1; row < nf_view_slices(&spec->view); row++)
    memcpy(dense->values + row * n * size, dense->values, (size_t)(n * size));
  return nf_input_from_dense(spec, dense);
}

nf_input nf_input_of_spans(const nf_input *input, int64_t slice, const nf_span *spans, int count,
                           int64_t rows) {
  const span_list list = {spans, count};
  int64_t n = 0;
  for (int k = 0; k < count; k++)
    n += spans[k].size;
  nf_spec spec = input->spec;
  spec.view = nf_view_of_rows(rows, n);
  nf_input result = gather_spans(&spec, input, slice * nf_view_length(&input->spec.view), list);
  remap_extras(&result, input, through_spans, &list);
  for (int part = 1; part < nf_part_count(input); part++)
    if (is_per_element(extra_of(input, part)))
      *nf_part(&result, part) =
          gather_spans(&nf_part(&result, part)->spec, nf_part(input, part), 0, list);
  return result;
}

bool nf_counts_its_outputs(nf_op op) {
  return nf_ops[op]->extras[0].name && nf_ops[op]->extras[0].role != NF_PARTNERS;
}

static nf_bits id_without(nf_bits id, nf_span cut) {
  return (int64_t)id < cut.start
             ? id
             : (nf_bits)nf_max((int64_t)id - cut.size, nf_max(cut.start - 1, 0));
}

static nf_input ids_without(const nf_input *ids, nf_span cut) {
  nf_input result = nf_input_copy(ids);
  nf_input_make_sparse(&result);
  result.fill = id_without(result.fill, cut);
  for (int64_t i = 0; i < result.mark_count; i++)
    result.marks[i].bits = id_without(result.marks[i].bits, cut);
  nf_input_normalize(&result);
  return result;
}

nf_input nf_input_without_outputs(const nf_input *input, nf_span outputs) {
  nf_input result = nf_input_copy(input);
  result.spec.params[0] -= outputs.size;
  for (int part = 1; part < nf_part_count(input); part++) {
    const nf_input *old = nf_part(input, part);
    const nf_spec spec = nf_extra_spec(&result.spec, part - 1);
    const bool is_bounds = extra_of(input, part)->role == NF_BOUNDS;
    const int64_t start = outputs.start + (is_bounds && !outputs.start), end = start + outputs.size;
    const nf_span kept[] = {{0, start}, {end, nf_view_count(&old->spec.view) - end}};
    nf_input_free(nf_part(&result, part));
    *nf_part(&result, part) = extra_of(input, part)->role == NF_IDS
                                  ? ids_without(old, outputs)
                                  : gather_spans(&spec, old, 0, (span_list){kept, 2});
  }
  return result;
}
