#include "harness/report/repro_keys.h"

#include "harness/case/notation.h"
#include "harness/report/repro_allowed.h"
#include "harness/search/failure_text.h"
#include "harness/target/statements.h"
#include "harness/target/tensor.h"

#include <inttypes.h>

static void set_number(json_t *keys, const char *key, int64_t n) {
  json_object_set_new(keys, key, json_integer(n));
}
static void set_flag(json_t *keys, const char *key, bool flag) {
  json_object_set_new(keys, key, json_boolean(flag));
}
static void set_bits(json_t *keys, const char *key, nf_bits x) {
  json_object_set_new(keys, key, json_sprintf("0x%" PRIx64, x));
}
static void set_text(json_t *keys, const char *key, const char *text) {
  json_object_set_new(keys, key, json_string_nocheck(text));
}
static void take_text(json_t *keys, const char *key, char *text) {
  set_text(keys, key, text);
  free(text);
}

// For braces in C, or for the parentheses of a tuple.
static void set_list(json_t *keys, const char *key, const int64_t *numbers, int count,
                     bool is_python) {
  nf_text text;
  nf_text_open(&text);
  for (int i = 0; i < count; i++)
    fprintf(text.out, "%s%" PRId64, i ? ", " : "", numbers[i]);
  fputs(is_python ? (count == 1 ? "," : "") : count ? "" : "0", text.out);
  take_text(keys, key, nf_text_close(&text));
}

// `prefix` goes before each key.
static void set_type(json_t *keys, const char *prefix, nf_language language, nf_dtype dtype) {
  const nf_format *f = &nf_formats[dtype];
  const bool is_numpys = dtype <= NF_F16 || f->is_integer;
  json_t *type = json_pack("{ss si si so si}", "type", nf_element_type(language, dtype), "width",
                           8 * f->size, "size", f->size, "numpy_type",
                           json_sprintf("%s.%s", is_numpys ? "np" : "ml_dtypes", f->long_name),
                           "code", nf_dl_type(dtype).code),
         *each;
  const char *key;
  json_object_foreach(type, key, each) {
    char prefixed[32];
    snprintf(prefixed, sizeof prefixed, "%s%s", prefix, key);
    json_object_set(keys, prefixed, each);
  }
  if (!is_numpys)
    set_flag(keys, "needs_ml_dtypes", true);
  json_decref(type);
}

static void set_values(json_t *keys, const nf_named_input *named) {
  const nf_input *input = named->input;
  const nf_format *f = nf_spec_format(&input->spec);
  json_t *marks = json_array();
  set_bits(keys, "fill", input->fill);
  set_text(keys, "fill_text", nf_number_print(f, input->fill).text);
  for (const nf_mark *m = input->marks; m && m < input->marks + input->mark_count; m++) {
    json_t *mark = json_object();
    nf_text name;
    if (named->view.rank)
      nf_put_element_name(nf_text_open(&name), named, m->position);
    else
      fputs("x[()]", nf_text_open(&name));
    take_text(mark, "element", nf_text_close(&name));
    set_number(mark, "at",
               nf_view_address(&named->view, m->position) - nf_view_origin(&named->view));
    set_bits(mark, "bits", m->bits);
    set_text(mark, "text", nf_number_print(f, m->bits).text);
    json_array_append_new(marks, mark);
  }
  json_object_set_new(keys, "marks", marks);
}

// A wild read is seen only if it leaves the allocation, so there is no padding for one.
static void set_input(json_t *keys, const nf_input *input, const nf_finding *f) {
  const nf_target_desc *target = f->target;
  const bool is_python = target->language == NF_PYTHON;
  const nf_named_input x = nf_named_part(input, 0);
  const nf_view *view = &x.view;
  const int64_t pad = (target->setup.worker.is_sanitized && !is_python) ||
                              f->witness.failure.verdict.kind == NF_READ_OUTSIDE
                          ? 0
                          : NF_PAD_BYTES / nf_spec_format(&input->spec)->size;
  set_number(keys, "rank", view->rank);
  set_number(keys, "axes", view->axes);
  set_list(keys, "shape", view->shape, view->rank, is_python);
  set_list(keys, "strides", view->strides, view->rank, is_python);
  set_number(keys, "rows", nf_view_slices(view));
  set_number(keys, "n", nf_view_length(view));
  set_number(keys, "input_count", nf_view_span(view) + 2 * pad);
  set_number(keys, "input_start", pad + nf_view_origin(view));
  set_number(keys, "offset", view->offset);
  set_number(keys, "below", nf_view_origin(view) - view->offset);
  set_flag(keys, "has_gaps", nf_view_needs(view) & (NF_TAKES_STRIDES | NF_TAKES_BROADCAST));
  set_bits(keys, "poison", nf_input_poison(&input->spec));
  set_values(keys, &x);
}

