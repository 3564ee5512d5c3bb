#include "harness/runner/trace/diagnosis.h"

#include "harness/base/text.h"
#include "harness/runner/trace/accesses.h"
#include "harness/runner/trace/arithmetic.h"
#include "harness/runner/trace/indices.h"
#include "harness/runner/trace/loss.h"
#include "harness/runner/trace/path.h"
#include "harness/runner/trace/tracer.h"

static bool is_loaded(const nf_taint *t) {
  for (u32 k = 1; k < t->count; k++)
    if (t->of_winner[k])
      return true;
  return false;
}

// Whether an input element feeds the output in the trace. None does if the host computes it.
static bool has_element_feeding_output(const nf_taint *t) {
  for (u32 k = 1; k < t->count; k++)
    if (t->feeds_output[k] && t->of_element[k])
      return true;
  return false;
}

static bool is_stored_elsewhere(const nf_taint *t) {
  nf_explanation unused;
  return nf_find_misplaced_store(t, &unused);
}

// For an output that is to be one of the elements.
static bool find_for_selection(nf_taint *t, nf_explanation *explanation) {
  if (t->value.node && !t->of_winner[t->value.node] && nf_find_intruder(t, t->value, explanation))
    return true;
  if (t->q->winner < 0)
    return nf_find_non_finite(t, explanation) || nf_find_index_source(t, explanation);
  if (!is_loaded(t))
    return nf_find_skipping_load(t, NF_THE_WINNER, explanation);
  if (nf_find_non_finite(t, explanation) || nf_find_change(t, t->value.node, explanation))
    return true;
  if (nf_find_wrong_index(t, explanation)) { // an index may be right, and the address not
    nf_find_skipping_load(t, NF_ANY_MEMBER, explanation);
    return true;
  }
  if (t->q->is_rival)
    return false;
  // A value that is right may have come by fmaxf, and the index by a comparison of its own.
  if (t->of_winner[t->value.node] && t->q->failure.verdict.kind != NF_WRONG_TIE)
    return nf_find_stale_index(t, explanation) || nf_find_index_source(t, explanation);
  if (nf_find_loss(t, explanation))
    return true;
  if (!t->q->is_set) { // a sort may place an element by its rank
    nf_taint_widen(t);
    return nf_find_loss(t, explanation) || nf_find_index_source(t, explanation);
  }
  if (t->of_winner[t->value.node])
    return nf_find_stale_index(t, explanation);
  if (nf_find_skipped_part(t, explanation))
    return true;
  if (!is_stored_elsewhere(t))
    return nf_find_last_use(t, explanation) ||
           (has_element_feeding_output(t) && nf_find_dead_end(t, 0, explanation));
  return nf_find_dead_end(t, t->nodes[t->value.node].thread, explanation) ||
         nf_find_skipping_load(t, NF_FOR_THE_OUTPUT, explanation) ||
         (nf_ops[t->spec->op]->extras->role == NF_IDS && nf_find_misplaced_store(t, explanation));
}

static bool find(nf_taint *t, nf_explanation *explanation) {
  const nf_failure *f = &t->q->failure;
  if (f->verdict.kind == NF_WRITE_OUTSIDE || f->verdict.kind == NF_INPUT_CHANGED)
    return nf_find_stray_store(t, explanation);
  if (f->verdict.kind == NF_UNWRITTEN_OUTPUT)
    return nf_find_missing_store(t, explanation);
  if (nf_is_arithmetic(t->spec->op))
    return f->verdict.kind != NF_CHECK_FAILED && nf_find_wrong_number(t, explanation);
  if (t->q->is_set || f->expected.first >= 0)
    return find_for_selection(t, explanation);
  // Other ops compute their outputs, and for them the winner is the row's greatest element.
  return (!is_loaded(t) && nf_find_skipping_load(t, NF_THE_WINNER, explanation)) ||
         (f->verdict.kind == NF_NAN_DROPPED ? nf_find_loss(t, explanation)
                                            : nf_find_early_loss(t, explanation)) ||
         nf_find_non_finite(t, explanation);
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
static const char *topic_of(const nf_taint *t) {
  const nf_failure *f = &t->q->failure;
  if (f->verdict.kind == NF_WRONG_TIE || f->verdict.kind == NF_ZERO_SIGN)
    return "tie";
  return f->expected.first_nan >= 0 || nf_is_nan(t->format, t->winner) ||
                 f->verdict.kind == NF_NAN_RETURNED
             ? "nan"
             : "order";
}

json_t *nf_diagnosis_of_result(const nf_trace_query *q, const nf_spec *spec, const void *frame,
                               nf_bits winner) {
  nf_taint t = nf_taint_of(q, spec, frame, winner);
  nf_explanation explanation = {0};
  json_t *diagnosis = find(&t, &explanation) ? explanation_to_json(&explanation) : NULL;
  if (diagnosis)
    json_object_update_new(diagnosis, json_pack("{ssso}", "about", topic_of(&t), "path",
                                                nf_path_to_json(&t, &explanation)));
  nf_taint_free(&t);
  return diagnosis;
}

json_t *nf_diagnosis_of_fault(const char *reason) {
  nf_explanation explanation = {nf_ptx_fault_place, "crash"};
  const char *end = strstr(reason, ", at ");
  snprintf(explanation.what, sizeof explanation.what, "%s stopped on: %.*s",
           nf_name_thread(nf_trace_thread()).text, (int)(end ? end - reason : 300), reason);
  return explanation_to_json(&explanation);
}

json_t *nf_diagnosis_of_notice(const nf_notice *notice) {
  nf_explanation explanation = {notice->place ? notice->place : notice->other,
                                notice->is_race ? "race" : "intruder",
                                notice->is_race ? "race" : NULL};
  nf_copy_text(explanation.what, sizeof explanation.what, strchr(notice->text, '\n') + 1);
  json_t *diagnosis = explanation_to_json(&explanation);
  if (diagnosis && notice->other)
    json_object_set_new(diagnosis, "other", nf_place_to_json(notice->other));
  return diagnosis;
}
