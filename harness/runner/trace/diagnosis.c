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
static nf_spot spoiled_operand(const nf_clues *c, const nf_node *n, bool or_inf) {
  for (int i = 0; i < NF_NODE_INPUTS && n->in[i]; i++) {
    const double x = number_of(n->step->type, c->nodes[n->in[i]].value);
    if (isnan(x) || (or_inf && isinf(x)))
      return (nf_spot){n->in[i], 0};
  }
  return (nf_spot){0};
}

// The first step to give a NaN, or an infinity, of operands that were none.
static bool find_arithmetic(const nf_clues *c, nf_tale *tale) {
  const double got = number_of(c->q->failure.value_type, c->q->failure.got.value);
  for (nf_spot at = isfinite(got) ? (nf_spot){0} : c->value; at.node;) {
    const u32 node = nf_root(c, at, NULL).node;
    const nf_node *n = &c->nodes[node];
    if (n->deed != NF_COMPUTED || nf_formats[n->step->type].is_integer || n->step->lanes > 1)
      return false;
    if ((at = spoiled_operand(c, n, isinf(got))).node)
      continue;
    nf_text text;
    FILE *out = nf_text_open(&text);
    for (int i = 0; i < NF_NODE_INPUTS && n->in[i]; i++)
      fprintf(out, "%s%s", i ? " and " : "",
              nf_name_number(n->step->type, c->nodes[n->in[i]].value).text);
    char *operands = nf_text_close(&text);
    nf_tell(tale, c, node, "arithmetic", "made %s, by `%s` of %s",
            isnan(got) ? "a NaN" : "an infinity", n->step->stem, operands);
    free(operands);
    return true;
  }
  return false;
}

static bool is_loaded(const nf_clues *c) {
  for (u32 k = 1; k < c->count; k++)
    if (c->of_winner[k])
      return true;
  return false;
}

// The trail ends where the host works out an output.
static bool has_trail(const nf_clues *c) {
  for (u32 k = 1; k < c->count; k++)
    if (c->is_behind[k] && c->of_element[k])
      return true;
  return false;
}

static bool is_delivered(const nf_clues *c) {
  nf_tale unused;
  return nf_find_misdelivery(c, &unused);
}

// For an output that is to be one of the elements.
static bool find_for_selection(nf_clues *c, nf_tale *tale) {
  if (c->value.node && !c->of_winner[c->value.node] && nf_find_intruder(c, c->value, tale))
    return true;
  if (c->q->winner < 0)
    return find_arithmetic(c, tale) || nf_find_index_source(c, tale);
  if (!is_loaded(c))
    return nf_find_skipping_load(c, NF_THE_WINNER, tale);
  if (find_arithmetic(c, tale) || nf_find_change(c, c->value.node, tale))
    return true;
  if (nf_find_wrong_index(c, tale)) { // an index may be right, and the address not
    nf_find_skipping_load(c, NF_ANY_MEMBER, tale);
    return true;
  }
  if (c->q->is_rival)
    return false;
  // A value that is right may have come by fmaxf, and the index by a comparison of its own.
  if (c->of_winner[c->value.node] && c->q->failure.verdict.kind != NF_WRONG_TIE)
    return nf_find_stale_index(c, tale) || nf_find_index_source(c, tale);
  if (nf_find_loss(c, tale))
    return true;
  if (!c->q->is_set) { // a sort may place an element by its rank
    nf_clues_widen(c);
    return nf_find_loss(c, tale) || nf_find_index_source(c, tale);
  }
  if (c->of_winner[c->value.node])
    return nf_find_stale_index(c, tale);
  if (nf_find_skipped_part(c, tale))
    return true;
  if (!is_delivered(c))
    return nf_find_last_use(c, tale) || (has_trail(c) && nf_find_dead_end(c, 0, tale));
  return nf_find_dead_end(c, c->nodes[c->value.node].thread, tale) ||
         nf_find_skipping_load(c, NF_FOR_THE_OUTPUT, tale) ||
         (nf_ops[c->spec->op]->extras->role == NF_IDS && nf_find_misdelivery(c, tale));
}

static bool find(nf_clues *c, nf_tale *tale) {
  const nf_failure *f = &c->q->failure;
  if (f->verdict.kind == NF_WRITE_OUTSIDE || f->verdict.kind == NF_INPUT_CHANGED)
    return nf_find_stray_store(c, tale);
  if (f->verdict.kind == NF_UNWRITTEN_OUTPUT)
    return nf_find_missing_store(c, tale);
  if (c->q->is_set || f->expected.first >= 0)
    return find_for_selection(c, tale);
  // The rest compute their outputs, and the winner is the row's greatest element.
  return (!is_loaded(c) && nf_find_skipping_load(c, NF_THE_WINNER, tale)) ||
         (f->verdict.kind == NF_NAN_DROPPED ? nf_find_loss(c, tale)
                                            : nf_find_early_loss(c, tale)) ||
         find_arithmetic(c, tale);
}

static json_t *tale_to_json(const nf_tale *tale) {
  if (!tale->place)
    return NULL;
  json_t *story = nf_place_to_json(tale->place);
  json_object_update_new(story, json_pack("{sossss*}", "what", nf_json_string(tale->what), "sort",
                                          tale->sort, "idiom", tale->idiom));
  return story;
}

// One comparison can be wrong in several ways, each with a fix of its own.
static const char *matter_of(const nf_clues *c) {
  const nf_failure *f = &c->q->failure;
  if (f->verdict.kind == NF_WRONG_TIE || f->verdict.kind == NF_ZERO_SIGN)
    return "tie";
  return f->expected.first_nan >= 0 || nf_is_nan(c->format, c->winner) ||
                 f->verdict.kind == NF_NAN_RETURNED
             ? "nan"
             : "order";
}

json_t *nf_story_of_result(const nf_inquiry *q, const nf_spec *spec, const void *frame,
                           nf_bits winner) {
  nf_clues c = nf_clues_of(q, spec, frame, winner);
  nf_tale tale = {0};
  json_t *story = find(&c, &tale) ? tale_to_json(&tale) : NULL;
  if (story)
    json_object_update_new(
        story, json_pack("{ssso}", "about", matter_of(&c), "path", nf_path_to_json(&c, &tale)));
  nf_clues_free(&c);
  return story;
}

json_t *nf_story_of_fault(const char *reason) {
  nf_tale tale = {nf_ptx_fault_place, "crash"};
  const char *end = strstr(reason, ", at ");
  snprintf(tale.what, sizeof tale.what, "%s stopped on: %.*s",
           nf_name_thread(nf_trace_thread()).text, (int)(end ? end - reason : 300), reason);
  return tale_to_json(&tale);
}

json_t *nf_story_of_race(const nf_race *race) {
  nf_tale tale = {race->write, "race", "race"};
  nf_copy_text(tale.what, sizeof tale.what, strchr(race->text, '\n') + 1);
  json_t *story = tale_to_json(&tale);
  if (story)
    json_object_set_new(story, "other", nf_place_to_json(race->other));
  return story;
}
