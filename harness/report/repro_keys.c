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

static void set_values(json_t *keys, const nf_tensor *t, const nf_input *input) {
  const nf_format *f = nf_spec_format(&input->spec);
  const nf_bits held = nf_all_bits(&nf_formats[t->dtype]);
  const nf_named_input named = {t->name, input, t->view};
  json_t *marks = json_array();
  set_flag(keys, "is_input", true);
  set_bits(keys, "fill", input->fill & held);
  set_text(keys, "fill_text", nf_number_print(f, input->fill).text);
  for (const nf_mark *m = input->marks; m && m < input->marks + input->mark_count; m++) {
    json_t *mark = json_object();
    nf_text name;
    if (t->view.rank)
      nf_put_element_name(nf_text_open(&name), &named, m->position);
    else
      fprintf(nf_text_open(&name), "%s[()]", t->name);
    take_text(mark, "element", nf_text_close(&name));
    set_number(mark, "at", nf_view_address(&t->view, m->position) - nf_view_origin(&t->view));
    set_bits(mark, "bits", m->bits & held);
    set_text(mark, "text", nf_number_print(f, m->bits).text);
    json_array_append_new(marks, mark);
  }
  json_object_set_new(keys, "marks", marks);
}

static void set_view(json_t *keys, const nf_view *view, bool is_python) {
  set_number(keys, "rank", view->rank);
  set_number(keys, "axes", view->axes);
  set_list(keys, "shape", view->shape, view->rank, is_python);
  set_list(keys, "strides", view->strides, view->rank, is_python);
}

// A wild read is seen only if it leaves the allocation, so there is no padding for one.
static json_t *tensor_keys(const nf_finding *f, const nf_input *input, const nf_tensor *t) {
  const nf_spec *spec = &input->spec;
  const nf_target_desc *target = f->target;
  const bool is_python = target->language == NF_PYTHON;
  const nf_format *format = &nf_formats[t->dtype];
  const int64_t pad = f->witness.failure.verdict.kind == NF_READ_OUTSIDE ||
                              (!t->is_output && target->setup.worker.is_sanitized && !is_python)
                          ? 0
                          : (t->is_output ? NF_GUARD_BYTES : NF_PAD_BYTES) / format->size;
  json_t *keys =
      json_pack("{ss sb sb sb sb}", "name", t->name, "is_output", t->is_output, "is_bool",
                t->is_bool, "is_start", nf_is_start(t, spec), "is_argument", t->part > 0);
  take_text(keys, "id", nf_sprintf("repro_%s%s", t->name, nf_is_start(t, spec) ? "_before" : ""));
  set_type(keys, "own_", target->language, t->dtype);
  set_view(keys, &t->view, is_python);
  set_number(keys, "pad", pad);
  set_number(keys, "count", nf_view_count(&t->view));
  set_number(keys, "memory", nf_view_span(&t->view) + 2 * pad);
  set_number(keys, "start", pad + nf_view_origin(&t->view));
  set_number(keys, "offset", t->view.offset);
  set_number(keys, "below", nf_view_origin(&t->view) - t->view.offset);
  set_bits(keys, "padding",
           t->is_output ? NF_POISON_BYTE * 0x0101010101010101U & nf_all_bits(format)
                        : nf_input_poison(spec, t));
  set_flag(keys, "is_mentioned", (t->part >= 0) && nf_mentions(target->statements, t->name));
  set_flag(keys, "is_input", false);
  if (t->part >= 0)
    set_values(keys, t, nf_part(input, t->part));
  for (int i = 0; !nf_first_part(spec) && strcmp(t->name, "value") == 0 && i < nf_extra_count(spec);
       i++)
    if (nf_ops[spec->op]->extras[i].role == NF_STARTS)
      set_values(keys, t, &input->extras[i]);
  return keys;
}

// What a Python function is given, and what it gives, as lists of names.
static void set_python_names(json_t *keys, const nf_spec *spec, const nf_arguments *a) {
  const nf_op_form form = nf_family_of(spec->op)->form;
  const nf_signature *s = form == NF_NAMED_SIZES ? nf_signature_of(spec) : NULL;
  json_t *lists[] = {json_array(), json_array()};
  for (int i = 0; s && i < s->argument_count + s->output_count; i++) {
    const int which = i < s->argument_count ? s->arguments[i] : s->outputs[i - s->argument_count];
    json_array_append_new(lists[i >= s->argument_count],
                          json_pack("{ss}", "name",
                                    which < NF_MOST_TENSORS
                                        ? s->tensors[which].name
                                        : s->params[which - NF_MOST_TENSORS].name));
  }
  for (int i = 0; !s && i < a->tensor_count + a->scalar_count; i++) {
    const bool is_tensor = i < a->tensor_count;
    if (is_tensor || !a->scalars[i - a->tensor_count].is_implied)
      json_array_append_new(
          lists[i < NF_X_TENSOR],
          json_pack("{ss}", "name",
                    is_tensor ? a->tensors[i].name : a->scalars[i - a->tensor_count].name));
    if (i == NF_X_TENSOR && (form == NF_ALONG_AXES || form == NF_ALONG_AXIS))
      json_array_append_new(lists[0], json_pack("{ss}", "name", "axis"));
  }
  json_object_set_new(keys, "inputs", lists[0]);
  json_object_set_new(keys, "outputs", lists[1]);
}

