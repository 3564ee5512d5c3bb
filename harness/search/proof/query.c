#include "harness/search/proof/query.h"

enum { MOST_RANKED = 100 };

typedef struct {
  nf_problem *p;
  const nf_places *places; // the elements that are left free, or NULL for all
  nf_bits fill;
  nf_claim claim;
  nf_member_run *runs;
  int run_count;
} query;

static nf_expr element(const query *q, int64_t number) {
  for (int i = 0; q->places && i < q->places->count; i++)
    if (q->places->elements[i] == number)
      return nf_element_expr(q->p, number);
  return q->places ? nf_literal(&q->p->g, 8 * q->p->work->format->size, q->fill)
                   : nf_element_expr(q->p, number);
}

static nf_expr replace_element(void *context, nf_expr leaf) {
  const query *q = context;
  const nf_expr_node *n = &q->p->g.nodes[leaf];
  return n->op == NF_X_ELEMENT ? element(q, (int64_t)n->value) : leaf;
}

static void restrict_to_places(query *q, nf_expr *roots, int count) {
  if (q->places)
    nf_substitute(&q->p->g, &q->p->walk, roots, count, replace_element, q);
}

static void add_member(query *q, nf_expr x, int64_t position) {
  nf_exprs *g = &q->p->g;
  const nf_expr at = nf_literal(g, 64, (uint64_t)position);
  nf_member_run *last = q->run_count ? &q->runs[q->run_count - 1] : NULL;
  if (last && last->x == x && q->p->kind < NF_PAIRS &&
      (int64_t)g->nodes[last->last].value == position - 1)
    last->last = at;
  else
    q->runs[q->run_count++] = (nf_member_run){x, at, at};
}

static void find_members(query *q, int64_t output) {
  nf_problem *p = q->p;
  const nf_member_set *s = &p->sets[output];
  q->claim = nf_claim_of(p, output);
  q->runs = nf_alloc((size_t)(s->count + 1) * sizeof *q->runs);
  for (int64_t i = 0; i < s->count; i++)
    add_member(q, element(q, s->origin + nf_member_at(s, i)), nf_member_at(s, i));
  if (p->kind == NF_PAIRS)
    add_member(q,
               nf_extra_count(p->work->spec) ? element(q, p->elements + output)
                                             : nf_like(&p->g, q->runs->x, p->rules.partner),
               1);
}

// `is_written` becomes false where the output is not.
static nf_returned returned(query *q, int64_t output, nf_expr *is_written) {
  nf_exprs *g = &q->p->g;
  const nf_returned whole = nf_returned_of(q->p, output, 0);
  nf_expr roots[] = {whole.value, whole.index, whole.position, nf_is_written(q->p, output)};
  restrict_to_places(q, roots, NF_COUNT(roots));
  *is_written = nf_and(g, *is_written, roots[3]);
  nf_returned r = {roots[0], roots[1], roots[2], NF_FALSE, q->run_count ? q->runs->x : 0};
  for (const nf_member_run *run = q->runs; r.index && run < q->runs + q->run_count; run++) {
    const nf_expr is_there = run->first == run->last
                                 ? nf_equal(g, r.position, run->first)
                                 : nf_not(g, nf_or(g, nf_less(g, false, r.position, run->first),
                                                   nf_less(g, false, run->last, r.position)));
    r.is_member = nf_or(g, r.is_member, is_there);
    r.element = nf_select(g, is_there, run->x, r.element);
  }
  return r;
}

static nf_expr is_ranked(query *q, int64_t first, nf_expr *is_written) {
  nf_expr x[MOST_RANKED];
  nf_returned got[MOST_RANKED];
  if (q->run_count > MOST_RANKED)
    return 0;
  for (int i = 0; i < q->run_count; i++)
    x[i] = q->runs[i].x;
  for (int i = 0; i < q->p->work->each; i++)
    got[i] = returned(q, first + i, is_written);
  return nf_allows_ranking(&q->claim, &q->p->rules.ranking, x, got, (int)q->p->work->each);
}

// 0 if that cannot be put.
static nf_expr is_right(query *q, int64_t output) {
  nf_problem *p = q->p;
  nf_expr is_written = NF_TRUE, is;
  if (p->kind == NF_RANKINGS) {
    is = is_ranked(q, output, &is_written);
  } else {
    const nf_returned got = returned(q, output, &is_written);
    const nf_winner w =
        q->run_count ? nf_winner_among(&q->claim, q->runs, q->run_count) : (nf_winner){0};
    is = p->rules.has_ceiling && q->run_count == 2
             ? nf_allows_clamped(&q->claim, q->runs[0].x, q->runs[1].x,
                                 nf_like(&p->g, got.value, p->rules.ceiling), got.value)
             : nf_allows(&q->claim, &w, q->runs, q->run_count, &got);
  }
  return is ? nf_and(&p->g, is, is_written) : 0;
}

nf_expr nf_is_right(nf_problem *p, int64_t output) {
  query q = {p};
  find_members(&q, output);
  const nf_expr is = is_right(&q, output);
  free(q.runs);
  return is;
}

static void store_element(const nf_problem *p, int64_t number, nf_bits x) {
  nf_store(p->work->format->size, (void *)p->work->inputs[number >= p->elements],
           number % p->elements, x);
}

