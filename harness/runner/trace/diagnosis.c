#include "harness/runner/trace/diagnosis.h"

#include "harness/base/text.h"
#include "harness/runner/trace/accesses.h"
#include "harness/runner/trace/indices.h"
#include "harness/runner/trace/loss.h"
#include "harness/runner/trace/path.h"
#include "harness/runner/trace/tracer.h"

#include <math.h>

static double number_of(nf_dtype type, u64 bits) {
  return nf_to_double(&nf_formats[type], bits & nf_all_bits(&nf_formats[type]));
}

// An operand of float arithmetic that is a NaN, or with `or_inf`, not finite.
static nf_spot spoiled_operand(const nf_taint *c, const nf_node *n, bool or_inf) {
  for (int i = 0; i < NF_NODE_INPUTS && n->in[i]; i++) {
    const double x = number_of(n->step->type, c->nodes[n->in[i]].value);
    if (isnan(x) || (or_inf && isinf(x)))
      return (nf_spot){n->in[i], 0};
  }
  return (nf_spot){0};
}

// The first step to give a NaN, or an infinity, of operands that were none.
static bool find_arithmetic(const nf_taint *c, nf_explanation *explanation) {
  const double got = number_of(c->q->failure.value_type, c->q->failure.got.value);
  for (nf_spot at = isfinite(got) ? (nf_spot){0} : c->value; at.node;) {
    const u32 node = nf_root(c, at, NULL).node;
    const nf_node *n = &c->nodes[node];
    if (n->effect != NF_COMPUTED || nf_formats[n->step->type].is_integer || n->step->lanes > 1)
      return false;
    if ((at = spoiled_operand(c, n, isinf(got))).node)
      continue;
    nf_text text;
    FILE *out = nf_text_open(&text);
    for (int i = 0; i < NF_NODE_INPUTS && n->in[i]; i++)
      fprintf(out, "%s%s", i ? " and " : "",
              nf_name_number(n->step->type, c->nodes[n->in[i]].value).text);
    char *operands = nf_text_close(&text);
    nf_explain_at(explanation, c, node, "arithmetic", "made %s, by `%s` of %s",
                  isnan(got) ? "a NaN" : "an infinity", n->step->stem, operands);
    free(operands);
    return true;
  }
  return false;
}

static bool is_loaded(const nf_taint *c) {
  for (u32 k = 1; k < c->count; k++)
    if (c->of_winner[k])
      return true;
  return false;
}

// The trail ends where the host works out an output.
static bool has_trail(const nf_taint *c) {
  for (u32 k = 1; k < c->count; k++)
    if (c->is_behind[k] && c->of_element[k])
      return true;
  return false;
}

static bool is_delivered(const nf_taint *c) {
  nf_explanation unused;
  return nf_find_misdelivery(c, &unused);
}

// For an output that is to be one of the elements.
static bool find_for_selection(nf_taint *c, nf_explanation *explanation) {
  if (c->value.node && !c->of_winner[c->value.node] && nf_find_intruder(c, c->value, explanation))
    return true;
  if (c->q->winner < 0)
    return find_arithmetic(c, explanation) || nf_find_index_source(c, explanation);
  if (!is_loaded(c))
    return nf_find_skipping_load(c, NF_THE_WINNER, explanation);
  if (find_arithmetic(c, explanation) || nf_find_change(c, c->value.node, explanation))
    return true;
  if (nf_find_wrong_index(c, explanation)) { // an index may be right, and the address not
    nf_find_skipping_load(c, NF_ANY_MEMBER, explanation);
    return true;
  }
  if (c->q->is_rival)
    return false;
  // A value that is right may have come by fmaxf, and the index by a comparison of its own.
  if (c->of_winner[c->value.node] && c->q->failure.verdict.kind != NF_WRONG_TIE)
    return nf_find_stale_index(c, explanation) || nf_find_index_source(c, explanation);
  if (nf_find_loss(c, explanation))
    return true;
  if (!c->q->is_set) { // a sort may place an element by its rank
    nf_taint_widen(c);
    return nf_find_loss(c, explanation) || nf_find_index_source(c, explanation);
  }
  if (c->of_winner[c->value.node])
    return nf_find_stale_index(c, explanation);
  if (nf_find_skipped_part(c, explanation))
    return true;
  if (!is_delivered(c))
    return nf_find_last_use(c, explanation) ||
           (has_trail(c) && nf_find_dead_end(c, 0, explanation));
  return nf_find_dead_end(c, c->nodes[c->value.node].thread, explanation) ||
         nf_find_skipping_load(c, NF_FOR_THE_OUTPUT, explanation) ||
         (nf_ops[c->spec->op]->extras->role == NF_IDS && nf_find_misdelivery(c, explanation));
}