static void set_arguments(json_t *keys, const nf_finding *f, const nf_input *input,
                          const nf_arguments *a) {
  json_t *tensors = json_array(), *scalars = json_array();
  for (int i = 0; i < a->tensor_count; i++) {
    json_array_append_new(tensors, tensor_keys(f, input, &a->tensors[i]));
    set_number(json_array_get(tensors, (size_t)i), "place", i);
    if (json_object_get(json_array_get(tensors, (size_t)i), "needs_ml_dtypes"))
      set_flag(keys, "needs_ml_dtypes", true);
  }
  for (const nf_scalar *s = a->scalars; s < a->scalars + a->scalar_count; s++) {
    const nf_format *format = &nf_formats[s->dtype];
    const nf_bits bits = (nf_bits)s->bits & nf_all_bits(format);
    json_t *own = json_pack("{ss si}", "name", s->name, "place", (int)(s - a->scalars));
    set_flag(own, "is_mentioned", nf_mentions(f->target->statements, s->name));
    set_bits(own, "bits", (nf_bits)s->bits);
    set_text(own, "text", nf_number_print(format, bits).text);
    take_text(own, "literal",
              s->is_bool           ? nf_strdup(bits ? "True" : "False")
              : format->is_integer ? nf_strdup(nf_number_print(format, bits).text)
                                   : nf_sprintf("float(\"%.17g\")", nf_to_double(format, bits)));
    json_array_append_new(scalars, own);
  }
  json_object_set_new(keys, "tensors", tensors);
  json_object_set_new(keys, "scalars", scalars);
  set_python_names(keys, &input->spec, a);
}

