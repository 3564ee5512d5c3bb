// What the prover takes a contract to allow is what the scalar reference allows.
#include "harness/case/recipe.h"
#include "harness/execute/judge.h"
#include "harness/search/proof/proofs.h"
#include "harness/search/proof/query.h"
#include "reference/values.h"
#include "tests/unit/drawn_results.h"
#include "tests/unit/unit.h"

#include <inttypes.h>

enum { MOST = 256 };

static struct {
  nf_contract contract;
  nf_judging judging;
  nf_work work;
  nf_bits inputs[NF_MOST_INPUTS][MOST], values[MOST];
  int64_t indices[MOST];
  nf_result results[MOST];
  bool fails;
} call;

static void note_failure(nf_work *w, nf_failure *failure, const nf_slice *source) {
  (void)w, (void)source;
  call.fails |= failure->verdict.kind != NF_UNWRITTEN_OUTPUT;
}

static bool draw_spec(nf_rng *rng, nf_spec *spec) {
  const int64_t length = 1 + nf_below(rng, 6);
  *spec = (nf_spec){(nf_op)nf_below(rng, nf_op_count), (nf_dtype)nf_below(rng, NF_DTYPE_COUNT),
                    nf_view_of_rows(1 + nf_below(rng, 2), length)};
  if (!nf_can_prove(spec->op))
    return false;
  nf_spec_fix(spec, 1 + nf_below(rng, length), (int)nf_below(rng, 1000));
  return !nf_spec_refusal(spec) && nf_view_count(&spec->view) < MOST &&
         nf_output_count(spec) < MOST;
}

// A call with a few special values, of which one result may stray; and the reference's verdict.
static void draw_call(nf_rng *rng) {
  nf_spec *spec = &call.judging.spec;
  while (!draw_spec(rng, spec))
    continue;
  const nf_format *f = nf_spec_format(spec);
  call.contract = draw_contract(rng);
  call.judging.value_type = spec->dtype;
  call.judging.outputs = nf_op_outputs(spec->op, (unsigned)nf_below(rng, 4));
  for (int i = 0; i < NF_MOST_INPUTS; i++)
    call.judging.inputs[i] = call.inputs[i];
  nf_bits few[4];
  for (int i = 0; i < NF_COUNT(few); i++)
    few[i] = i && nf_one_in(rng, 4) ? few[0] ^ f->sign
                                    : nf_special(f, true, (int)nf_below(rng, NF_SPECIAL_COUNT));
  const nf_recipe recipe = {.sweep = (uint32_t)nf_random(rng)};
  nf_recipe_generate(&recipe, &(nf_limits){0}, spec, call.judging.inputs);
  const int parts = 1 + (nf_family_of(spec->op)->sets == NF_PAIRS && nf_extra_count(spec));
  for (int64_t i = 0; i < parts * nf_view_count(&spec->view); i++)
    nf_store(f->size, call.inputs[i % parts], i / parts, few[nf_below(rng, NF_COUNT(few))]);
  call.work = nf_work_of(&call.judging, &call.contract);
  draw_results(&call.work, nf_below(rng, nf_output_count(spec)), rng, call.results);
  for (int64_t i = 0; i < nf_output_count(spec); i++) {
    nf_store(f->size, call.values, i, call.results[i].value);
    call.indices[i] = call.results[i].index;
  }
  call.work.got = (nf_results){call.values, call.indices};
  call.work.fail = note_failure;
  call.fails = false;
  nf_family_of(spec->op)->judge(&call.work);
}

static void load_problem(nf_problem *p, nf_symbolic_result *result) {
  result->node_count = 1;
  for (int64_t i = 0; i < nf_output_count(call.work.spec); i++) {
    const int size = call.work.format->size;
    result->nodes[result->outputs[i].value = result->node_count++] =
        (nf_expr_node){NF_X_CONSTANT, (uint8_t)(8 * size), .value = nf_load(size, call.values, i)};
    result->nodes[result->outputs[i].index = result->node_count++] =
        (nf_expr_node){NF_X_CONSTANT, 64, .value = (uint64_t)call.indices[i]};
  }
  nf_problem_load(p, result, &call.work, true);
}

static nf_expr element(void *problem, nf_expr leaf) {
  nf_problem *p = problem;
  const int64_t number = (int64_t)p->g.nodes[leaf].value;
  if (p->g.nodes[leaf].op == NF_X_VARIABLE)
    return leaf;
  return nf_like(
      &p->g, leaf,
      nf_load(p->work->format->size, p->work->inputs[number / p->elements], number % p->elements));
}

// On the call's elements, whatever the variables are.
static bool holds(nf_problem *p, nf_expr x) {
  nf_substitute(&p->g, &p->walk, &x, 1, element, p);
  if (nf_is_constant(&p->g, x))
    return x == NF_TRUE;
  nf_solver *solver = nf_solver_new(&p->g, false, 0);
  nf_solver_require(solver, (nf_expr[]){nf_not(&p->g, x)}, 1);
  const nf_answer answer = nf_solve(solver, -1);
  nf_solver_free(solver);
  return answer == NF_IMPOSSIBLE;
}

