#include "harness/search/proof/problem.h"

#include "reference/members.h"

static nf_member_set set_of(nf_problem *p, int64_t output) {
  nf_work *w = p->work;
  const int64_t row = output / w->each;
  if (p->kind == NF_PAIRS)
    return (nf_member_set){output, 0, 1, 1, 1};
  nf_members m;
  nf_members_at(&m, nf_row_of(w, row), row, 0);
  if (p->kind != NF_RANKINGS)
    nf_family_of(w->spec->op)->members(w, output, &m);
  const int64_t first = m.counts_in_row ? m.start : 0, all = nf_max(m.slice.length, 1);
  if (m.slice.contract != w->contract)
    p->padded = *m.slice.contract;
  return (nf_member_set){row * w->length + m.start - first,
                         first,
                         m.slice.length,
                         m.width ? m.width : all,
                         m.width ? m.pitch : all,
                         m.slice.contract != w->contract};
}

void nf_problem_load(nf_problem *p, const nf_symbolic_result *result, nf_work *work,
                     bool is_index_signed) {
  const nf_family *family = nf_family_of(work->spec->op);
  p->result = result;
  p->work = work;
  p->kind = family->sets;
  p->rules = family->set_rules ? family->set_rules(work->spec, work->contract) : (nf_set_rules){0};
  p->is_index_signed = is_index_signed;
  p->elements = work->rows * work->length;
  p->outputs = nf_output_count(work->spec);
  p->sets = nf_realloc(p->sets, (size_t)p->outputs * sizeof *p->sets);
  for (int64_t i = 0; i < p->outputs; i++)
    p->sets[i] = set_of(p, i);
  nf_exprs_clear(&p->g);
  p->g.positions = (uint64_t)p->elements;
  p->g.length = (uint64_t)work->length;
  p->nodes.count = 0;
  uint64_t *nodes = nf_word_list_grow(&p->nodes, result->node_count);
  for (uint32_t x = 1; x < result->node_count; x++) {
    nf_expr_node n = result->nodes[x];
    for (int i = 0; i < 3; i++)
      n.in[i] = (nf_expr)nodes[n.in[i]];
    if (n.op == NF_X_VARIABLE)
      n = (nf_expr_node){n.op, n.width, .value = p->g.variables++};
    nodes[x] = nf_make(&p->g, n);
  }
  p->kernel_nodes = p->g.count;
  p->has_no_rereads = false;
}

void nf_problem_free(nf_problem *p) {
  nf_exprs_free(&p->g);
  nf_walk_free(&p->walk);
  free(p->sets);
  free(p->nodes.items);
}

nf_claim nf_claim_of(nf_problem *p, int64_t output) {
  const nf_work *w = p->work;
  const nf_member_set *s = &p->sets[output];
  return (nf_claim){&p->g,
                    {s->has_zero_padding ? &p->padded : w->contract, w->format,
                     nf_op_is_max(w->spec->op), w->outputs,
                     .length = p->kind == NF_PAIRS ? 2 : s->count},
                    w->spec->dtype,
                    nf_ops[w->spec->op]->of_magnitudes};
}

nf_returned nf_returned_of(nf_problem *p, int64_t output, int64_t shift) {
  nf_returned r = {0};
  if (p->work->outputs & NF_VALUE_OUTPUT)
    r.value = nf_kernel_expr(p, p->result->outputs[output].value);
  if (p->work->outputs & NF_INDEX_OUTPUT) {
    r.index = nf_resize(&p->g, nf_kernel_expr(p, p->result->outputs[output].index), 64,
                        p->is_index_signed);
    const int64_t added = shift - p->work->contract->index_base;
    r.position = added ? nf_apply(&p->g, NF_X_ADD, 0, r.index,
                                  nf_constant_expr(&p->g, 64, (uint64_t)added, false))
                       : r.index;
  }
  return r;
}

// A store under a condition selects between its value and what was there.
static nf_expr is_defined(nf_exprs *g, nf_expr x, int depth) {
  const nf_expr_node n = g->nodes[x];
  return n.op != NF_X_SELECT || n.choice || !depth
             ? nf_truth(!x || n.op != NF_X_VARIABLE)
             : nf_select(g, n.in[0], is_defined(g, n.in[1], depth - 1),
                         is_defined(g, n.in[2], depth - 1));
}

nf_expr nf_is_written(nf_problem *p, int64_t output) {
  enum { DEPTH = 3 };
  const nf_expr parts[] = {p->result->outputs[output].value, p->result->outputs[output].index};
  nf_expr is = NF_TRUE;
  for (int i = 0; i < 2; i++)
    if (p->work->outputs >> i & 1)
      is = nf_and(&p->g, is, is_defined(&p->g, nf_kernel_expr(p, parts[i]), DEPTH));
  return is;
}