static void set_arguments(json_t *keys, const nf_input *input, const nf_target_desc *target) {
  const nf_spec *spec = &input->spec;
  const nf_op_row *op = nf_ops[spec->op];
  json_t *extras = json_array(), *params = json_array();
  for (int part = 1; part < nf_part_count(input); part++) {
    const nf_named_input named = nf_named_part(input, part);
    const nf_extra *extra = &op->extras[part - 1];
    json_t *own = json_pack("{ss si sb sb}", "name", named.name, "which", part - 1, "is_start",
                            extra->role == NF_STARTS, "is_partner", extra->role == NF_PARTNERS);
    set_type(own, "own_", target->language,
             nf_is_of_indices(extra) ? nf_index_dtype(target->setup.worker.index_type)
                                     : spec->dtype);
    set_number(own, "count", nf_view_count(&named.view));
    set_bits(own, "padding", nf_is_of_indices(extra) ? 0 : nf_input_poison(spec));
    set_values(own, &named);
    json_array_append_new(extras, own);
  }
  for (int i = 0; op->params[i].name; i++) {
    json_t *own =
        json_pack("{ss si sb sb}", "name", op->params[i].name, "which", i, "is_element",
                  op->params[i].kind == NF_ELEMENT, "is_implied", op->params[i].kind == NF_IMPLIED);
    if (op->params[i].kind == NF_ELEMENT)
      set_bits(own, "number", (nf_bits)spec->params[i]);
    else
      set_number(own, "number", spec->params[i]);
    json_array_append_new(params, own);
  }
  json_object_set_new(keys, "extras", extras);
  json_object_set_new(keys, "params", params);
}

static char *axis_argument(const nf_spec *spec, unsigned takes) {
  const nf_view *view = &spec->view;
  const bool has_sets = nf_family_of(spec->op)->form == NF_ALONG_AXES;
  if (has_sets && takes & NF_TAKES_ALL_AXES && nf_view_is_whole(view))
    return nf_strdup("None");
  if (!has_sets || !(takes & NF_TAKES_AXIS_SETS))
    return nf_sprintf("%d", nf_view_axis(view));
  nf_text text;
  fputc('(', nf_text_open(&text));
  for (unsigned axes = view->axes; axes; axes &= axes - 1)
    fprintf(text.out, "%d%s", nf_first_bit(axes),
            axes & (axes - 1)    ? ", "
            : axes == view->axes ? ","
                                 : "");
  fputc(')', text.out);
  return nf_text_close(&text);
}

// Sets the statements, and a flag for each name that they use, so that no variable is unused.
static void set_statements(json_t *keys, const nf_spec *spec, const nf_target_desc *target) {
  static const char *const names[] = {"rank", "shape",   "strides", "axes",
                                      "op",   "op_name", "dtype",   "is_max"};
  const bool has_gaps = json_is_true(json_object_get(keys, "has_gaps"));
  for (int i = 0; i < NF_COUNT(names); i++) {
    char key[32];
    snprintf(key, sizeof key, "uses_%s", names[i]);
    set_flag(keys, key,
             target->calls_plugin || (i < 3 && has_gaps) ||
                 nf_mentions(target->call ? "is_max" : target->statements, names[i]));
  }
  nf_text text;
  nf_put_argument_names(nf_text_open(&text), target, spec, target->call ? "" : target->statements);
  for (const char *line = target->statements; *line;
       line += strcspn(line, "\n"), line += *line == '\n')
    fprintf(text.out, "    %.*s\n", (int)strcspn(line, "\n"), line);
  take_text(keys, "statements", nf_text_close(&text));
}

