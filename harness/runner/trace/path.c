#include "harness/runner/trace/path.h"

#include "harness/base/text.h"
#include "harness/base/util.h"
#include "harness/runner/trace/loss.h"

enum { MOST_STEPS = 24 }; // before the explanation's, and after it

static json_t *thread_to_json(u32 thread) {
  const nf_traced_thread *t = &nf_the_graph.threads[thread];
  return json_pack("{sisssi}", "kernel", t->launch, "block", nf_name_block(thread).text, "thread",
                   t->number);
}

// Frees `what`.
static json_t *step_to_json(u32 thread, const nf_line *place, const char *part, char *what) {
  json_t *step = thread_to_json(thread);
  json_object_update_new(
      step, json_pack("{sosissso}", "file", nf_json_string(place ? place->path : ""), "line",
                      place ? place->number : 0, "part", part, "what", nf_json_string(what)));
  free(what);
  return step;
}

// The last other thread that held a value; `thread` itself if there is none.
static u32 sender_of(const nf_taint *t, nf_byte value, u32 thread) {
  while (value.node && (t->nodes[value.node].thread == thread || !t->nodes[value.node].thread))
    value = nf_earlier(t, value, t->of_element);
  return value.node ? t->nodes[value.node].thread : thread;
}

static void add_rival(const nf_taint *t, json_t *step, u32 node, nf_byte rival) {
  if (!rival.node)
    return;
  json_t *other = thread_to_json(sender_of(t, rival, t->nodes[node].thread));
  json_object_set_new(other, "value",
                      json_string(nf_name_operand(t, t->nodes[node].step, rival).text));
  json_object_set_new(step, "rival", other);
}

static json_t *describe(const nf_taint *t, nf_byte at, const char *part) {
  u32 node = 0;
  const nf_byte rival = nf_beaten_at(t, at, &node), before = nf_earlier(t, at, t->of_element);
  const nf_node *n = &t->nodes[node];
  const u32 sender = t->nodes[before.node].thread;
  char *what = NULL;
  if (rival.node)
    what = nf_sprintf("kept it against %s", nf_name_operand(t, n->step, rival).text);
  else if (n->effect == NF_LOADED && !before.node)
    what = nf_sprintf("read %s", nf_name_operand(t, n->step, at).text);
  else if (n->effect == NF_STORED && node == t->value.node)
    what = nf_sprintf("wrote %s as the output", nf_name_operand(t, n->step, at).text);
  else if ((n->effect == NF_LOADED || n->effect == NF_SHUFFLED) && sender && sender != n->thread)
    what = nf_sprintf("got it from %s, %s",
                      nf_the_graph.threads[sender].launch == nf_the_graph.threads[n->thread].launch
                          ? nf_name_thread(sender).text
                          : "an earlier kernel",
                      n->effect == NF_SHUFFLED         ? "by a shuffle"
                      : nf_step_has(n->step, "shared") ? "through shared memory"
                                                       : "through memory");
  else
    return NULL;
  json_t *step = step_to_json(n->thread, n->step->place, part, what);
  add_rival(t, step, node, rival);
  return step;
}

static bool agree_on(const json_t *a, const json_t *b, const char *key) {
  return json_equal(json_object_get(a, key), json_object_get(b, key));
}

// Whether one thread does the same again, with another value from the same place.
static bool agree(const json_t *a, const json_t *b) {
  static const char *const keys[] = {"kernel", "block", "thread"};
  bool same = agree_on(a, b, "file") && agree_on(a, b, "line");
  for (int i = 0; i < NF_COUNT(keys); i++)
    same &= agree_on(a, b, keys[i]) &&
            agree_on(json_object_get(a, "rival"), json_object_get(b, "rival"), keys[i]);
  return same;
}

// Adds the steps that a value took after node `after`. Repeats of a step are merged into a count.
static void add_steps(const nf_taint *t, nf_byte at, const u8 *marks, u32 after, const char *part,
                      json_t *path) {
  json_t *steps = json_array();
  for (; at.node > after; at = nf_earlier(t, at, marks)) {
    json_t *step = describe(t, at, part), *next = json_array_get(steps, 0);
    if (step && agree(step, next))
      json_object_set_new(next, "times", json_integer(nf_max(nf_integer_at(next, "times"), 1) + 1));
    else if (step)
      json_array_insert(steps, 0, step);
    json_decref(step);
    if (json_array_size(steps) > MOST_STEPS) // the ends say most
      json_array_remove(steps, MOST_STEPS / 2);
  }
  json_array_extend(path, steps);
  json_decref(steps);
}

json_t *nf_path_to_json(const nf_taint *t, const nf_explanation *explanation) {
  json_t *path = json_array();
  if (!explanation->node || nf_is_arithmetic(t->spec->op)) // there, no one element wins
    return path;
  const nf_node *n = &t->nodes[explanation->node];
  const size_t name = strlen(nf_name_thread(n->thread).text) + 1;
  add_steps(t, nf_marked_byte(explanation->winner_node, t->of_winner), t->of_winner, 0, "winner",
            path);
  json_t *own =
      step_to_json(n->thread, explanation->place, "fault", nf_strdup(explanation->what + name));
  if (n->effect >= NF_SELECTED && n->effect != NF_JOINED)
    add_rival(t, own, explanation->node, nf_rival(t, explanation->node));
  json_array_append_new(path, own);
  if (explanation->winner_node != t->value.node)
    add_steps(t, t->value, t->of_element, explanation->node, "result", path);
  return path;
}
