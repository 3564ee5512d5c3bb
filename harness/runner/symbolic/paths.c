// At a branch on data, a thread takes both ways. Its paths merge again as soon as they meet.
#include "harness/runner/symbolic/state.h"

#include "harness/base/util.h"

static int new_condition(nf_activation *a, int parent, nf_expr test) {
  if (a->condition_count + 2 > a->condition_room)
    a->conditions =
        nf_realloc(a->conditions,
                   (size_t)(a->condition_room += 16 + a->condition_room) * sizeof *a->conditions);
  if (!a->condition_count)
    a->conditions[a->condition_count++] = (nf_condition){0};
  a->conditions[a->condition_count] = (nf_condition){parent, a->conditions[parent].depth + 1, test};
  return a->condition_count++;
}

// All tests between an ancestor and a condition. It does not recurse, as a loop makes long chains.
static nf_expr tests_below(nf_activation *a, int ancestor, int condition) {
  if (condition == ancestor)
    return NF_TRUE;
  nf_condition *all = a->conditions;
  while (!all[condition].cached || all[condition].cached_from != ancestor) {
    nf_condition *c = &all[condition];
    while (c->parent != ancestor &&
           !(all[c->parent].cached && all[c->parent].cached_from == ancestor))
      c = &all[c->parent];
    c->cached = c->parent == ancestor ? c->test
                                      : nf_and(&nf_symbolic.graph, all[c->parent].cached, c->test);
    c->cached_from = ancestor;
  }
  return all[condition].cached;
}

nf_expr nf_path_condition(nf_activation *a) {
  return nf_and(&nf_symbolic.graph, a->entered_if, tests_below(a, 0, a->condition));
}

static int common_ancestor(const nf_condition *all, int p, int q) {
  while (p != q) {
    int *deeper = all[p].depth > all[q].depth ? &p : &q;
    *deeper = all[*deeper].parent;
  }
  return p;
}

// Whether the two paths that merge are all that there is of their common ancestor.
static bool are_all(const nf_activation *a, int ancestor, const nf_path *merging, int running) {
  for (const nf_path *p = a->waiting; p && p < a->waiting + a->waiting_count; p++)
    if (p != merging && common_ancestor(a->conditions, ancestor, p->condition) == ancestor)
      return false;
  return !a->conditions[ancestor].has_lost_paths &&
         (running < 0 || common_ancestor(a->conditions, ancestor, running) != ancestor);
}

// Many paths often come to the same two values. That takes one select, and not one for each path.
static nf_expr select_once(nf_exprs *g, nf_expr test, nf_expr a, nf_expr b) {
  for (int i = 0; i < 2; i++) {
    const nf_expr_node inner = g->nodes[i ? b : a];
    const nf_expr other = i ? a : b;
    if (inner.op != NF_X_SELECT || (inner.in[1] != other && inner.in[2] != other))
      continue;
    const bool is_first = inner.in[2] == other;
    return nf_select(
        g, nf_and(g, i ? nf_not(g, test) : test, is_first ? inner.in[0] : nf_not(g, inner.in[0])),
        inner.in[2 - is_first], other);
  }
  return nf_select(g, test, a, b);
}