static json_t *call_keys(const nf_finding *f, int which) {
  const nf_input *input = &f->witness.c.calls[which];
  const nf_spec *spec = &input->spec;
  const nf_target_desc *target = f->target;
  const nf_op_form form = nf_family_of(spec->op)->form;
  const nf_view outputs = nf_shown_view(spec->op, nf_output_view(spec));
  json_t *keys = json_pack(
      "{si sb ss si si si ss sI sI si sb}", "which", which, "is_judged",
      which == f->witness.c.before, "op_name", nf_op_name(spec->op), "op",
      spec->op < NF_BASIC_COUNT ? 1 << spec->op : 0, "is_max", nf_op_is_max(spec->op), "dtype",
      nf_dtype_flag(spec->dtype), "dtype_name", nf_spec_format(spec)->name, "schedule",
      (json_int_t)spec->schedule, "output_count", (json_int_t)nf_view_count(&outputs),
      "output_rank", outputs.rank, "has_axis", form == NF_ALONG_AXES || form == NF_ALONG_AXIS);
  set_list(keys, "output_shape", outputs.shape, outputs.rank, target->language == NF_PYTHON);
  set_list(keys, "output_strides", outputs.strides, outputs.rank, false);
  set_type(keys, "", target->language, spec->dtype);
  set_type(keys, "value_", target->language, nf_value_dtype(target->setup.worker.value_type, spec));
  set_type(keys, "index_", target->language, nf_index_dtype(target->setup.worker.index_type));
  set_input(keys, input, f);
  set_arguments(keys, input, f->target);
  set_statements(keys, spec, target);
  take_text(keys, "axis", axis_argument(spec, f->target->setup.limits.takes));
  return keys;
}

// Keys for an op whose outputs are judged together, such as topk. They lie along one axis.
static json_t *run_keys(const nf_finding *f) {
  const nf_failure *failure = &f->witness.failure;
  const nf_allowed *a = &failure->allowed;
  const nf_spec *spec = &nf_case_input(&f->witness.c)->spec;
  const nf_contract *contract = &f->target->setup.contract;
  const nf_format *format = &nf_formats[failure->value_type];
  const nf_view outputs = nf_output_view(spec);
  const nf_order order = nf_order_of(contract, format, true);
  const int64_t each = nf_view_length(&outputs), first = failure->slice * each;
  json_t *keys =
      json_pack("{sI sI sI sI sI sb sb sb sb si sI}", "each", (json_int_t)each, "from",
                (json_int_t)(a->first - first), "to", (json_int_t)(a->first - first + a->count),
                "least", (json_int_t)a->least, "most", (json_int_t)a->most, "nan", a->nan,
                "numbers", a->numbers, "selects", a->selects, "fixes_index", a->fixes_index, "base",
                contract->index_base, "due_index", (json_int_t)failure->expected.index);
  set_number(keys, "first_output", nf_view_address(&outputs, first));
  set_number(keys, "output_step", outputs.axes ? outputs.strides[nf_view_axis(&outputs)] : 0);
  set_number(keys, "first_element",
             nf_view_address(&spec->view, failure->slice * nf_view_length(&spec->view)) -
                 nf_view_origin(&spec->view));
  set_number(keys, "element_step", spec->view.strides[nf_view_axis(&spec->view)]);
  set_bits(keys, "sign", format->sign);
  set_bits(keys, "magnitude", format->sign - 1);
  set_bits(keys, "top", format->top);
  set_bits(keys, "centre", order.centre);
  set_bits(keys, "if_negative", order.if_negative);
  set_bits(keys, "low", nf_key(format, a->low));
  set_bits(keys, "high", nf_key(format, a->high));
  set_flag(keys, "is_float", !format->is_integer);
  set_bits(keys, "tiny",
           nf_may_flush(&(nf_slice){contract, format}) ? nf_least_normal(format) - 1 : 0);
  return keys;
}

