#include "harness/runner/trace/loss.h"

#include <math.h>

enum { MOST_CONDITIONS = 64 };

// Which of its first two inputs is the winner, or -1.
static int side_of(const nf_taint *c, const nf_node *n) {
  return c->of_winner[n->in[0]] ? 0 : c->of_winner[n->in[1]] ? 1 : -1;
}

static double number_at(const nf_taint *c, const nf_step *step, nf_spot spot) {
  const nf_format *f = &nf_formats[step->type];
  return nf_to_double(f, c->nodes[spot.node].value >> 8 * (spot.byte / f->size * f->size) &
                             nf_all_bits(f));
}

static bool is_of_floats(const nf_step *s) { return !nf_formats[s->type].is_integer; }

nf_spot nf_rival(const nf_taint *c, u32 node) {
  const nf_node *n = &c->nodes[node];
  const int side = side_of(c, n);
  if (side < 0 || !n->in[!side])
    return (nf_spot){0};
  const nf_spot own = nf_marked_spot(n->in[side], c->of_winner), other = {n->in[!side], own.byte};
  const nf_node *difference = &c->nodes[own.node];
  if (n->effect == NF_COMPARED && !c->of_element[other.node] && difference->effect == NF_COMPUTED &&
      nf_step_is(difference->step, "sub") && c->of_element[difference->in[!side_of(c, difference)]])
    return (nf_spot){difference->in[!side_of(c, difference)], own.byte};
  // x >= -inf and |x| <= inf ask only if it is a NaN.
  const bool asks_for_nan = n->effect == NF_COMPARED && is_of_floats(n->step) &&
                            c->nodes[other.node].effect == NF_GIVEN &&
                            isinf(number_at(c, n->step, other)) && !nf_step_has(n->step, "gt") &&
                            !nf_step_has(n->step, "leu");
  // A float's bits are compared with a constant for its sign, its class or a digit.
  const bool asks_of_bits = n->effect == NF_COMPARED && !is_of_floats(n->step) &&
                            !c->format->is_integer && !c->of_element[other.node];
  return asks_for_nan || asks_of_bits || c->of_winner[other.node] >> other.byte & 1 ? (nf_spot){0}
                                                                                    : other;
}

nf_spot nf_beaten_at(const nf_taint *c, nf_spot at, u32 *node) {
  const nf_node *n = &c->nodes[ *node = at.node];
  if (n->effect == NF_JOINED && c->nodes[c->nodes[n->control].by].effect == NF_COMPARED)
    return nf_rival(c, *node = c->nodes[n->control].by);
  if (n->effect != NF_SELECTED && n->effect != NF_BEST && n->effect != NF_UPDATED)
    return (nf_spot){0};
  const nf_spot other = {n->in[n->from[at.byte] < NF_NODE_BYTES], at.byte};
  return c->of_element[other.node] &&
                 nf_root(c, other, c->of_element).node != nf_root(c, at, c->of_element).node
             ? other
             : (nf_spot){0};
}

static bool is_event(const nf_taint *c, u32 node) {
  const nf_node *n = &c->nodes[node];
  return !c->of_winner[node] && side_of(c, n) >= 0 &&
         (n->effect == NF_COMPARED || n->effect == NF_SELECTED || n->effect == NF_BEST ||
          (n->effect == NF_UPDATED && !nf_step_has(n->step, "cas")));
}

typedef struct {
  u32 nodes[MOST_CONDITIONS];
  int count;
} conditions;

// The comparisons that a predicate is made of.
static void add_conditions(const nf_taint *c, u32 node, int depth, conditions *list) {
  const nf_node *n = &c->nodes[node];
  if (!node || depth > 12 || list->count == MOST_CONDITIONS || c->of_element[node] || n->at)
    return;
  if (n->effect == NF_COMPARED) {
    list->nodes[list->count++] = node;
    // One of two integers may itself be a truth value.
    for (int i = is_of_floats(n->step) || n->step->bytes > 2 ? 2 : 0; i < 3; i++)
      add_conditions(c, n->in[i], depth + 1, list);
    return;
  }
  for (int i = 0; i < 2; i++)
    add_conditions(c, n->in[i], depth + 1, list);
  add_conditions(c, n->by, depth + 1, list);
  if (n->effect == NF_JOINED)
    add_conditions(c, n->control, depth + 1, list);
}

static bool has_say_in(const nf_taint *c, u32 comparison, u32 predicate) {
  conditions list = {0};
  add_conditions(c, predicate, 0, &list);
  for (int i = 0; i < list.count; i++)
    if (list.nodes[i] == comparison)
      return true;
  return false;
}

