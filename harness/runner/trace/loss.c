#include "harness/runner/trace/loss.h"

#include <math.h>

enum { MOST_CONDITIONS = 64 };

// Which of its first two inputs is the winner, or -1.
static int side_of(const nf_taint *t, const nf_node *n) {
  return t->of_winner[n->in[0]] ? 0 : t->of_winner[n->in[1]] ? 1 : -1;
}

static double number_at(const nf_taint *t, const nf_step *step, nf_byte ref) {
  const nf_format *f = &nf_formats[step->type];
  return nf_to_double(f, t->nodes[ref.node].value >> 8 * (ref.byte / f->size * f->size) &
                             nf_all_bits(f));
}

static bool is_of_floats(const nf_step *s) { return !nf_formats[s->type].is_integer; }

nf_byte nf_rival(const nf_taint *t, u32 node) {
  const nf_node *n = &t->nodes[node];
  const int side = side_of(t, n);
  if (side < 0 || !n->in[!side])
    return (nf_byte){0};
  const nf_byte own = nf_marked_byte(n->in[side], t->of_winner), other = {n->in[!side], own.byte};
  const nf_node *difference = &t->nodes[own.node];
  if (n->effect == NF_COMPARED && !t->of_element[other.node] && difference->effect == NF_COMPUTED &&
      nf_step_is(difference->step, "sub") && t->of_element[difference->in[!side_of(t, difference)]])
    return (nf_byte){difference->in[!side_of(t, difference)], own.byte};
  // x >= -inf and |x| <= inf ask only if it is a NaN.
  const bool asks_for_nan = n->effect == NF_COMPARED && is_of_floats(n->step) &&
                            t->nodes[other.node].effect == NF_GIVEN &&
                            isinf(number_at(t, n->step, other)) && !nf_step_has(n->step, "gt") &&
                            !nf_step_has(n->step, "leu");
  // A float's bits are compared with a constant for its sign, its class or a digit.
  const bool asks_of_bits = n->effect == NF_COMPARED && !is_of_floats(n->step) &&
                            !t->format->is_integer && !t->of_element[other.node];
  return asks_for_nan || asks_of_bits || t->of_winner[other.node] >> other.byte & 1 ? (nf_byte){0}
                                                                                    : other;
}

nf_byte nf_beaten_at(const nf_taint *t, nf_byte at, u32 *node) {
  const nf_node *n = &t->nodes[ *node = at.node];
  if (n->effect == NF_JOINED && t->nodes[t->nodes[n->control].by].effect == NF_COMPARED)
    return nf_rival(t, *node = t->nodes[n->control].by);
  if (n->effect != NF_SELECTED && n->effect != NF_BEST && n->effect != NF_UPDATED)
    return (nf_byte){0};
  const nf_byte other = {n->in[n->from[at.byte] < NF_NODE_BYTES], at.byte};
  return t->of_element[other.node] &&
                 nf_root(t, other, t->of_element).node != nf_root(t, at, t->of_element).node
             ? other
             : (nf_byte){0};
}

static bool is_event(const nf_taint *t, u32 node) {
  const nf_node *n = &t->nodes[node];
  return !t->of_winner[node] && side_of(t, n) >= 0 &&
         (n->effect == NF_COMPARED || n->effect == NF_SELECTED || n->effect == NF_BEST ||
          (n->effect == NF_UPDATED && !nf_step_has(n->step, "cas")));
}

typedef struct {
  u32 nodes[MOST_CONDITIONS];
  int count;
} conditions;

// The comparisons that a predicate is made of.
static void add_conditions(const nf_taint *t, u32 node, int depth, conditions *list) {
  const nf_node *n = &t->nodes[node];
  if (!node || depth > 12 || list->count == MOST_CONDITIONS || t->of_element[node] || n->at)
    return;
  if (n->effect == NF_COMPARED) {
    list->nodes[list->count++] = node;
    // One of two integers may itself be a truth value.
    for (int i = is_of_floats(n->step) || n->step->bytes > 2 ? 2 : 0; i < 3; i++)
      add_conditions(t, n->in[i], depth + 1, list);
    return;
  }
  for (int i = 0; i < 2; i++)
    add_conditions(t, n->in[i], depth + 1, list);
  add_conditions(t, n->by, depth + 1, list);
  if (n->effect == NF_JOINED)
    add_conditions(t, n->control, depth + 1, list);
}

static bool is_condition_of(const nf_taint *t, u32 comparison, u32 predicate) {
  conditions list = {0};
  add_conditions(t, predicate, 0, &list);
  for (int i = 0; i < list.count; i++)
    if (list.nodes[i] == comparison)
      return true;
  return false;
}

