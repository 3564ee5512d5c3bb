#include "reference/rounding_state.h"

#include <stdlib.h>

static void *resize(void *memory, int64_t count, size_t size) {
  memory = realloc(memory, (size_t)nf_max(count, 1) * size);
  if (!memory)
    abort();
  return memory;
}

nf_evaluation nf_evaluation_of(const nf_spec *spec, const nf_contract *contract, nf_types types) {
  nf_evaluation e = {spec, contract, nf_binding_of(spec)};
  const nf_signature *s = e.binding.signature;
  for (int t = 0; t < s->tensor_count; t++) {
    e.formats[t] = &nf_formats[nf_dtype_of(&s->tensors[t], types)];
    e.counts[t] = (int64_t)nf_tensor_count(&e.binding, t);
  }
  return e;
}

int64_t nf_numbers_in(const nf_evaluation *e) {
  const nf_signature *s = e->binding.signature;
  int64_t total = 0;
  for (int t = 0; t < s->tensor_count; t++)
    total += (e->counts[t] + 1) * ((t < s->input_count) + nf_is_output(s, t));
  return total;
}

void nf_place_numbers(nf_evaluation *e, nf_number *next) {
  const nf_signature *s = e->binding.signature;
  for (int t = 0; t < s->input_count; next += e->counts[t++])
    e->inputs[t] = next;
  for (int i = 0; i < s->output_count; next += e->counts[s->outputs[i++]])
    e->outputs[s->outputs[i]] = next;
}

void nf_rounding_begin(nf_rounding *r, const nf_spec *spec, const nf_contract *contract,
                       nf_types types) {
  nf_evaluation *e = &r->exact;
  *e = nf_evaluation_of(spec, contract, types);
  const int64_t total = nf_numbers_in(e);
  if (total > r->room || (r->room > 1 << 22 && total < 1 << 22)) {
    r->numbers = resize(r->numbers, 2 * (r->room = total), sizeof *r->numbers);
    r->scales = resize(r->scales, total, sizeof *r->scales);
  }
  r->near = *e;
  nf_place_numbers(e, r->numbers);
  nf_place_numbers(&r->near, r->numbers + total);
}

static bool evaluate(nf_rounding *r, nf_evaluation *e, bool is_narrow) {
  const nf_signature *s = e->binding.signature;
  for (const uint8_t *t = s->outputs; t < s->outputs + s->output_count; t++)
    nf_fill(sizeof(nf_number), e->outputs[*t], e->counts[*t], (nf_bits)NF_DECLINED);
  e->is_narrow = is_narrow;
  e->choice = r->exact.choice;
  return r->evaluate(r, e);
}

bool nf_rounding_evaluate(nf_rounding *r) { return evaluate(r, &r->exact, false); }

void nf_rounding_copy_inputs(nf_rounding *r) {
  for (int t = 0; t < r->exact.binding.signature->input_count; t++)
    memcpy(r->near.inputs[t], r->exact.inputs[t], (size_t)r->exact.counts[t] * sizeof(nf_number));
}

bool nf_rounding_evaluate_near(nf_rounding *r, bool is_narrow) {
  return evaluate(r, &r->near, is_narrow);
}

void nf_add_suspect(nf_rounding *r, int tensor, int64_t at, nf_bits got) {
  const int64_t exact = r->exact.outputs[tensor][at].whole;
  if (r->suspect_count == r->suspect_room)
    r->suspects =
        resize(r->suspects, r->suspect_room = 2 * r->suspect_room + 64, sizeof *r->suspects);
  r->suspects[r->suspect_count++] =
      (nf_suspect){at, got, 0, exact, exact, .tensor = (uint8_t)tensor};
}

void nf_rounding_free(nf_rounding *r) {
  free(r->suspects);
  free(r->numbers);
  free(r->scales);
}