// `running` is the condition of a third path that is not among those that wait, or -1.
static void merge(nf_activation *a, nf_path *p, int condition, int running) {
  nf_exprs *g = &nf_symbolic.graph;
  const nf_flow_step *s = &a->flow->steps[p->at];
  const int ancestor = common_ancestor(a->conditions, p->condition, condition);
  const bool tests_waiting = a->conditions[p->condition].depth <= a->conditions[condition].depth;
  const nf_expr is_waiting = tests_waiting ? tests_below(a, ancestor, p->condition)
                                           : nf_not(g, tests_below(a, ancestor, condition));
  for (int i = 0; i < s->live_count; i++) {
    const nf_register old = p->live[i], new = a->registers[s->live[i]];
    const int width = a->flow->widths[s->live[i]];
    if (old.expr != new.expr || old.bits != new.bits)
      p->live[i] = nf_register_of(
          select_once(g, is_waiting, nf_expr_of(old, width), nf_expr_of(new, width)));
  }
  for (int side = 0; side < 2; side++)
    for (int c = side ? condition : p->condition; c != ancestor; c = a->conditions[c].parent)
      a->conditions[c].has_lost_paths = true;
  p->condition = are_all(a, ancestor, p, running)
                     ? ancestor
                     : new_condition(a, ancestor,
                                     nf_or(g, tests_below(a, ancestor, p->condition),
                                           tests_below(a, ancestor, condition)));
}

// Leaves a path with the running one's registers at a step.
static void park(nf_activation *a, int to, int condition, int running) {
  const nf_flow_step *s = &a->flow->steps[to];
  const bool is_next_round = s->rank <= a->flow->steps[a->at].rank;
  for (int i = 0; i < a->waiting_count; i++) {
    nf_path *p = &a->waiting[i];
    if (p->at == to && p->is_next_round == is_next_round) {
      merge(a, p, condition, running);
      return;
    }
  }
  if (a->waiting_count == a->path_count) {
    a->waiting = nf_realloc(a->waiting, (size_t)++a->path_count * sizeof *a->waiting);
    a->waiting[a->waiting_count].live =
        nf_realloc(NULL, (size_t)a->flow->most_live * sizeof(nf_register));
  }
  nf_path *added = &a->waiting[a->waiting_count++];
  *added = (nf_path){to, condition, is_next_round, added->live};
  for (int i = 0; i < s->live_count; i++)
    added->live[i] = a->registers[s->live[i]];
}

bool nf_fork(nf_activation *a, nf_expr test) {
  enum { MOST_RECALLED = 16 };
  const nf_expr other = nf_not(&nf_symbolic.graph, test);
  for (int c = a->condition, i = 0; c && i < MOST_RECALLED; c = a->conditions[c].parent, i++)
    if (a->conditions[c].test == test || a->conditions[c].test == other)
      return a->conditions[c].test == test;
  const int skipping = new_condition(a, a->condition, other);
  a->condition = new_condition(a, a->condition, test);
  park(a, a->at + 1, skipping, a->condition);
  return true;
}

// Of loops that end together, the inner one goes round first.
static int64_t turn_of(const nf_flow_step *s, bool is_next_round) {
  return is_next_round ? ((int64_t)(s->loop_end + 1) << 32) - s->rank : (int64_t)s->rank << 32;
}

static nf_path *earliest(nf_activation *a, int64_t *turn) {
  nf_path *first = NULL;
  *turn = INT64_MAX;
  for (nf_path *p = a->waiting; p && p < a->waiting + a->waiting_count; p++)
    if (turn_of(&a->flow->steps[p->at], p->is_next_round) <= *turn) {
      *turn = turn_of(&a->flow->steps[p->at], p->is_next_round);
      first = p;
    }
  return first;
}

void nf_advance(nf_activation *a, int to) {
  const nf_flow_step *steps = a->flow->steps;
  int64_t turn;
  if (!steps[to].is_meeting || !earliest(a, &turn) ||
      turn_of(&steps[to], steps[to].rank <= steps[a->at].rank) < turn) {
    a->at = to;
    return;
  }
  park(a, to, a->condition, -1);
  nf_path *place = earliest(a, &turn);
  const nf_path first = *place;
  a->at = first.at;
  a->condition = first.condition;
  for (int i = 0; i < steps[a->at].live_count; i++)
    a->registers[steps[a->at].live[i]] = first.live[i];
  *place = a->waiting[--a->waiting_count];
  a->waiting[a->waiting_count] = first; // for its memory
  if (!a->waiting_count)
    a->condition = a->condition_count = 0;
}