// The first select or branch of the same thread whose predicate depends on the comparison.
static u32 decision_after(const nf_taint *t, u32 comparison) {
  for (u32 k = comparison + 1, left = 256; k < t->count && left; k++) {
    const nf_node *n = &t->nodes[k];
    if (n->thread != t->nodes[comparison].thread)
      continue;
    left--;
    if ((n->effect == NF_BRANCHED || (n->effect == NF_SELECTED && n->step->bytes > 2)) &&
        is_condition_of(t, comparison, n->by))
      return k;
  }
  return 0;
}

// The latest of a decision's comparisons that sets the winner against a rival.
static u32 winner_comparison_of(const nf_taint *t, u32 decision) {
  conditions list = {0};
  u32 latest = 0;
  add_conditions(t, t->nodes[decision].by, 0, &list);
  for (int i = 0; i < list.count; i++)
    latest = list.nodes[i] > latest && nf_rival(t, list.nodes[i]).node ? list.nodes[i] : latest;
  return latest;
}

bool nf_find_change(const nf_taint *t, u32 node, nf_explanation *explanation) {
  u32 changed = 0;
  for (nf_byte at = nf_marked_byte(node, t->of_winner);
       t->of_winner[at.node] && !nf_holds_winner(t, at.node); at = nf_earlier(t, at, t->of_winner))
    changed = at.node;
  if (!changed || t->nodes[changed].effect > NF_MOVED)
    return false;
  const nf_step *s = t->nodes[changed].step;
  const bool is_bits =
      nf_formats[s->made_type].is_integer && nf_formats[s->made_type].size == t->format->size;
  nf_explain_at(
      explanation, t, changed, "changed", "turned %s into %s", nf_name_winner(t).text,
      nf_name_number(is_bits ? t->spec->dtype : s->made_type, t->nodes[changed].value).text);
  explanation->winner_node = changed;
  return true;
}

// A thread that reads none of the output's elements may be working on another output. In that case,
// this returns the node at which some other thread first selected what `reader` read.
static u32 first_other_selector(const nf_taint *t, nf_byte value, u32 reader) {
  u32 first = 0;
  for (u32 k = 1; k < t->count; k++)
    if (t->nodes[k].thread == reader && nf_reads_x(t, &t->nodes[k]) &&
        nf_is_member(t, nf_position_at(t, t->nodes[k].at)))
      return 0;
  for (nf_byte at = value; at.node && t->q->winner >= 0; at = nf_earlier(t, at, t->of_element)) {
    const nf_node *n = &t->nodes[at.node];
    first =
        n->thread != reader && n->effect >= NF_SELECTED && n->effect <= NF_JOINED ? at.node : first;
  }
  return first;
}

bool nf_find_intruder(const nf_taint *t, nf_byte value, nf_explanation *explanation) {
  const nf_byte root = nf_root(t, value, t->of_element);
  const nf_node *n = &t->nodes[root.node];
  if (n->effect != NF_LOADED || n->from[root.byte] != NF_UNTRACED)
    return false;
  const int byte = root.byte / t->format->size * t->format->size;
  const nf_phrase read = nf_name_number(t->spec->dtype, n->value >> 8 * byte);
  const int64_t position = nf_position_at(t, n->at + byte);
  u32 taken = 0;
  if (!t->of_element[root.node])
    nf_explain_at(explanation, t, root.node, "intruder",
                  "read uninitialized memory, and that value became the result");
  else if (!nf_reads_x(t, n) || nf_is_member(t, position))
    return false;
  else if (position >= 0 && (taken = first_other_selector(t, value, n->thread)))
    nf_explain_at(explanation, t, taken, "intruder",
                  "took %s (element %lld), which does not belong to this output", read.text,
                  (long long)position);
  else if (position >= 0)
    nf_explain_at(
        explanation, t, root.node, "intruder",
        "read %s (element %lld), which does not belong to this output, and it became the result",
        read.text, (long long)position);
  else
    nf_explain_at(
        explanation, t, root.node, "intruder",
        "read %s from outside the slice, %+lld elements from its start, and it became the result",
        read.text, (long long)((n->at + byte - nf_address_at(t, 0)) / t->format->size));
  return true;
}

static const char *idiom_of(const nf_taint *t, const nf_node *n, nf_byte rival) {
  const bool is_nan = nf_is_nan(t->format, t->winner), is_float = is_of_floats(n->step);
  const bool is_comparison = n->effect == NF_COMPARED || n->effect == NF_BEST;
  if (n->effect == NF_UPDATED)
    return !t->format->is_integer && !nf_step_has(n->step, "exch") ? "integer-atomic" : NULL;
  if (is_comparison && !t->of_element[rival.node] && t->q->failure.expected.by == NF_BY_ALL_NAN)
    return "identity";
  if (is_comparison && is_float && is_nan && !isnan(number_at(t, n->step, rival)))
    return n->effect == NF_BEST ? "fmax" : "unordered";
  if (is_comparison && !is_nan && !t->of_element[rival.node])
    return "identity";
  return is_comparison && t->q->failure.verdict.kind == NF_WRONG_TIE ? "tie" : NULL;
}