// The first choice or branch behind the output that a comparison has a say in.
static u32 decision_after(const nf_taint *c, u32 comparison) {
  for (u32 k = comparison + 1, left = 256; k < c->count && left; k++) {
    const nf_node *n = &c->nodes[k];
    if (n->thread != c->nodes[comparison].thread)
      continue;
    left--;
    if ((n->effect == NF_BRANCHED || (n->effect == NF_SELECTED && n->step->bytes > 2)) &&
        has_say_in(c, comparison, n->by))
      return k;
  }
  return 0;
}

// The latest of a decision's comparisons that sets the winner against a rival.
static u32 contest_of(const nf_taint *c, u32 decision) {
  conditions list = {0};
  u32 latest = 0;
  add_conditions(c, c->nodes[decision].by, 0, &list);
  for (int i = 0; i < list.count; i++)
    latest = list.nodes[i] > latest && nf_rival(c, list.nodes[i]).node ? list.nodes[i] : latest;
  return latest;
}

bool nf_find_change(const nf_taint *c, u32 node, nf_explanation *explanation) {
  u32 changed = 0;
  for (nf_spot at = nf_marked_spot(node, c->of_winner);
       c->of_winner[at.node] && !nf_holds_winner(c, at.node); at = nf_earlier(c, at, c->of_winner))
    changed = at.node;
  if (!changed || c->nodes[changed].effect > NF_MOVED)
    return false;
  const nf_step *s = c->nodes[changed].step;
  const bool is_bits =
      nf_formats[s->made_type].is_integer && nf_formats[s->made_type].size == c->format->size;
  nf_explain_at(
      explanation, c, changed, "changed", "turned %s into %s", nf_name_winner(c).text,
      nf_name_number(is_bits ? c->spec->dtype : s->made_type, c->nodes[changed].value).text);
  explanation->carrier = changed;
  return true;
}

// A thread that reads none of the output's members may have its own use for what it reads. Then
// this is the first choice of that by another thread.
static u32 taker_of(const nf_taint *c, nf_spot value, u32 reader) {
  u32 first = 0;
  for (u32 k = 1; k < c->count; k++)
    if (c->nodes[k].thread == reader && nf_reads_x(c, &c->nodes[k]) &&
        nf_is_member(c, nf_position_at(c, c->nodes[k].at)))
      return 0;
  for (nf_spot at = value; at.node && c->q->winner >= 0; at = nf_earlier(c, at, c->of_element)) {
    const nf_node *n = &c->nodes[at.node];
    first =
        n->thread != reader && n->effect >= NF_SELECTED && n->effect <= NF_JOINED ? at.node : first;
  }
  return first;
}

bool nf_find_intruder(const nf_taint *c, nf_spot value, nf_explanation *explanation) {
  const nf_spot root = nf_root(c, value, c->of_element);
  const nf_node *n = &c->nodes[root.node];
  if (n->effect != NF_LOADED || n->from[root.byte] != NF_UNTRACED)
    return false;
  const int byte = root.byte / c->format->size * c->format->size;
  const nf_phrase read = nf_name_number(c->spec->dtype, n->value >> 8 * byte);
  const int64_t position = nf_position_at(c, n->at + byte);
  u32 taken = 0;
  if (!c->of_element[root.node])
    nf_explain_at(explanation, c, root.node, "intruder",
                  "read memory that no kernel had written, and what lay there won");
  else if (!nf_reads_x(c, n) || nf_is_member(c, position))
    return false;
  else if (position >= 0 && (taken = taker_of(c, value, n->thread)))
    nf_explain_at(explanation, c, taken, "intruder",
                  "took %s (element %lld), which has no part in this output", read.text,
                  (long long)position);
  else if (position >= 0)
    nf_explain_at(explanation, c, root.node, "intruder",
                  "read %s (element %lld), which has no part in this output, and it won", read.text,
                  (long long)position);
  else
    nf_explain_at(explanation, c, root.node, "intruder",
                  "read %s from outside the slice, %+lld elements from its start, and it won",
                  read.text, (long long)((n->at + byte - nf_address_at(c, 0)) / c->format->size));
  return true;
}

static const char *idiom_of(const nf_taint *c, const nf_node *n, nf_spot rival) {
  const bool is_nan = nf_is_nan(c->format, c->winner), is_float = is_of_floats(n->step);
  const bool is_contest = n->effect == NF_COMPARED || n->effect == NF_BEST;
  if (n->effect == NF_UPDATED)
    return !c->format->is_integer && !nf_step_has(n->step, "exch") ? "integer-atomic" : NULL;
  if (is_contest && !c->of_element[rival.node] && c->q->failure.expected.by == NF_BY_ALL_NAN)
    return "identity";
  if (is_contest && is_float && is_nan && !isnan(number_at(c, n->step, rival)))
    return n->effect == NF_BEST ? "fmax" : "unordered";
  if (is_contest && !is_nan && !c->of_element[rival.node])
    return "identity";
  return is_contest && c->q->failure.verdict.kind == NF_WRONG_TIE ? "tie" : NULL;
}

