#include "harness/target/derived.h"

#include "harness/base/util.h"
#include "harness/case/notation.h"
#include "harness/target/parameters.h"

#include <xxhash.h>

static bool may_be_float(const nf_declaration *d) {
  return d->type != NF_TYPE_I && (d->type >= NF_TYPE_T || !nf_formats[d->type].is_integer);
}

static void put_gradient(FILE *out, const nf_signature *s, const nf_declaration *d) {
  if (may_be_float(d) && d->domain.kind != NF_LISTED)
    fprintf(out, ", grad_%s: %s%.*s%s", d->name,
            d->type < NF_TYPE_T ? nf_formats[d->type].name : "T", d->dims_length,
            s->text + d->dims_at, d->dims_length ? "" : "[]");
}

// The text up to `end`, without a comma or a space before that.
static void put_up_to(FILE *out, const char *start, const char *end) {
  while (end > start && strchr(", ", end[-1]))
    end--;
  fprintf(out, "%.*s", (int)(end - start), start);
}

bool nf_add_gradients(nf_signature *s, nf_error *error) {
  for (int i = 0; i < s->output_count; i++) {
    if (s->outputs[i] < s->input_count)
      return nf_bad_input(error,
                          "--backward is not for an input that is written in place, as %s is",
                          s->tensors[s->outputs[i]].name);
    if (nf_starts_with(s->tensors[s->outputs[i]].name, "grad_"))
      return true;
  }
  nf_text text;
  FILE *out = nf_text_open(&text);
  const char *arrow = strstr(s->text, "->"), *end = strchrnul(arrow, ';');
  put_up_to(out, s->text, arrow);
  for (int t = s->input_count; t < s->tensor_count; t++)
    put_gradient(out, s, &s->tensors[t]);
  fputc(' ', out);
  put_up_to(out, arrow, end);
  for (int t = 0; t < s->input_count; t++)
    put_gradient(out, s, &s->tensors[t]);
  fputs(end, out);
  char *whole = nf_text_close(&text);
  const bool ok = nf_signature_read(whole, s, error) || nf_failed_in(error, "with its gradients");
  free(whole);
  return ok;
}

// Python gets floats as T, which is then f64 or f32, and gives all in 64 bits.
static void widen(nf_declaration *d, const nf_setup *setup, bool is_input) {
  const nf_value_type value = setup->worker.value_type;
  const bool has_floats = setup->limits.dtypes & NF_FLOATS;
  const bool is_float = d->type == NF_TYPE_V && value.is_set ? !nf_formats[value.dtype].is_integer
                        : d->type == NF_TYPE_T || d->type == NF_TYPE_V ? has_floats
                                                                       : may_be_float(d);
  if (d->type == NF_TYPE_I || (!is_input && !is_float))
    d->type = NF_I64;
  else if (is_float)
    d->type = is_input && has_floats ? NF_TYPE_T : NF_F64;
  d->is_bool &= is_input;
}

static void take_python_types(nf_setup *setup, nf_signature *s) {
  setup->worker.is_generic = true;
  for (int t = 0; t < s->tensor_count; t++)
    widen(&s->tensors[t], setup, t < s->input_count);
  for (int i = 0; i < s->param_count; i++)
    s->params[i].type = may_be_float(&s->params[i]) ? NF_F64 : s->params[i].type;
  if (!setup->worker.has_axis)
    return;
  s->terms[s->term_count] = (nf_term){1, '#'};
  s->params[s->param_count] = (nf_declaration){
      "axis", NF_I64, .domain = {NF_LISTED, .singles = {(nf_formula)s->term_count++}, 1}, true};
  s->arguments[s->argument_count++] = (uint8_t)(NF_MOST_TENSORS + s->param_count++);
}

// A pointer to 8 or 16 bits stands for a narrow float as it is.
static void take_declared_types(nf_target_desc *helper, nf_signature *s) {
  nf_worker_setup *worker = &helper->setup.worker;
  nf_parameters *all = nf_alloc(sizeof *all);
  nf_match_parameters(helper, s, all);
  for (const nf_parameter *p = all->items; p < all->items + all->count; p++) {
    for (nf_declaration *d = s->tensors; d < s->tensors + s->tensor_count; d++) {
      const bool is_input = d < s->tensors + s->input_count;
      const nf_mask dtypes = d->type == NF_TYPE_V && worker->value_type.is_set
                                 ? nf_bit(worker->value_type.dtype)
                             : d->type < NF_TYPE_T  ? nf_bit(d->type)
                             : d->type == NF_TYPE_I ? nf_bit(NF_I64)
                                                    : helper->setup.limits.dtypes;
      if (strcmp(d->name, p->name) != 0 || p->type < 0 ||
          (dtypes & NF_FLOATS && p->type != NF_TYPE_T && nf_formats[p->type].is_integer &&
           nf_formats[p->type].size <= 2))
        continue;
      worker->is_generic |= p->type == NF_TYPE_T && dtypes & NF_FLOATS;
      worker->is_wide |= p->type == NF_F64 && is_input;
      d->type = p->type == NF_TYPE_T && !(dtypes & NF_FLOATS) ? d->type : (uint8_t)p->type;
      d->is_bool = p->is_bool;
    }
    const int param = nf_param_named(s, p->name);
    if (param >= 0 && may_be_float(&s->params[param]) && p->type >= 0 &&
        (p->type == NF_TYPE_T || !nf_formats[p->type].is_integer))
      s->params[param].type = (uint8_t)p->type;
  }
  free(all);
}

static void take_role(nf_signature *s, nf_helper role) {
  const nf_signature *own = memcpy(nf_alloc(sizeof *s), s, sizeof *s);
  if (role != NF_REFERENCE) {
    s->tensor_count = s->input_count;
    s->output_count = 0;
  }
  for (int t = 0; role == NF_PREPARER && t < s->input_count; t++)
    s->outputs[s->output_count++] = (uint8_t)t;
  for (int i = 0; role == NF_CHECK && i < own->output_count; i++) {
    s->arguments[s->argument_count++] = (uint8_t)s->tensor_count;
    s->tensors[s->tensor_count++] = own->tensors[own->outputs[i]];
    s->input_count++;
  }
  for (int t = 0; t < s->tensor_count; t++)
    s->tensors[t].is_strided = false;
  free((void *)own);
}

void nf_derive_helper(nf_target_desc *helper) {
  nf_setup *setup = &helper->setup;
  nf_signature *s = &setup->limits.signature;
  take_role(s, setup->worker.role);
  if (helper->language == NF_PYTHON)
    take_python_types(setup, s);
  else
    take_declared_types(helper, s);
  s->id = (uint32_t)XXH3_64bits(s, sizeof *s) << 1 | 2;
  if (setup->worker.is_generic && setup->limits.dtypes & NF_FLOATS)
    setup->limits.dtypes =
        (setup->limits.dtypes & ~(nf_mask)NF_FLOATS) | nf_bit(NF_F32) | nf_bit(NF_F64);
}