static bool is_covered(nf_problem *p) {
  bool is = true;
  for (int64_t i = 0; i < p->outputs; i++) {
    nf_claim claim = nf_claim_of(p, i);
    const nf_member_set *s = &p->sets[i];
    claim.slice.length = p->kind == NF_RANKINGS ? 1 : claim.slice.length;
    for (int64_t k = 0; k < s->count; k++)
      is &= holds(p, nf_covers(&claim, nf_element_expr(p, s->origin + nf_member_at(s, k))));
    if (p->kind == NF_PAIRS)
      is &= holds(p, nf_covers(&claim, nf_extra_count(p->work->spec)
                                           ? nf_element_expr(p, p->elements + i)
                                           : nf_literal(&p->g, 8 * p->work->format->size,
                                                        p->rules.partner)));
  }
  return is;
}

static void disagree(int number) {
  const nf_work *w = &call.work;
  print_error("%s %s, outputs %u:", nf_op_name(w->spec->op), w->format->name, w->outputs);
  for (int64_t i = 0; i < w->rows * w->length; i++)
    print_error(" %" PRIx64, nf_load(w->format->size, w->inputs[0], i));
  for (int64_t i = 0; i < w->rows * w->each; i++)
    print_error(" -> %" PRIx64 " at %" PRId64, call.results[i].value, call.results[i].index);
  fail_msg("case %d: the reference %s it", number, call.fails ? "refuses" : "allows");
}

TEST(a_whole_claim_is_the_verdict_of_the_reference) {
  nf_symbolic_result *result = nf_alloc(sizeof *result);
  nf_problem p = {0};
  nf_rng rng = {1};
  int verdicts[2] = {0};
  for (int number = 0; number < 20000; number++) {
    draw_call(&rng);
    load_problem(&p, result);
    if (!is_covered(&p))
      continue;
    bool is_right = true;
    for (int64_t i = 0; i < p.outputs; i += p.kind == NF_RANKINGS ? call.work.each : 1)
      is_right &= holds(&p, nf_is_right(&p, i));
    if (is_right == call.fails)
      disagree(number);
    verdicts[is_right]++;
  }
  assert_true(verdicts[false] > 3000 && verdicts[true] > 3000);
  nf_problem_free(&p);
  free(result);
}

// Whether the winner alone shows an output to be right. What lemmas assume of it has to hold.
static bool winner_allows(nf_problem *p, int64_t output, nf_rng *rng) {
  const nf_member_set *s = &p->sets[output];
  nf_claim claim = nf_claim_of(p, output);
  claim.subnormals = nf_one_in(rng, 2) ? NF_ALL_KEPT : NF_ALL_FLUSHED;
  claim.prefers_last = nf_one_in(rng, 2);
  nf_returned got = nf_returned_of(p, output, 0);
  nf_member_run runs[MOST];
  got.is_member = NF_FALSE;
  for (int64_t i = 0; i < s->count; i++) {
    const nf_expr at = nf_literal(&p->g, 64, (uint64_t)nf_member_at(s, i));
    runs[i] = (nf_member_run){nf_element_expr(p, s->origin + nf_member_at(s, i)), at, at};
    const bool is_there = got.index && nf_equal(&p->g, got.position, at) == NF_TRUE;
    got.is_member = is_there ? NF_TRUE : got.is_member;
    got.element = is_there || !i ? runs[i].x : got.element;
  }
  const nf_winner w = nf_winner_among(&claim, runs, (int)s->count);
  assert_true(holds(p, nf_can_win(&claim, &w)));
  for (int64_t i = 0; i < s->count; i++)
    assert_true(holds(p, nf_yields_to(&claim, &w, runs[i].x, runs[i].first)));
  return holds(p, nf_allows(&claim, &w, NULL, 0, &got));
}

TEST(what_the_winner_allows_the_whole_claim_allows) {
  nf_symbolic_result *result = nf_alloc(sizeof *result);
  nf_problem p = {0};
  nf_rng rng = {2};
  int verdicts[2] = {0};
  for (int number = 0; number < 20000; number++) {
    draw_call(&rng);
    load_problem(&p, result);
    for (int64_t i = 0; p.kind < NF_PAIRS && i < p.outputs && (i || is_covered(&p)); i++) {
      if (p.sets[i].count <= 2)
        continue;
      const bool allows = winner_allows(&p, i, &rng);
      if (allows && !holds(&p, nf_is_right(&p, i)))
        disagree(number);
      verdicts[allows]++;
    }
  }
  assert_true(verdicts[false] > 1000 && verdicts[true] > 1000);
  nf_problem_free(&p);
  free(result);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_whole_claim_is_the_verdict_of_the_reference),
      cmocka_unit_test(what_the_winner_allows_the_whole_claim_allows)};
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  nf_judging_free(&call.judging);
  return failures;
}