// Where a constant that won came in by a choice, such as one between an element and padding.
static u32 entry_of(const nf_taint *t, nf_byte constant) {
  for (nf_byte at = constant, before; at.node; at = before) {
    before = nf_earlier(t, at, NULL);
    const nf_node *n = &t->nodes[at.node];
    if (n->effect == NF_SELECTED && t->nodes[before.node].effect == NF_GIVEN &&
        t->nodes[before.node].step == n->step) {
      conditions list = {0};
      bool is_by_place = true;
      add_conditions(t, n->by, 0, &list);
      for (int i = 0; i < list.count; i++)
        is_by_place &= !t->of_element[t->nodes[list.nodes[i]].in[0]] &&
                       !t->of_element[t->nodes[list.nodes[i]].in[1]];
      return is_by_place && n->step->place ? at.node : 0;
    }
  }
  return 0;
}

static void explain_comparison(const nf_taint *t, u32 node, nf_explanation *explanation) {
  const nf_node *n = &t->nodes[node];
  const nf_byte rival = nf_rival(t, node);
  const nf_phrase other = nf_name_operand(t, n->step, rival), winner = nf_name_winner(t);
  const bool is_constant = !t->of_element[rival.node];
  const u32 entry = is_constant && n->effect != NF_SELECTED && !nf_is_nan(t->format, t->winner)
                        ? entry_of(t, rival)
                        : 0;
  if (entry)
    nf_explain_at(explanation, t, entry, "constant",
                  "took %s in place of an element, and it beat %s", other.text, winner.text);
  else if (!t->q->is_set && t->q->failure.expected.first >= 0)
    nf_explain_at(explanation, t, node, "lost",
                  "compared %s with %s, and did not put the first where it belongs", winner.text,
                  other.text);
  else if (n->effect == NF_UPDATED)
    nf_explain_at(explanation, t, node, "lost",
                  "chose between %s and %s with an atomic, and kept the second", winner.text,
                  other.text);
  else
    nf_explain_at(explanation, t, node,
                  is_constant && n->effect != NF_SELECTED && !nf_is_nan(t->format, t->winner)
                      ? "constant"
                      : "lost",
                  !is_constant ? "chose between %s and %s, and kept the second"
                  : n->effect == NF_COMPARED
                      ? "compared %s with the constant %s, and did not take the element"
                      : "chose between %s and the constant %s, and kept the constant",
                  winner.text, other.text);
  explanation->idiom = idiom_of(t, n, rival);
}

// A choice that no value decides may only pass on what an earlier step has lost.
static u32 first_cause(const nf_taint *t, u32 event) {
  if (t->nodes[event].effect != NF_SELECTED || winner_comparison_of(t, event))
    return event;
  for (nf_byte at = {event, 0}; (at = nf_earlier(t, at, NULL)).node;)
    if (is_event(t, at.node) &&
        (t->nodes[at.node].effect == NF_BEST || winner_comparison_of(t, at.node)))
      return at.node;
  return event;
}

// A comparison with a threshold, which leads to the choice of some other constant.
static bool is_threshold(const nf_taint *t, u32 comparison, u32 choice) {
  const u32 rival = nf_rival(t, comparison).node;
  return t->nodes[choice].effect == NF_SELECTED && side_of(t, &t->nodes[choice]) >= 0 &&
         !t->of_element[choice] && !t->of_element[rival] &&
         t->nodes[rival].value != t->nodes[choice].value;
}

static bool explain_event(const nf_taint *t, u32 event, nf_explanation *explanation) {
  event = first_cause(t, event);
  const nf_node *n = &t->nodes[event];
  const u32 winner_node = n->in[side_of(t, n)];
  const u32 decision = n->effect == NF_SELECTED ? event
                       : n->effect == NF_COMPARED && !nf_rival(t, event).node
                           ? decision_after(t, event)
                           : 0;
  const u32 comparison = decision ? winner_comparison_of(t, decision) : 0,
            node = comparison && !is_threshold(t, comparison, decision) ? comparison : event;
  const nf_byte rival = nf_rival(t, node);
  if (is_of_floats(t->nodes[node].step) && t->nodes[node].effect != NF_SELECTED &&
      nf_find_change(t, winner_node, explanation))
    return true;
  if (rival.node && !nf_find_intruder(t, rival, explanation))
    explain_comparison(t, node, explanation);
  else if (!rival.node && decision)
    nf_explain_at(explanation, t, decision, "lost", "tested %s, and did not take it",
                  nf_name_winner(t).text);
  explanation->winner_node = winner_node;
  return rival.node || decision;
}

