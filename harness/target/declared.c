#include "harness/target/declared.h"

#include "harness/base/text.h"
#include "harness/case/notation.h"
#include "harness/target/tensor.h"

static int64_t size_or(int64_t declared, int64_t otherwise) {
  return declared > 0 ? nf_min(declared, NF_HUGE) : otherwise;
}

bool nf_declared_limits(const nf_target *t, nf_limits *limits, nf_error *error) {
  const int64_t least = t->takes & NF_TAKES_EMPTY ? 0 : 1, step = size_or(t->length_multiple, 1);
  *limits = (nf_limits){.takes = t->takes | (t->takes & NF_TAKES_AXIS_SETS ? NF_TAKES_ANY_AXIS : 0),
                        .length = {nf_round_up(size_or(t->min_length, least), step),
                                   size_or(t->max_length, NF_HUGE), step},
                        .rows = {size_or(t->min_rows, least), size_or(t->max_rows, NF_HUGE), 1},
                        .outputs = t->outputs & NF_BOTH_OUTPUTS};
  uint32_t unknown = t->dtypes;
  for (nf_dtype dtype = 0; dtype < NF_DTYPE_COUNT; dtype++) {
    limits->dtypes |= t->dtypes & nf_dtype_flag(dtype) ? nf_bit(dtype) : 0;
    unknown &= ~nf_dtype_flag(dtype);
  }
  if (unknown)
    return nf_bad_input(error,
                        "its dtypes have bits that are no NF_DTYPE_*; name each that it takes");
  if (t->op_names && !nf_set_parse(&nf_op_words, t->op_names, &limits->ops, error))
    return nf_failed_in(error, "op_names");
  limits->ops |= t->ops & NF_BASIC_OPS;
  return !t->params || nf_param_limits_parse(t->params, &limits->params, error) ||
         nf_failed_in(error, "its params");
}

static bool narrow_set(nf_mask *set, nf_mask asked, const nf_vocabulary *words, nf_error *error) {
  if (!asked || !*set || (*set & asked)) {
    *set = *set && asked ? *set & asked : *set | asked;
    return true;
  }
  nf_text list;
  nf_set_print(nf_text_open(&list), words, *set);
  char *names = nf_text_close(&list);
  nf_error_set(error, NF_EXIT_CANNOT_TEST, "it takes only %s", names);
  free(names);
  return false;
}

static nf_range narrowed(nf_range own, nf_range asked) {
  return !asked.step ? own : !own.step ? asked : nf_range_intersect(own, asked);
}

bool nf_limits_narrow(nf_limits *limits, const nf_limits *asked, nf_error *error) {
  limits->length = narrowed(limits->length, asked->length);
  limits->rows = narrowed(limits->rows, asked->rows);
  limits->max_bytes = asked->max_bytes ? asked->max_bytes : limits->max_bytes;
  return narrow_set(&limits->ops, asked->ops, &nf_op_words, error) &&
         narrow_set(&limits->dtypes, asked->dtypes, &nf_dtype_words, error) &&
         nf_param_limits_add(&limits->params, &asked->params, error);
}

#define NUMBERS(each)                                                                              \
  each(ops) each(dtypes) each(takes) each(flags) each(outputs) each(min_length) each(max_length)   \
      each(length_multiple) each(min_rows) each(max_rows)
#define TEXTS(each)                                                                                \
  each(name) each(summary) each(contract) each(version) each(repro_head) each(repro_call)          \
      each(op_names) each(params)

json_t *nf_declared_to_json(const nf_target *t) {
  json_t *object = json_object();
#define PUT_NUMBER(key) json_object_set_new(object, #key, json_integer(t->key));
#define PUT_TEXT(key)                                                                              \
  json_object_set_new(object, #key, t->key ? nf_json_string(t->key) : json_null());
  NUMBERS(PUT_NUMBER)
  TEXTS(PUT_TEXT)
  return object;
}

nf_target nf_declared_from_json(const json_t *object) {
#define GET_NUMBER(key) .key = nf_integer_at(object, #key),
#define GET_TEXT(key) .key = json_string_value(json_object_get(object, #key)),
  return (nf_target){NUMBERS(GET_NUMBER) TEXTS(GET_TEXT)};
}
