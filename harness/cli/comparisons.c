// Coverage on the CPU runner: the outcomes that each float comparison in a target's source has had.
#include "harness/cli/invocation.h"
#include "harness/finding/source_line.h"
#include "harness/target/ask.h"

// Whether a source line looks like a comparison. A library function such as logf has no lines of
// its own, so its internal comparisons are attributed to the line that calls it.
static bool compares(const char *text) {
  static const char *const signs[] = {"<",   ">",   "==",  "!=",     "max",
                                      "min", "nan", "inf", "finite", "clamp"};
  for (int i = 0; i < NF_COUNT(signs); i++)
    if (strcasestr(text, signs[i]))
      return true;
  return !*text;
}

static const json_t *places_in(const nf_invocation *run, const nf_worker_setup *setup) {
  json_t *places = json_object_get(run->comparisons, setup->module);
  if (places)
    return places;
  nf_error *ignored = nf_alloc(sizeof *ignored);
  places = nf_worker_ask(setup->launcher, "comparisons", setup->module, NULL, ignored);
  free(ignored);
  for (size_t i = 0; i < json_array_size(places); i++)
    nf_normalize_place(json_array_get(places, i), true);
  json_object_set_new_nocheck(run->comparisons, setup->module, places);
  return places;
}

json_t *nf_comparisons_to_json(const nf_invocation *run, int target) {
  static const char *const outcomes[] = {"unordered", "greater", "less", "equal"};
  const nf_target_desc *t = run->catalog.items[target];
  const nf_tally *tally = &run->results[target].tally;
  // Triton's comparisons change with each shape that it compiles for.
  if (!nf_is_traceable(t) || t->language == NF_PYTHON || !tally->judged ||
      !(run->is_search || run->options.command == NF_CONFORM))
    return json_null();
  const json_t *places = places_in(run, &t->setup.worker);
  json_t *list = json_array();
  for (size_t i = 0; i < json_array_size(places); i++) {
    // In a plug-in, a comparison that never ran may belong to another of its targets.
    if (!compares(nf_text_at(json_array_get(places, i), "text")) ||
        (!tally->comparisons[i] && t->setup.worker.entry_kind == NF_ENTRY_PLUGIN))
      continue;
    json_t *own = json_copy(json_array_get(places, i)), *seen = json_array();
    for (int k = 0; k < NF_COUNT(outcomes); k++)
      if (tally->comparisons[i] >> k & 1)
        json_array_append_new(seen, json_string(outcomes[k]));
    json_object_set_new(own, "seen", seen);
    json_array_append_new(list, own);
  }
  return list;
}

void nf_print_comparisons(FILE *out, const nf_invocation *run, int target) {
  json_t *list = nf_comparisons_to_json(run, target);
  int idle = 0, without_nan = 0;
  for (size_t i = 0; i < json_array_size(list); i++) {
    const char *first =
        json_string_value(json_array_get(json_object_get(json_array_get(list, i), "seen"), 0));
    idle += !first;
    without_nan += first && strcmp(first, "unordered") != 0;
  }
  if (idle || without_nan)
    fprintf(
        out,
        "  untried   of %zu comparison%s, %d never ran and %d never met a NaN; the report lists "
        "them\n",
        json_array_size(list), json_array_size(list) == 1 ? "" : "s", idle, without_nan);
  json_decref(list);
}