// Only the elements that the goal rests on are taken to be covered.
static nf_answer ask(query *q, nf_goal goal, nf_expr goes_wrong, int conflicts) {
  nf_problem *p = q->p;
  nf_exprs *g = &p->g;
  if (!goes_wrong || goes_wrong == NF_FALSE)
    return goes_wrong ? NF_IMPOSSIBLE : NF_UNDECIDED;
  nf_claim covering = q->claim;
  covering.slice.length = p->kind == NF_RANKINGS ? 1 : covering.slice.length;
  nf_solver *solver = nf_solver_new(g, false, p->deadline);
  nf_solver_require(solver, &goes_wrong, 1);
  nf_walk_begin(&p->walk);
  nf_walk_add(&p->walk, g, goes_wrong);
  const nf_word_list *nodes = &p->walk.order;
  for (size_t i = 0; i < nodes->count; i++) {
    if (g->nodes[nodes->items[i]].op != NF_X_ELEMENT)
      continue;
    nf_solver_watch(solver, (nf_expr)nodes->items[i]);
    if (goal.is_danger || p->work->contract->nan == NF_NAN_NOT_ALLOWED)
      nf_solver_require(solver, (nf_expr[]){nf_covers(&covering, (nf_expr)nodes->items[i])}, 1);
  }
  for (int i = 0; i < q->run_count; i++)
    nf_solver_require(solver, (nf_expr[]){nf_covers(&covering, q->runs[i].x)}, 1);
  const nf_answer answer = nf_solve(solver, conflicts);
  const int parts = 1 + (p->kind == NF_PAIRS && nf_extra_count(p->work->spec));
  for (int part = 0; answer == NF_POSSIBLE && part < parts; part++)
    nf_fill(p->work->format->size, (void *)p->work->inputs[part], p->elements, q->fill);
  for (size_t i = 0; answer == NF_POSSIBLE && i < nodes->count; i++)
    if (g->nodes[nodes->items[i]].op == NF_X_ELEMENT)
      store_element(p, (int64_t)g->nodes[nodes->items[i]].value,
                    nf_solved_value(solver, (nf_expr)nodes->items[i]));
  nf_solver_free(solver);
  return answer;
}

static nf_expr danger_of(const nf_problem *p, nf_goal goal) {
  return nf_kernel_expr(p, p->result->dangers[goal.number].happens);
}

static void begin(query *q, nf_goal goal) {
  if (!goal.is_danger) {
    find_members(q, goal.number);
    return;
  }
  q->claim = nf_claim_of(q->p, 0);
  q->claim.slice.length = q->p->kind == NF_PAIRS ? 2 : q->p->work->length;
}

static nf_answer decide(query *q, nf_goal goal, int conflicts) {
  nf_expr goes_wrong = goal.is_danger ? danger_of(q->p, goal) : is_right(q, goal.number);
  if (goal.is_danger)
    restrict_to_places(q, &goes_wrong, 1);
  else if (goes_wrong)
    goes_wrong = nf_not(&q->p->g, goes_wrong);
  return ask(q, goal, goes_wrong, conflicts);
}

// All that decides a goal, with no element's or variable's own number.
static uint32_t form_of(query *q, nf_goal goal, nf_table *forms) {
  nf_problem *p = q->p;
  nf_word_list words = {0}, roots = {0};
  for (int i = 0; i < q->run_count; i++) {
    nf_word_list_add(&roots, q->runs[i].x);
    nf_word_list_add(&roots, p->work->outputs & NF_INDEX_OUTPUT ? q->runs[i].first : NF_FALSE);
  }
  for (int64_t i = 0; !goal.is_danger && i < (p->kind == NF_RANKINGS ? p->work->each : 1); i++) {
    const nf_returned r = nf_returned_of(p, goal.number + i, 0);
    nf_word_list_add(&roots, r.value ? r.value : NF_FALSE);
    nf_word_list_add(&roots, r.index ? r.index : NF_FALSE);
  }
  nf_word_list_add(&roots, goal.is_danger ? danger_of(p, goal) : NF_FALSE);
  const uint64_t head[] = {(uint64_t)q->run_count,
                           (uint64_t)q->claim.slice.length,
                           roots.count,
                           q->claim.slice.contract == &p->padded,
                           p->rules.ceiling,
                           (uint64_t)p->rules.ranking.skipped};
  memcpy(nf_word_list_grow(&words, NF_COUNT(head)), head, sizeof head);
  nf_walk_begin(&p->walk);
  for (size_t i = 0; i < roots.count; i++) {
    nf_walk_add(&p->walk, &p->g, (nf_expr)roots.items[i]);
    nf_word_list_add(&words, nf_place_in(&p->walk, (nf_expr)roots.items[i]));
  }
  for (size_t k = 0; k < p->walk.order.count; k++) {
    nf_expr_node n = p->g.nodes[p->walk.order.items[k]];
    for (int i = 0; i < 3 && n.in[i]; i++)
      n.in[i] = 1 + nf_place_in(&p->walk, n.in[i]);
    n.value = n.op == NF_X_ELEMENT || n.op == NF_X_VARIABLE ? 0 : n.value;
    memcpy(nf_word_list_grow(&words, sizeof n / 8), &n, sizeof n);
  }
  const uint32_t form = nf_table_add(forms, words.items, words.count);
  free(words.items);
  free(roots.items);
  return form;
}

nf_answer nf_ask_whole(nf_problem *p, nf_goal goal, nf_table *proved, int conflicts) {
  query q = {p};
  begin(&q, goal);
  const uint32_t form = form_of(&q, goal, proved);
  const nf_answer answer = proved->entries[form].note ? NF_IMPOSSIBLE : decide(&q, goal, conflicts);
  proved->entries[form].note = answer == NF_IMPOSSIBLE;
  free(q.runs);
  return answer;
}

nf_answer nf_ask_sparse(nf_problem *p, nf_goal goal, const nf_places *places, nf_bits fill,
                        int conflicts) {
  query q = {p, places, fill};
  begin(&q, goal);
  const nf_answer answer = decide(&q, goal, conflicts);
  free(q.runs);
  return answer;
}
