#include "harness/runner/symbolic/state.h"

#include "harness/base/util.h"
#include "harness/runner/runtime/device.h"

#include <stdio.h>

struct nf_symbolic_state nf_symbolic;

static struct {
  const char *what;
  const nf_line *place;
} danger_kinds[NF_DANGER_TEXTS];
static u32 danger_kind_count;

// The steps that have given opaque results. Such a variable has its place here, from 1, as
// `detail`.
static const nf_step *opaque_steps[UINT8_MAX];
static int opaque_count;

static void describe(char text[NF_REASON_BYTES], const char *what, const nf_line *place) {
  snprintf(text, NF_REASON_BYTES, "%.200s%s%s", what, place ? ", at " : "",
           nf_ptx_name_line(place).text);
}

void nf_refuse_call(const char *why, const nf_line *place) {
  if (!nf_is_refused())
    describe(nf_symbolic.result->refusal, why, place);
}

void nf_note_danger(nf_expr happens, const char *what, const nf_line *place) {
  nf_symbolic_result *r = nf_symbolic.result;
  if (happens == NF_FALSE)
    return;
  u32 kind = 0;
  while (kind < danger_kind_count &&
         (danger_kinds[kind].what != what || danger_kinds[kind].place != place))
    kind++;
  if (happens == NF_TRUE || kind == NF_DANGER_TEXTS || r->danger_count == NF_MOST_DANGERS) {
    nf_refuse_call(what, place);
    return;
  }
  if (kind == danger_kind_count) {
    danger_kinds[kind].what = what;
    danger_kinds[kind].place = place;
    describe(r->danger_texts[danger_kind_count++], what, place);
  }
  r->dangers[r->danger_count++] = (nf_danger){happens, kind};
}

nf_expr nf_opaque_result(const nf_step *step, int width) {
  nf_exprs *g = &nf_symbolic.graph;
  int which = 0;
  while (which < opaque_count && opaque_steps[which] != step)
    which++;
  if (which == opaque_count && which < UINT8_MAX)
    opaque_steps[opaque_count++] = step;
  return nf_make(g, (nf_expr_node){NF_X_VARIABLE, (u8)width, (u8)nf_min(which + 1, opaque_count),
                                   .value = g->variables++});
}

void nf_state_begin(const nf_symbolic_call *call, nf_symbolic_result *result) {
  nf_exprs_clear(&nf_symbolic.graph);
  nf_symbolic.graph.positions = (u64)call->x.count;
  nf_symbolic.graph.length = (u64)call->length;
  nf_symbolic.call = *call;
  nf_symbolic.result = result;
  memset(result, 0, offsetof(nf_symbolic_result, danger_texts));
  danger_kind_count = 0;
  opaque_count = 0;
}

// Calls `visit` on each of the result's own expressions.
static void each_root(int64_t outputs, nf_expr *numbers, void (*visit)(nf_expr *, nf_expr *)) {
  nf_symbolic_result *r = nf_symbolic.result;
  for (int64_t i = 0; i < outputs; i++) {
    visit(&r->outputs[i].value, numbers);
    visit(&r->outputs[i].index, numbers);
  }
  for (u32 i = 0; i < r->danger_count; i++)
    visit(&r->dangers[i].happens, numbers);
}

static void mark(nf_expr *x, nf_expr *numbers) { numbers[*x] = true; }
static void renumber(nf_expr *x, nf_expr *numbers) { *x = numbers[*x]; }

void nf_state_export(int64_t outputs) {
  const nf_exprs *g = &nf_symbolic.graph;
  nf_symbolic_result *r = nf_symbolic.result;
  if (g->count > NF_MOST_EXPRS) {
    nf_refuse_call("the call computes too much to follow", NULL);
    return;
  }
  nf_expr *numbers = nf_alloc(g->count * sizeof *numbers);
  each_root(outputs, numbers, mark);
  for (nf_expr x = g->count - 1; x; x--)
    for (int i = 0; numbers[x] && i < 3; i++)
      numbers[g->nodes[x].in[i]] = true;
  numbers[0] = 0;
  r->node_count = 1;
  for (nf_expr x = 1; x < g->count; x++) {
    if (!numbers[x])
      continue;
    nf_expr_node *n = &r->nodes[numbers[x] = r->node_count++];
    *n = g->nodes[x];
    for (int i = 0; i < 3; i++)
      n->in[i] = numbers[n->in[i]];
    if (n->op == NF_X_VARIABLE && n->detail && !r->opaque[0]) {
      char what[128];
      snprintf(what, sizeof what, "the prover has no model of %.60s on these operands",
               opaque_steps[n->detail - 1]->opcode);
      describe(r->opaque, what, opaque_steps[n->detail - 1]->place);
    }
  }
  each_root(outputs, numbers, renumber);
  free(numbers);
}

nf_expr nf_expr_of(nf_register r, int width) {
  return r.expr ? r.expr : nf_constant_expr(&nf_symbolic.graph, width, r.bits, r.is_literal);
}

nf_register nf_register_of(nf_expr x) {
  const nf_expr_node *n = &nf_symbolic.graph.nodes[x];
  return n->op == NF_X_CONSTANT ? (nf_register){n->value, 0, n->detail} : (nf_register){0, x};
}

nf_expr nf_read_operand(const nf_activation *a, int use) {
  if (use < 0)
    return 0;
  const u64 operand = a->step->operands[use];
  return nf_use(a->step, use) == 'k' ? nf_literal(&nf_symbolic.graph, 64, operand)
                                     : nf_expr_of(a->registers[operand], a->flow->widths[operand]);
}

void nf_write_operand(nf_activation *a, int use, nf_expr x, bool is_signed) {
  const u64 which = a->step->operands[use];
  a->registers[which] =
      nf_register_of(nf_resize(&nf_symbolic.graph, x, a->flow->widths[which], is_signed));
}

bool nf_gather_operands(nf_activation *a) {
  const nf_step *s = a->step;
  nf_expr any = 0;
  for (int i = 0; i < s->count; i++) {
    const bool is_read = nf_use(s, i) == 'r' || nf_use(s, i) == 'a';
    a->v[i] = is_read ? a->registers[s->operands[i]].bits : s->operands[i];
    any |= is_read ? a->registers[s->operands[i]].expr : 0;
  }
  return !any;
}

s64 nf_perform(nf_activation *a) {
  a->frame->place = a->step->place;
  return a->routine->machine->perform(a->thread, a->frame, a->step->shape, a->v);
}