// Where a constant that won came in by a choice, such as one between an element and padding.
static u32 entry_of(const nf_taint *c, nf_spot constant) {
  for (nf_spot at = constant, before; at.node; at = before) {
    before = nf_earlier(c, at, NULL);
    const nf_node *n = &c->nodes[at.node];
    if (n->effect == NF_SELECTED && c->nodes[before.node].effect == NF_GIVEN &&
        c->nodes[before.node].step == n->step) {
      conditions list = {0};
      bool is_by_place = true;
      add_conditions(c, n->by, 0, &list);
      for (int i = 0; i < list.count; i++)
        is_by_place &= !c->of_element[c->nodes[list.nodes[i]].in[0]] &&
                       !c->of_element[c->nodes[list.nodes[i]].in[1]];
      return is_by_place && n->step->place ? at.node : 0;
    }
  }
  return 0;
}

static void tell_contest(const nf_taint *c, u32 node, nf_explanation *explanation) {
  const nf_node *n = &c->nodes[node];
  const nf_spot rival = nf_rival(c, node);
  const nf_phrase other = nf_name_operand(c, n->step, rival), winner = nf_name_winner(c);
  const bool is_constant = !c->of_element[rival.node];
  const u32 entry = is_constant && n->effect != NF_SELECTED && !nf_is_nan(c->format, c->winner)
                        ? entry_of(c, rival)
                        : 0;
  if (entry)
    nf_explain_at(explanation, c, entry, "constant",
                  "took %s in place of an element, and it beat %s", other.text, winner.text);
  else if (!c->q->is_set && c->q->failure.expected.first >= 0)
    nf_explain_at(explanation, c, node, "lost",
                  "compared %s with %s, and did not put the first where it belongs", winner.text,
                  other.text);
  else if (n->effect == NF_UPDATED)
    nf_explain_at(explanation, c, node, "lost",
                  "made an atomic choice between %s and %s, and the second stayed", winner.text,
                  other.text);
  else
    nf_explain_at(explanation, c, node,
                  is_constant && n->effect != NF_SELECTED && !nf_is_nan(c->format, c->winner)
                      ? "constant"
                      : "lost",
                  !is_constant ? "held %s and %s, and kept the second"
                  : n->effect == NF_COMPARED
                      ? "compared %s with %s, which is no element, and passed the element over"
                      : "held %s and %s, which is no element, and kept the second",
                  winner.text, other.text);
  explanation->idiom = idiom_of(c, n, rival);
}

// A choice that no value decides may only pass on what an earlier step has lost.
static u32 first_cause(const nf_taint *c, u32 event) {
  if (c->nodes[event].effect != NF_SELECTED || contest_of(c, event))
    return event;
  for (nf_spot at = {event, 0}; (at = nf_earlier(c, at, NULL)).node;)
    if (is_event(c, at.node) && (c->nodes[at.node].effect == NF_BEST || contest_of(c, at.node)))
      return at.node;
  return event;
}

// A comparison with a threshold, which leads to the choice of some other constant.
static bool is_threshold(const nf_taint *c, u32 contest, u32 choice) {
  const u32 rival = nf_rival(c, contest).node;
  return c->nodes[choice].effect == NF_SELECTED && side_of(c, &c->nodes[choice]) >= 0 &&
         !c->of_element[choice] && !c->of_element[rival] &&
         c->nodes[rival].value != c->nodes[choice].value;
}

static bool tell_event(const nf_taint *c, u32 event, nf_explanation *explanation) {
  event = first_cause(c, event);
  const nf_node *n = &c->nodes[event];
  const u32 carrier = n->in[side_of(c, n)];
  const u32 decision = n->effect == NF_SELECTED ? event
                       : n->effect == NF_COMPARED && !nf_rival(c, event).node
                           ? decision_after(c, event)
                           : 0;
  const u32 contest = decision ? contest_of(c, decision) : 0,
            node = contest && !is_threshold(c, contest, decision) ? contest : event;
  const nf_spot rival = nf_rival(c, node);
  if (is_of_floats(c->nodes[node].step) && c->nodes[node].effect != NF_SELECTED &&
      nf_find_change(c, carrier, explanation))
    return true;
  if (rival.node && !nf_find_intruder(c, rival, explanation))
    tell_contest(c, node, explanation);
  else if (!rival.node && decision)
    nf_explain_at(explanation, c, decision, "lost", "tested %s, and passed it over",
                  nf_name_winner(c).text);
  explanation->carrier = carrier;
  return rival.node || decision;
}

