// Shuffles, votes and reductions within a warp, and votes within a block.
#include "harness/runner/symbolic/state.h"

#include "harness/runner/internal.h"
#include "harness/runner/runtime/races.h"

typedef struct {
  nf_activation *a;
  nf_expr given, selector; // of a shuffle, the lane or the distance
  int mode;
  u32 bounds;
  nf_expr results[2];
  void *const *all;
  unsigned lanes;
} lane;

static s32 source_of(const lane *l, u64 selector) {
  return nf_shuffle_source(l->mode, l->a->thread->lane, (u32)selector, l->bounds);
}

static nf_expr receive(void *context, u64 selector) {
  const lane *l = context;
  const s32 source = source_of(l, selector);
  return source < 0                ? l->given
         : l->lanes >> source & 1U ? ((const lane *)l->all[source])->given
                                   : nf_new_variable(&nf_symbolic.graph, 32);
}

static nf_expr is_in_range(void *context, u64 selector) {
  return nf_truth(source_of(context, selector) >= 0);
}

static nf_expr combine(const lane *own, void *const all[NF_WARP], unsigned lanes) {
  nf_exprs *g = &nf_symbolic.graph;
  const nf_step *s = own->a->step;
  nf_expr results[2] = {0}, any = NF_FALSE, every = NF_TRUE;
  for (int i = 0; i < NF_WARP; i++) {
    const nf_expr given = lanes >> i & 1 ? ((const lane *)all[i])->given : 0;
    if (nf_step_has(s, "ballot")) {
      const nf_expr bit = given ? given : NF_FALSE;
      results[0] = results[0] ? nf_concat(g, bit, results[0]) : bit;
    } else if (given && nf_step_is(s, "vote")) {
      any = nf_or(g, any, given);
      every = nf_and(g, every, given);
    } else if (given && !nf_compute(g, own->a->meaning, (nf_expr[4]){results[0], given}, results)) {
      results[0] = results[0] ? nf_opaque_result(s, 32) : given;
    }
  }
  return results[0]              ? results[0]
         : nf_step_has(s, "any") ? any
         : nf_step_has(s, "all") ? every
                                 : nf_implies(g, any, every);
}

static void exchange(void *const all[NF_WARP], unsigned lanes) {
  nf_exprs *g = &nf_symbolic.graph;
  const lane *first = all[__builtin_ctz(lanes)];
  const nf_expr combined = first->selector ? 0 : combine(first, all, lanes);
  for (unsigned rest = lanes; rest; rest &= rest - 1) {
    lane *l = all[__builtin_ctz(rest)];
    l->all = all;
    l->lanes = lanes;
    l->results[0] = combined;
    if (l->a->step->opcode != first->a->step->opcode &&
        strcmp(l->a->step->opcode, first->a->step->opcode) != 0)
      nf_refuse_call("lanes meet in different instructions", l->a->step->place);
    else if (l->selector)
      for (int i = 0; i < 2; i++)
        l->results[i] = nf_map_leaves(g, l->selector, nf_new_map(g), i ? is_in_range : receive, l);
  }
  nf_races_next_sync_is_exchange();
}

static bool read_constant(nf_activation *a, int operand, u32 *value) {
  const int use = nf_find_use(a->step, operand, 0);
  *value = use < 0 ? 0 : (u32)a->v[use];
  return use >= 0 && (nf_use(a->step, use) == 'k' || !a->registers[a->step->operands[use]].expr);
}

void nf_exchange_in_warp(nf_activation *a) {
  nf_exprs *g = &nf_symbolic.graph;
  const nf_step *s = a->step;
  const bool is_shuffle = s->effect == NF_SHUFFLED;
  lane l = {a, nf_read_operand(a, nf_find_use(s, 1, 0))};
  u32 mask;
  nf_gather_operands(a);
  bool ok = l.given && read_constant(a, is_shuffle ? 4 : 2, &mask);
  if (ok && is_shuffle) {
    const char mode = s->opcode[strlen("shfl.sync.")];
    l.mode = mode == 'u'   ? NF_SHUFFLE_up
             : mode == 'd' ? NF_SHUFFLE_down
             : mode == 'b' ? NF_SHUFFLE_bfly
                           : NF_SHUFFLE_idx;
    l.selector = nf_read_operand(a, nf_find_use(s, 2, 0));
    ok = nf_step_has(s, "sync") && l.selector && nf_is_choice(g, l.selector) &&
         read_constant(a, 3, &l.bounds);
  }
  if (!ok) {
    nf_refuse_call("the data decides which lanes exchange their values", s->place);
    return;
  }
  l.given = nf_resize(g, l.given, nf_step_is(s, "vote") ? 1 : 32, false);
  nf_block_sync_warp(mask, exchange, &l);
  for (int i = 0; i < s->count && !nf_is_refused(); i++)
    if (nf_use(s, i) == 'w')
      nf_write_operand(a, i, l.results[nf_item_of(s, i)], false);
}

static struct {
  const u8 *block; // told by its shared memory, or NULL if no vote is under way
  nf_expr total;
} vote;

void nf_exchanges_begin(void) { vote.block = NULL; }

// Threads give their votes before the barrier, and a second barrier waits until all have the total.
void nf_vote_in_block(nf_activation *a) {
  nf_exprs *g = &nf_symbolic.graph;
  const nf_step *s = a->step;
  const nf_expr_op op = nf_step_has(s, "popc") ? NF_X_ADD
                        : nf_step_has(s, "or") ? NF_X_OR
                                               : NF_X_AND;
  const int use = nf_find_use(s, 2, 0), result = nf_find_use(s, 0, 0);
  u32 barrier;
  nf_gather_operands(a);
  if (use < 0 || nf_find_use(s, 3, 0) >= 0 || !read_constant(a, 1, &barrier) ||
      (vote.block && vote.block != a->thread->shared)) {
    nf_refuse_call("the prover has no model of this vote", s->place);
    return;
  }
  const nf_expr own = nf_resize(g, nf_read_operand(a, use), op == NF_X_ADD ? 32 : 1, false);
  vote.total = vote.block ? nf_apply(g, op, 0, vote.total, own) : own;
  vote.block = a->thread->shared;
  nf_perform(a);
  if (result >= 0)
    nf_write_operand(a, result, vote.total, false);
  vote.block = NULL;
  nf_perform(a);
}
