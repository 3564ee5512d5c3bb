#include "harness/case/case.h"

#include "harness/base/util.h"
#include "harness/case/layouts.h"
#include "reference/binding.h"
#include "reference/values.h"

#include <string.h>

// Boyer and Moore's vote: the majority if there is one, else some element.
static nf_bits common_value(int size, const void *slices, int64_t count) {
  nf_bits leader = 0;
  for (int64_t i = 0, lead = 0; i < count; i++) {
    nf_bits x = nf_load(size, slices, i);
    if (lead == 0)
      leader = x;
    lead += x == leader ? 1 : -1;
  }
  return leader;
}

static nf_input sparse_input(const nf_spec *spec, const void *slices, nf_bits fill) {
  nf_input input = {.spec = *spec, .fill = fill};
  int size = nf_spec_format(spec)->size;
  for (int64_t i = 0, count = nf_view_count(&spec->view); i < count; i++)
    if (nf_load(size, slices, i) != fill)
      nf_input_add(&input, i, nf_load(size, slices, i));
  return input;
}

nf_input nf_input_from_slices(const nf_spec *spec, const void *slices) {
  int size = nf_spec_format(spec)->size;
  return sparse_input(spec, slices, common_value(size, slices, nf_view_count(&spec->view)));
}

static size_t dense_bytes(const nf_spec *spec) {
  return (size_t)(nf_view_count(&spec->view) * nf_spec_format(spec)->size);
}

nf_dense *nf_dense_new(const nf_spec *spec) {
  nf_dense *dense = nf_alloc(sizeof *dense + dense_bytes(spec));
  dense->ref_count = 1;
  return dense;
}

nf_input nf_input_from_dense(const nf_spec *spec, nf_dense *dense) {
  enum { MOST_MARKS = 1 << 16 };
  const int size = nf_spec_format(spec)->size;
  const int64_t count = nf_view_count(&spec->view);
  nf_input input = {*spec, common_value(size, dense->values, count), .dense = dense};
  int64_t marks = 0;
  for (int64_t i = 0; i < count && marks <= MOST_MARKS; i++)
    marks += nf_load(size, dense->values, i) != input.fill;
  if (marks <= MOST_MARKS)
    nf_input_make_sparse(&input);
  return input;
}

nf_input *nf_extras_new(const nf_spec *spec) {
  const int count = nf_extra_count(spec);
  return count ? nf_alloc((size_t)count * sizeof(nf_input)) : NULL;
}

bool nf_is_dense(const nf_input *input) {
  bool is = false;
  for (int i = 0; i < nf_part_count(input); i++)
    is |= nf_part(input, i)->dense != NULL;
  return is;
}

nf_arrays nf_arrays_new(const nf_spec *spec) {
  nf_arrays arrays = {0};
  for (int i = nf_first_part(spec); i <= nf_extra_count(spec); i++) {
    const nf_spec own = nf_part_spec(spec, i);
    arrays.dense[i] = nf_dense_new(&own);
    arrays.values[i] = arrays.dense[i]->values;
  }
  return arrays;
}

nf_input nf_input_from_arrays(const nf_spec *spec, const nf_arrays *arrays) {
  nf_input input =
      nf_first_part(spec) ? (nf_input){*spec} : nf_input_from_dense(spec, arrays->dense[0]);
  input.extras = nf_extras_new(spec);
  for (int i = 1; i < nf_part_count(&input); i++) {
    const nf_spec own = nf_part_spec(spec, i);
    *nf_part(&input, i) = nf_input_from_dense(&own, arrays->dense[i]);
  }
  return input;
}

nf_arrays nf_arrays_of(const nf_input *input) {
  const nf_arrays arrays = nf_arrays_new(&input->spec);
  for (int i = nf_first_part(&input->spec); i < nf_part_count(input); i++) {
    void *values = arrays.values[i];
    if (!values)
      break;
    nf_input_to_slices(nf_part(input, i), values);
  }
  return arrays;
}

void nf_arrays_free(nf_arrays *arrays) {
  for (int i = 0; i < NF_MOST_INPUTS; i++)
    free(arrays->dense[i]);
}

int64_t nf_total_stored_count(const nf_input *input) {
  int64_t bulk = 0;
  for (int i = 0; i < nf_part_count(input); i++)
    bulk += nf_input_stored_count(nf_part(input, i));
  return bulk;
}