static bool find(nf_taint *c, nf_explanation *explanation) {
  const nf_failure *f = &c->q->failure;
  if (f->verdict.kind == NF_WRITE_OUTSIDE || f->verdict.kind == NF_INPUT_CHANGED)
    return nf_find_stray_store(c, explanation);
  if (f->verdict.kind == NF_UNWRITTEN_OUTPUT)
    return nf_find_missing_store(c, explanation);
  if (c->q->is_set || f->expected.first >= 0)
    return find_for_selection(c, explanation);
  // The rest compute their outputs, and the winner is the row's greatest element.
  return (!is_loaded(c) && nf_find_skipping_load(c, NF_THE_WINNER, explanation)) ||
         (f->verdict.kind == NF_NAN_DROPPED ? nf_find_loss(c, explanation)
                                            : nf_find_early_loss(c, explanation)) ||
         find_arithmetic(c, explanation);
}

static json_t *explanation_to_json(const nf_explanation *explanation) {
  if (!explanation->place)
    return NULL;
  json_t *diagnosis = nf_place_to_json(explanation->place);
  json_object_update_new(diagnosis,
                         json_pack("{sossss*}", "what", nf_json_string(explanation->what), "sort",
                                   explanation->sort, "idiom", explanation->idiom));
  return diagnosis;
}

// One comparison can be wrong in several ways, each with a fix of its own.
static const char *matter_of(const nf_taint *c) {
  const nf_failure *f = &c->q->failure;
  if (f->verdict.kind == NF_WRONG_TIE || f->verdict.kind == NF_ZERO_SIGN)
    return "tie";
  return f->expected.first_nan >= 0 || nf_is_nan(c->format, c->winner) ||
                 f->verdict.kind == NF_NAN_RETURNED
             ? "nan"
             : "order";
}

json_t *nf_diagnosis_of_result(const nf_trace_query *q, const nf_spec *spec, const void *frame,
                               nf_bits winner) {
  nf_taint c = nf_taint_of(q, spec, frame, winner);
  nf_explanation explanation = {0};
  json_t *diagnosis = find(&c, &explanation) ? explanation_to_json(&explanation) : NULL;
  if (diagnosis)
    json_object_update_new(diagnosis, json_pack("{ssso}", "about", matter_of(&c), "path",
                                                nf_path_to_json(&c, &explanation)));
  nf_taint_free(&c);
  return diagnosis;
}

json_t *nf_diagnosis_of_fault(const char *reason) {
  nf_explanation explanation = {nf_ptx_fault_place, "crash"};
  const char *end = strstr(reason, ", at ");
  snprintf(explanation.what, sizeof explanation.what, "%s stopped on: %.*s",
           nf_name_thread(nf_trace_thread()).text, (int)(end ? end - reason : 300), reason);
  return explanation_to_json(&explanation);
}

json_t *nf_diagnosis_of_race(const nf_race *race) {
  nf_explanation explanation = {race->write, "race", "race"};
  nf_copy_text(explanation.what, sizeof explanation.what, strchr(race->text, '\n') + 1);
  json_t *diagnosis = explanation_to_json(&explanation);
  if (diagnosis)
    json_object_set_new(diagnosis, "other", nf_place_to_json(race->other));
  return diagnosis;
}