// Of the many comparisons of a sort, only one with what took the winner's place can be to blame.
static bool is_with_returned(const nf_taint *t, u32 node) {
  const nf_byte rival = nf_rival(t, node), root = nf_root(t, rival, t->of_element);
  const nf_node *source = &t->nodes[root.node];
  const nf_kind kind = t->q->failure.verdict.kind;
  if (source->at &&
      (kind == NF_DUPLICATE_INDEX || kind == NF_VALUE_INDEX_MISMATCH)) // the order may be right
    return false;
  if (t->q->failure.origin < 0 || !source->at)
    return rival.node && root.node == nf_root(t, t->value, t->of_element).node;
  return nf_position_at(t, source->at + root.byte) == t->q->failure.origin;
}

// In a wrong tie, a comparison with an element of another value cannot be to blame.
static bool is_outside_tie(const nf_taint *t, u32 node) {
  const nf_byte root = nf_root(t, nf_rival(t, node), t->of_element);
  const nf_node *source = &t->nodes[root.node];
  const int64_t position = source->at && t->q->failure.verdict.kind == NF_WRONG_TIE
                               ? nf_position_at(t, source->at + root.byte)
                               : -1;
  if (position < 0)
    return false;
  const nf_bits rival = nf_load(t->format->size, nf_address_at(t, position), 0);
  return nf_is_nan(t->format, rival)
             ? !nf_is_nan(t->format, t->winner)
             : nf_to_double(t->format, rival) != nf_to_double(t->format, t->winner);
}

bool nf_find_loss(const nf_taint *t, nf_explanation *explanation) {
  const bool is_ranked = !t->q->is_set && t->q->failure.expected.first >= 0;
  for (u32 k = t->count - 1, left = 4096; k > 0 && left; k--) {
    if (!t->feeds_output[k] || !is_event(t, k))
      continue;
    if (is_ranked ? is_with_returned(t, k) : !is_outside_tie(t, k))
      return explain_event(t, k, explanation);
    left--;
  }
  return false;
}

bool nf_find_early_loss(const nf_taint *t, nf_explanation *explanation) {
  u32 first = 0;
  for (u32 k = 1; k < t->count; k++) {
    const nf_node *n = &t->nodes[k];
    if (!t->feeds_output[k])
      continue;
    if ((n->effect == NF_SELECTED || n->effect == NF_BEST || n->effect == NF_JOINED) &&
        nf_holds_winner(t, k))
      return false;
    if (!first && is_event(t, k) && nf_rival(t, k).node && nf_holds_winner(t, n->in[side_of(t, n)]))
      first = k;
  }
  if (!first || t->of_element[nf_rival(t, first).node] || nf_step_has(t->nodes[first].step, "eq") ||
      nf_step_has(t->nodes[first].step, "neu"))
    return false;
  return explain_event(t, first, explanation);
}

static bool uses_winner(const nf_taint *t, const nf_node *n) {
  bool uses = false;
  for (int i = 0; i < NF_NODE_INPUTS && n->effect != NF_JOINED && n->effect != NF_MOVED; i++)
    uses |= t->of_winner[n->in[i]] != 0;
  return uses;
}

// Whether the winner is still held where the paths of a branch on this comparison join.
static bool is_kept_after(const nf_taint *t, u32 comparison) {
  for (u32 k = comparison + 1; k < t->count; k++)
    if (t->nodes[k].effect == NF_JOINED && t->of_winner[k] &&
        is_condition_of(t, comparison, t->nodes[k].control))
      return true;
  return false;
}

bool nf_find_last_use(const nf_taint *t, nf_explanation *explanation) {
  u32 last = t->count - 1;
  while (last && !uses_winner(t, &t->nodes[last]))
    last--;
  const nf_node *n = &t->nodes[last];
  if (last && is_event(t, last))
    return !is_kept_after(t, last) && explain_event(t, last, explanation);
  if (n->effect != NF_STORED)
    return false;
  for (u32 k = last + 1; k < t->count; k++) {
    if (t->nodes[k].effect == NF_STORED && t->nodes[k].at == n->at &&
        !memcmp(&nf_the_graph.threads[n->thread].block,
                &nf_the_graph.threads[t->nodes[k].thread].block, sizeof(nf_runner_dim))) {
      nf_explain_at(explanation, t, k, "lost",
                    "overwrote %s, which nothing had read since %s stored it",
                    nf_name_winner(t).text, nf_name_thread(n->thread).text);
      explanation->winner_node = last;
      return true;
    }
  }
  nf_explain_at(explanation, t, last, "unread", "stored %s, and nothing read it afterwards",
                nf_name_winner(t).text);
  explanation->winner_node = last;
  return true;
}