// Takes ownership of `values`. The input keeps its extras.
static void replace_values(nf_input *input, nf_input values) {
  values.extras = input->extras;
  input->extras = NULL;
  nf_input_free(input);
  *input = values;
}

void nf_input_make_sparse(nf_input *input) {
  for (int i = 1; i < nf_part_count(input); i++)
    nf_input_make_sparse(nf_part(input, i));
  if (input->dense)
    replace_values(input, sparse_input(&input->spec, input->dense->values, input->fill));
}

static unsigned class_of(const nf_format *f, nf_bits x) {
  _Alignas(8) unsigned char element[8];
  nf_store(f->size, element, 0, x);
  return nf_classes(f, element, 1);
}

static unsigned arithmetic_classes(const nf_input *input) {
  const nf_binding b = nf_binding_of(&input->spec);
  unsigned classes = 0;
  for (int i = 0; i < b.signature->param_count; i++)
    if (!nf_is_fixed(&b.signature->params[i].domain) &&
        !nf_formats[nf_held_dtype(&input->spec, &b.signature->params[i])].is_integer)
      classes |= nf_arithmetic_class(b.params[i]);
  for (int part = nf_first_part(&input->spec); part < nf_part_count(input); part++) {
    const nf_input *own = nf_part(input, part);
    const nf_format *f = nf_spec_format(&own->spec);
    const int64_t stored = nf_input_stored_count(own);
    for (int64_t i = 0; !f->is_integer && i < stored + (stored < nf_view_count(&own->spec.view));
         i++)
      classes |= nf_arithmetic_class(nf_to_double(f, i == stored  ? own->fill
                                                     : own->dense ? nf_input_at(own, i)
                                                                  : own->marks[i].bits));
  }
  return classes;
}

unsigned nf_input_classes(const nf_input *input) {
  if (nf_is_arithmetic(input->spec.op))
    return arithmetic_classes(input);
  const nf_format *f = nf_spec_format(&input->spec);
  const int64_t count = nf_view_count(&input->spec.view);
  unsigned classes = input->dense                ? nf_classes(f, input->dense->values, count)
                     : input->mark_count < count ? class_of(f, input->fill)
                                                 : 0;
  for (int i = 1; i < nf_part_count(input); i++)
    classes |= nf_input_classes(nf_part(input, i));
  for (int64_t i = 0; i < input->mark_count; i++)
    classes |= class_of(f, input->marks[i].bits);
  return classes;
}

void nf_input_to_slices(const nf_input *input, void *slices) {
  int size = nf_spec_format(&input->spec)->size;
  if (input->dense) {
    memcpy(slices, input->dense->values, dense_bytes(&input->spec));
    return;
  }
  nf_fill(size, slices, nf_view_count(&input->spec.view), input->fill);
  for (int64_t i = 0; i < input->mark_count; i++)
    nf_store(size, slices, input->marks[i].position, input->marks[i].bits);
}

static void *expand(const nf_input *input) {
  void *slices = nf_alloc(dense_bytes(&input->spec));
  nf_input_to_slices(input, slices);
  return slices;
}

nf_input nf_input_with_fill(const nf_input *input, nf_bits fill) {
  void *slices = expand(input);
  nf_input result = sparse_input(&input->spec, slices, fill);
  free(slices);
  nf_input_copy_extras(&result, input);
  return result;
}

void nf_input_refill(nf_input *input) {
  for (int i = 1; i < nf_part_count(input); i++)
    nf_input_refill(nf_part(input, i));
  if (input->mark_count <= nf_view_count(&input->spec.view) / 2)
    return;
  void *slices = expand(input);
  nf_input refilled = nf_input_from_slices(&input->spec, slices);
  free(slices);
  if (refilled.mark_count < input->mark_count)
    replace_values(input, refilled);
  else
    nf_input_free(&refilled);
}

void nf_input_copy_extras(nf_input *input, const nf_input *from) {
  input->extras = from->extras ? nf_extras_new(&from->spec) : NULL;
  for (int i = 0; input->extras && i + 1 < nf_part_count(from); i++)
    input->extras[i] = nf_input_copy(&from->extras[i]);
}

nf_input nf_input_copy(const nf_input *input) {
  nf_input copy = {.spec = input->spec, .fill = input->fill, .dense = input->dense};
  if (copy.dense)
    copy.dense->ref_count++;
  for (int64_t i = 0; i < input->mark_count; i++)
    nf_input_add(&copy, input->marks[i].position, input->marks[i].bits);
  nf_input_copy_extras(&copy, input);
  return copy;
}