static int place_of(const nf_arguments *a, const char *name) {
  int t = a->tensor_count - 1;
  for (int i = t; i >= 0; i--)
    t = strcmp(a->tensors[i].name, name) == 0 ? i : t;
  return t;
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

// Sets the statements, and a flag for each further name that they use, so that no variable is
// unused.
static void set_statements(json_t *keys, const nf_spec *spec, const nf_target_desc *target,
                           const nf_arguments *a) {
  static const char *const names[] = {"rank", "shape", "strides", "axes", "op", "op_name", "dtype"};
  for (int i = 0; i < NF_COUNT(names); i++) {
    char key[32];
    snprintf(key, sizeof key, "uses_%s", names[i]);
    set_flag(keys, key,
             target->calls_plugin || (!target->call && nf_mentions(target->statements, names[i])));
  }
  nf_text text;
  nf_put_argument_names(nf_text_open(&text), target->language, spec, a);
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
  nf_arguments a;
  nf_place_arguments(spec, &target->setup.worker, &a);
  const nf_view *x = &a.tensors[place_of(&a, "x")].view;
  json_t *keys = json_pack(
      "{si sb ss si si si ss sI sI sI sI sb sb si si si}", "which", which, "is_judged",
      which == f->witness.c.before, "op_name", nf_op_name(spec->op), "op",
      spec->op < NF_BASIC_COUNT ? 1 << spec->op : 0, "is_max", nf_op_is_max(spec->op), "dtype",
      nf_dtype_flag(spec->dtype), "dtype_name", nf_spec_format(spec)->name, "schedule",
      (json_int_t)spec->schedule, "output_count", (json_int_t)nf_output_count(spec), "rows",
      (json_int_t)nf_view_slices(x), "n", (json_int_t)nf_view_length(x), "has_axis",
      form == NF_ALONG_AXES || form == NF_ALONG_AXIS, "is_named", form == NF_NAMED_SIZES, "x_place",
      place_of(&a, "x"), "value_place", place_of(&a, "value"), "index_place",
      place_of(&a, "index"));
  set_view(keys, x, target->language == NF_PYTHON);
  set_type(keys, "", target->language, spec->dtype);
  set_arguments(keys, f, input, &a);
  set_statements(keys, spec, target, &a);
  set_number(
      keys, "x_start",
      nf_integer_at(json_array_get(json_object_get(keys, "tensors"), (size_t)place_of(&a, "x")),
                    "start"));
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
  const nf_language language = f->target->language;
  const nf_format *format = &nf_formats[w->failure.value_type];
  const nf_operators operators =
      language == NF_PYTHON ? (nf_operators){"and", "or"} : (nf_operators){"&&", "||"};
  nf_arguments a;
  nf_place_arguments(spec, &f->target->setup.worker, &a);
  const nf_tensor *t =
      nf_is_arithmetic(spec->op) ? nf_output_tensor(&a, w->failure.tensor) : a.tensors;
  if (w->failure.verdict.kind == NF_CHECK_FAILED) {
    set_bits(keys, "digest", w->failure.got.value);
    return;
  }
  set_text(keys, "wrong", t->name);
  set_type(keys, "value_", language, t->dtype);
  set_flag(keys, "checks_result", true);
  set_flag(keys, "has_value", w->failure.outputs & NF_VALUE_OUTPUT);
  set_flag(keys, "has_index", w->failure.outputs & NF_INDEX_OUTPUT);
  set_flag(keys, "prints_number", format->size >= 4 || format->is_integer || language == NF_CUDA);
  const nf_view packed = nf_view_with_layout(t->view, NF_CONTIGUOUS);
  set_number(keys, "output",
             language == NF_PYTHON ? nf_view_address(&packed, w->failure.output)
                                   : nf_view_address(&t->view, w->failure.output) - t->view.offset);
  char *expected = w->failure.verdict.kind == NF_UNSTABLE
                       ? nf_strdup("the result of the first call")
                       : nf_describe_expected(w, &f->target->setup.contract);
  nf_text text;
  nf_put_c_string(nf_text_open(&text), expected);
  take_text(keys, "expected", nf_text_close(&text));
  free(expected);
  if (w->failure.verdict.kind == NF_UNSTABLE)
    return;
  if (w->failure.verdict.kind == NF_UNWRITTEN_OUTPUT &&
      (w->failure.verdict.hazard || nf_is_arithmetic(spec->op))) {
    set_flag(keys, "set", true);
    take_text(keys, "allowed", written_expression(f));
    return;
  }
  set_flag(keys, "set", nf_family_of(spec->op)->members || nf_is_arithmetic(spec->op));
  if (nf_is_arithmetic(spec->op))
    take_text(keys, "allowed", nf_range_expression(&w->failure, operators));
  else if (nf_family_of(spec->op)->members)
    take_text(keys, "allowed", nf_allowed_expression(f, operators));
  else
    json_object_set_new(keys, "run", run_keys(f));
}

json_t *nf_repro_keys(const nf_finding *f) {
  const nf_case *c = &f->witness.c;
  const nf_target_desc *target = f->target;
  const nf_kind kind = f->witness.failure.verdict.kind;
  json_t *calls = json_array();
  json_t *keys = json_pack(
      "{so ss sb sb sb sb sb sb ss ss si sb si si si}", "calls", calls, "kind", nf_kinds[kind].name,
      nf_kinds[kind].name, true, "cuda", target->language == NF_CUDA, "on_gpu",
      target->arch != NULL, "on_runner", target->setup.on_runner, "is_call", target->call != NULL,
      "calls_plugin", target->calls_plugin, "index_type",
      nf_index_c_type(target->setup.worker.index_type), "device",
      target->setup.worker.device == NF_CPU && !target->setup.on_runner ? "cpu" : "cuda", "repeat",
      c->repeat, "repeats", c->repeat > 1, "spans", NF_LEAK_SPANS, "span",
      target->language == NF_PYTHON ? (int)nf_max(c->repeat, 4096) : c->repeat / NF_LEAK_SPANS,
      "seconds",
      (int)(target->setup.worker.timeout + 2 + 1e-6 * (double)(f->traits.length * f->traits.rows)));
  nf_text entry;
  nf_put_c_string(nf_text_open(&entry), target->setup.worker.entry);
  take_text(keys, "entry", nf_text_close(&entry));
  set_flag(keys, "opencl", target->language == NF_OPENCL);
  set_bits(keys, "untouched", NF_POISON_BYTE);
  set_flag(keys, "is_backward", target->setup.worker.is_backward);
  nf_text partner;
  nf_put_c_string(nf_text_open(&partner), target->setup.worker.partner);
  take_text(keys, "partner", nf_text_close(&partner));
  set_text(keys, "call", target->statements);
  set_text(keys, "head", target->head);
  for (int i = 0; i <= c->before; i++)
    json_array_append_new(calls, call_keys(f, i));
  if (f->witness.failure.slice >= 0)
    set_check(json_array_get(calls, (size_t)c->before), f);
  return keys;
}