// That an output no longer holds what it held before the call.
static char *written_expression(const nf_finding *f) {
  const nf_failure *failure = &f->witness.failure;
  const nf_index_type type = f->target->setup.worker.index_type;
  const uint64_t poison = NF_POISON_BYTE * 0x0101010101010101U;
  const int spare = 64 - nf_index_bits(type);
  if (!(failure->outputs & NF_INDEX_OUTPUT) || (uint64_t)failure->got.index != poison)
    return nf_sprintf("got != 0x%" PRIx64, failure->got.value);
  return nf_sprintf("got_index != %" PRId64,
                    type.is_unsigned ? (int64_t)(poison >> spare) : (int64_t)poison >> spare);
}

static void set_check(json_t *keys, const nf_finding *f) {
  const nf_witness *w = &f->witness;
  const nf_spec *spec = &nf_case_input(&w->c)->spec;
  const nf_view outputs = nf_output_view(spec);
  const nf_language language = f->target->language;
  const nf_format *format = &nf_formats[w->failure.value_type];
  set_flag(keys, "checks_result", true);
  set_flag(keys, "has_value", w->failure.outputs & NF_VALUE_OUTPUT);
  set_flag(keys, "has_index", w->failure.outputs & NF_INDEX_OUTPUT);
  set_flag(keys, "prints_number", format->size >= 4 || format->is_integer || language == NF_CUDA);
  set_number(keys, "output", nf_view_address(&outputs, w->failure.output));
  char *expected = w->failure.verdict.kind == NF_UNSTABLE
                       ? nf_strdup("the result of the first call")
                       : nf_describe_expected(w, &f->target->setup.contract);
  nf_text text;
  nf_put_c_string(nf_text_open(&text), expected);
  take_text(keys, "expected", nf_text_close(&text));
  free(expected);
  if (w->failure.verdict.kind == NF_UNSTABLE)
    return;
  if (w->failure.verdict.kind == NF_UNWRITTEN_OUTPUT && w->failure.verdict.hazard) {
    set_flag(keys, "set", true);
    take_text(keys, "allowed", written_expression(f));
    return;
  }
  set_flag(keys, "set", nf_family_of(spec->op)->members);
  if (nf_family_of(spec->op)->members)
    take_text(keys, "allowed",
              nf_allowed_expression(f, language == NF_PYTHON ? (nf_operators){"and", "or"}
                                                             : (nf_operators){"&&", "||"}));
  else
    json_object_set_new(keys, "run", run_keys(f));
}

json_t *nf_repro_keys(const nf_finding *f) {
  const nf_case *c = &f->witness.c;
  const nf_target_desc *target = f->target;
  const nf_kind kind = f->witness.failure.verdict.kind;
  json_t *calls = json_array();
  json_t *keys = json_pack(
      "{so ss sb sb sb sb sb sb ss ss si si sb si si si}", "calls", calls, "kind",
      nf_kinds[kind].name, nf_kinds[kind].name, true, "cuda", target->language == NF_CUDA, "on_gpu",
      target->arch != NULL, "on_runner", target->setup.on_runner, "is_call", target->call != NULL,
      "calls_plugin", target->calls_plugin, "index_type",
      nf_index_c_type(target->setup.worker.index_type), "device",
      target->setup.worker.device == NF_CPU && !target->setup.on_runner ? "cpu" : "cuda", "guard",
      kind == NF_READ_OUTSIDE ? 0 : NF_GUARD_BYTES, "repeat", c->repeat, "repeats", c->repeat > 1,
      "spans", NF_LEAK_SPANS, "span",
      target->language == NF_PYTHON ? (int)nf_max(c->repeat, 4096) : c->repeat / NF_LEAK_SPANS,
      "seconds",
      (int)(target->setup.worker.timeout + 2 + 1e-6 * (double)(f->traits.length * f->traits.rows)));
  nf_text entry;
  nf_put_c_string(nf_text_open(&entry), target->setup.worker.entry);
  take_text(keys, "entry", nf_text_close(&entry));
  set_flag(keys, "opencl", target->language == NF_OPENCL);
  set_bits(keys, "untouched", NF_POISON_BYTE);
  set_number(keys, "most_params", NF_MOST_PARAMS + 1);
  set_text(keys, "call", target->statements);
  for (int i = 0; i <= c->before; i++)
    json_array_append_new(calls, call_keys(f, i));
  if (f->witness.failure.slice >= 0)
    set_check(json_array_get(calls, (size_t)c->before), f);
  return keys;
}