void nf_input_free(nf_input *input) {
  if (input->dense && --input->dense->ref_count == 0)
    free(input->dense);
  free(input->marks);
  for (int i = 0; i + 1 < nf_part_count(input); i++)
    nf_input_free(&input->extras[i]);
  free(input->extras);
  input->extras = NULL;
  input->dense = NULL;
  input->marks = NULL;
  input->mark_count = 0;
}

void nf_input_add(nf_input *input, int64_t position, nf_bits bits) {
  int64_t n = input->mark_count++;
  if ((n & (n - 1)) == 0) // the capacity doubles at each power of two
    input->marks = nf_realloc(input->marks, (size_t)nf_max(2 * n, 1) * sizeof *input->marks);
  input->marks[n] = (nf_mark){position, bits};
}

static int compare_marks(const void *a, const void *b) {
  int64_t left = ((const nf_mark *)a)->position, right = ((const nf_mark *)b)->position;
  return (left > right) - (left < right);
}

void nf_input_sort(nf_input *input) {
  if (input->mark_count)
    qsort(input->marks, (size_t)input->mark_count, sizeof *input->marks, compare_marks);
}

void nf_input_normalize(nf_input *input) {
  int64_t kept = 0;
  bool sorted = true;
  for (int64_t i = 0; i < input->mark_count; i++) {
    if (input->marks[i].bits == input->fill)
      continue;
    sorted &= kept == 0 || input->marks[kept - 1].position < input->marks[i].position;
    input->marks[kept++] = input->marks[i];
  }
  input->mark_count = kept;
  if (sorted)
    return;
  nf_input_sort(input);
  input->mark_count = 1;
  for (int64_t i = 1; i < kept; i++)
    if (input->marks[i].position != input->marks[i - 1].position)
      input->marks[input->mark_count++] = input->marks[i];
}

nf_bits nf_input_at(const nf_input *input, int64_t position) {
  const nf_mark key = {.position = position}, *mark = NULL;
  if (input->dense)
    return nf_load(nf_spec_format(&input->spec)->size, input->dense->values, position);
  if (input->mark_count)
    mark = bsearch(&key, input->marks, (size_t)input->mark_count, sizeof key, compare_marks);
  return mark ? mark->bits : input->fill;
}

void nf_input_resolve_aliases(nf_input *input) {
  const nf_spec spec = input->spec;
  if (!(nf_view_needs(&spec.view) & NF_TAKES_BROADCAST))
    return;
  int size = nf_spec_format(&spec)->size;
  nf_dense *settled = nf_dense_new(&spec);
  void *memory = nf_alloc((size_t)(nf_view_span(&spec.view) * size));
  const bool is_dense = input->dense;
  const nf_bits fill = input->fill;
  nf_input_to_slices(input, settled->values);
  nf_view_scatter(&spec.view, size, settled->values, memory);
  nf_view_gather(&spec.view, size, memory, settled->values);
  nf_input result = {spec, fill, .dense = settled};
  if (!is_dense)
    nf_input_make_sparse(&result);
  replace_values(input, result);
  free(memory);
}

bool nf_input_same_values(const nf_input *a, const nf_input *b) {
  for (int i = 1; i < nf_part_count(a) && i < nf_part_count(b); i++)
    if (!nf_input_same_values(nf_part(a, i), nf_part(b, i)))
      return false;
  return memcmp(a->spec.params, b->spec.params, sizeof a->spec.params) == 0 && a->fill == b->fill &&
         a->mark_count == b->mark_count &&
         (!a->mark_count ||
          memcmp(a->marks, b->marks, (size_t)a->mark_count * sizeof *a->marks) == 0);
}

nf_case nf_case_copy(const nf_case *c) {
  nf_case copy = *c;
  for (int i = 0; i <= c->before; i++)
    copy.calls[i] = nf_input_copy(&c->calls[i]);
  return copy;
}

void nf_case_drop_before(nf_case *c, int which) {
  nf_input_free(&c->calls[which]);
  for (int i = which; i < c->before; i++)
    c->calls[i] = c->calls[i + 1];
  c->calls[c->before--] = (nf_input){0};
}

void nf_case_free(nf_case *c) {
  for (int i = 0; i <= c->before; i++)
    nf_input_free(&c->calls[i]);
}