// Of the many comparisons of a sort, only one with what took the winner's place can be to blame.
static bool is_with_usurper(const nf_taint *c, u32 node) {
  const nf_spot rival = nf_rival(c, node), root = nf_root(c, rival, c->of_element);
  const nf_node *source = &c->nodes[root.node];
  const nf_kind kind = c->q->failure.verdict.kind;
  if (source->at &&
      (kind == NF_DUPLICATE_INDEX || kind == NF_VALUE_INDEX_MISMATCH)) // the order may be right
    return false;
  if (c->q->failure.origin < 0 || !source->at)
    return rival.node && root.node == nf_root(c, c->value, c->of_element).node;
  return nf_position_at(c, source->at + root.byte) == c->q->failure.origin;
}

// Where the value is right, the winner has beaten each element that it differs from.
static bool is_beside_the_tie(const nf_taint *c, u32 node) {
  const nf_spot root = nf_root(c, nf_rival(c, node), c->of_element);
  const nf_node *source = &c->nodes[root.node];
  const int64_t position = source->at && c->q->failure.verdict.kind == NF_WRONG_TIE
                               ? nf_position_at(c, source->at + root.byte)
                               : -1;
  if (position < 0)
    return false;
  const nf_bits rival = nf_load(c->format->size, nf_address_at(c, position), 0);
  return nf_is_nan(c->format, rival)
             ? !nf_is_nan(c->format, c->winner)
             : nf_to_double(c->format, rival) != nf_to_double(c->format, c->winner);
}

bool nf_find_loss(const nf_taint *c, nf_explanation *explanation) {
  const bool is_ranked = !c->q->is_set && c->q->failure.expected.first >= 0;
  for (u32 k = c->count - 1, left = 4096; k > 0 && left; k--) {
    if (!c->is_behind[k] || !is_event(c, k))
      continue;
    if (is_ranked ? is_with_usurper(c, k) : !is_beside_the_tie(c, k))
      return tell_event(c, k, explanation);
    left--;
  }
  return false;
}

bool nf_find_early_loss(const nf_taint *c, nf_explanation *explanation) {
  u32 first = 0;
  for (u32 k = 1; k < c->count; k++) {
    const nf_node *n = &c->nodes[k];
    if (!c->is_behind[k])
      continue;
    if ((n->effect == NF_SELECTED || n->effect == NF_BEST || n->effect == NF_JOINED) &&
        nf_holds_winner(c, k))
      return false;
    if (!first && is_event(c, k) && nf_rival(c, k).node && nf_holds_winner(c, n->in[side_of(c, n)]))
      first = k;
  }
  if (!first || c->of_element[nf_rival(c, first).node] || nf_step_has(c->nodes[first].step, "eq") ||
      nf_step_has(c->nodes[first].step, "neu"))
    return false;
  return tell_event(c, first, explanation);
}

static bool uses_winner(const nf_taint *c, const nf_node *n) {
  bool uses = false;
  for (int i = 0; i < NF_NODE_INPUTS && n->effect != NF_JOINED && n->effect != NF_MOVED; i++)
    uses |= c->of_winner[n->in[i]] != 0;
  return uses;
}

// Whether the winner is what the ways of a branch on this comparison left, where they meet.
static bool is_kept_after(const nf_taint *c, u32 comparison) {
  for (u32 k = comparison + 1; k < c->count; k++)
    if (c->nodes[k].effect == NF_JOINED && c->of_winner[k] &&
        has_say_in(c, comparison, c->nodes[k].control))
      return true;
  return false;
}

bool nf_find_last_use(const nf_taint *c, nf_explanation *explanation) {
  u32 last = c->count - 1;
  while (last && !uses_winner(c, &c->nodes[last]))
    last--;
  const nf_node *n = &c->nodes[last];
  if (last && is_event(c, last))
    return !is_kept_after(c, last) && tell_event(c, last, explanation);
  if (n->effect != NF_STORED)
    return false;
  for (u32 k = last + 1; k < c->count; k++) {
    if (c->nodes[k].effect == NF_STORED && c->nodes[k].at == n->at &&
        !memcmp(&nf_the_graph.threads[n->thread].block,
                &nf_the_graph.threads[c->nodes[k].thread].block, sizeof(nf_runner_dim))) {
      nf_explain_at(explanation, c, k, "lost",
                    "wrote over %s, which nothing had read since %s stored it",
                    nf_name_winner(c).text, nf_name_thread(n->thread).text);
      explanation->carrier = last;
      return true;
    }
  }
  nf_explain_at(explanation, c, last, "unread", "stored %s, and nothing read it afterwards",
                nf_name_winner(c).text);
  explanation->carrier = last;
  return true;
}
