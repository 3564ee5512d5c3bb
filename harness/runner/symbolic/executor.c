#include "harness/runner/symbolic/executor.h"

#include "harness/base/util.h"
#include "harness/runner/runtime/device.h"
#include "harness/runner/symbolic/state.h"

#include <stdio.h>

static void write_results(nf_activation *a) {
  const nf_step *s = a->step;
  // What is only moved stays a literal.
  bool is_literal = a->flow->steps[a->at].only_moves;
  int sources = 0;
  for (int i = 0; is_literal && i < s->count; i++) {
    sources += nf_use(s, i) != 'w';
    is_literal = nf_use(s, i) != 'r' || a->registers[s->operands[i]].is_literal ||
                 a->flow->widths[s->operands[i]] == 1;
  }
  for (int i = 0; i < s->count; i++)
    if (nf_use(s, i) == 'w')
      a->registers[s->operands[i]] = (nf_register){(u64)a->v[i], 0, is_literal && sources};
}

// A mov that packs the items of a vector, or unpacks them. False for any other step.
static bool move_items(nf_activation *a) {
  nf_exprs *g = &nf_symbolic.graph;
  const nf_step *s = a->step;
  if (!a->flow->steps[a->at].only_moves || !nf_step_is(s, "mov") || nf_find_use(s, 1, 0) < 0)
    return false;
  const int width = a->meaning->from.bits;
  int count = 0;
  while (nf_find_use(s, 1, count) >= 0)
    count++;
  nf_expr whole = 0;
  for (int i = 0; i < count; i++) {
    const nf_expr item =
        nf_resize(g, nf_read_operand(a, nf_find_use(s, 1, i)), width / count, false);
    whole = whole ? nf_concat(g, item, whole) : item;
  }
  for (int i = 0; i < s->count; i++) {
    if (nf_use(s, i) != 'w')
      continue;
    const int each = (int)nf_min(a->flow->widths[s->operands[i]], width);
    nf_write_operand(a, i, nf_extract(g, whole, each * nf_item_of(s, i), each),
                     a->meaning->from.kind == 's');
  }
  return true;
}

static void compute(nf_activation *a, bool has_meaning) {
  const nf_step *s = a->step;
  nf_expr in[4], results[2] = {0};
  if (has_meaning && move_items(a))
    return;
  for (int i = 0; i < 4; i++)
    in[i] = nf_read_operand(a, a->flow->steps[a->at].sources[i]);
  // A global address is the same as a generic one.
  if (nf_step_is(s, "cvta") && nf_step_has(s, "global"))
    results[0] = in[0];
  else if (has_meaning)
    nf_compute(&nf_symbolic.graph, a->meaning, in, results);
  for (int i = 0; i < s->count; i++) {
    if (nf_use(s, i) != 'w')
      continue;
    const nf_expr result = nf_item_of(s, i) < 2 ? results[nf_item_of(s, i)] : 0;
    nf_write_operand(a, i, result ? result : nf_opaque_result(s, a->flow->widths[s->operands[i]]),
                     a->meaning->to.kind == 's');
  }
}

static void refuse_step(const nf_step *s, const char *format) {
  char why[160];
  snprintf(why, sizeof why, format, s->opcode);
  nf_refuse_call(why, s->place);
}

// A step that the runner makes as it always does.
static s64 perform(nf_activation *a) {
  if (!nf_gather_operands(a)) {
    refuse_step(a->step, "the data decides an operand of %.60s");
    return NF_RETURN;
  }
  const s64 next = nf_perform(a);
  write_results(a);
  return next;
}

static s64 take_step(nf_activation *a, nf_step_role role) {
  const bool must_be_sure =
      role == NF_STEP_EXCHANGES || role == NF_STEP_VOTES || role == NF_STEP_ACTS;
  if (must_be_sure && !nf_is_sure(a)) {
    refuse_step(a->step, "the data decides whether a thread comes to %.60s");
    return NF_RETURN;
  }
  switch (role) {
  case NF_STEP_COMPUTES:
    if (nf_gather_operands(a)) {
      nf_perform(a);
      write_results(a);
    } else {
      compute(a, true);
    }
    break;
  case NF_STEP_READS_ANY:
    compute(a, false);
    break;
  case NF_STEP_JUMPS:
  case NF_STEP_ACTS:
    return perform(a);
  case NF_STEP_TRAPS:
    nf_note_danger(nf_path_condition(a), "a trap may be reached", a->step->place);
    return NF_RETURN;
  case NF_STEP_LOADS:
  case NF_STEP_STORES:
  case NF_STEP_UPDATES:
    nf_access_memory(a, role);
    break;
  case NF_STEP_EXCHANGES:
    nf_exchange_in_warp(a);
    break;
  case NF_STEP_VOTES:
    nf_vote_in_block(a);
    break;
  case NF_STEP_CALLS:
    a->has_called = false;
    perform(a);
    if (!a->has_called)
      nf_refuse_call("a kernel calls printf, malloc or free", a->step->place);
    break;
  case NF_STEP_IS_IDLE: // a fence orders nothing for a proof, which needs no flags to be seen
    break;
  default:
    refuse_step(a->step, "the prover has no model of %.60s");
  }
  return NF_GO_ON;
}

static bool passes_guard(nf_activation *a) {
  const u32 guard = a->step->guard;
  const nf_register *r = &a->registers[guard / 2 - 1];
  return r->expr ? nf_fork(a, guard % 2 ? nf_not(&nf_symbolic.graph, r->expr) : r->expr)
                 : (r->bits != 0) != guard % 2;
}

static void follow_paths(nf_activation *a) {
  enum { LEAST_STEPS = 1 << 16, STEPS_FOR_EACH = 512 };
  const nf_code *code = a->flow->code;
  int64_t unsure_steps = LEAST_STEPS + STEPS_FOR_EACH * nf_symbolic.call.x.count;
  while (a->at < code->count && !nf_is_refused()) {
    const nf_flow_step *f = &a->flow->steps[a->at];
    a->step = &code->steps[a->at];
    a->meaning = &f->meaning;
    const s64 next = !a->step->guard || passes_guard(a) ? take_step(a, f->role) : NF_GO_ON;
    if (!nf_is_sure(a) && --unsure_steps < 0)
      nf_refuse_call("a loop may never end, or the data decides how long it is", a->step->place);
    if (nf_symbolic.graph.count > NF_MOST_EXPRS)
      nf_refuse_call("the call computes too much to follow", a->step->place);
    nf_advance(a, next == NF_GO_ON ? a->at + 1 : next == NF_RETURN ? code->count : (int)next);
  }
}

static void note_launch(const nf_thread *t) {
  nf_symbolic_result *r = nf_symbolic.result;
  if (t->lane || t->warp || t->ctaid.x || t->ctaid.y || t->ctaid.z)
    return;
  if (r->launch_count < NF_LISTED_LAUNCHES) {
    r->launches[r->launch_count].grid = nf_runner_grid_dim;
    r->launches[r->launch_count].block = nf_runner_block_dim;
  }
  r->launch_count++;
}

static void run(nf_thread *t, nf_ptx_routine *routine, nf_ptx_frame *frame, u8 **parameters) {
  nf_activation *caller = t->traced, a;
  memset(&a, 0, offsetof(nf_activation, v));
  a.thread = t;
  a.routine = routine;
  a.flow = nf_flow_of(routine);
  a.frame = frame;
  a.parameter_bank = caller ? caller->parameter_bank : frame->parameters;
  a.registers = nf_realloc(NULL, routine->registers * sizeof *a.registers);
  a.entered_if = caller ? nf_path_condition(caller) : NF_TRUE;
  if (!caller)
    note_launch(t);
  for (u32 i = 0; i < routine->parameters; i++)
    a.registers[i] = (nf_register){(uintptr_t)parameters[i]};
  const nf_flow_step *entry = a.flow->steps;
  for (const u32 *r = entry->live; r && r < entry->live + entry->live_count; r++)
    a.registers[*r] =
        nf_register_of(nf_new_variable(&nf_symbolic.graph, (int)nf_min(a.flow->widths[*r], 64)));
  t->traced = &a;
  follow_paths(&a);
  t->traced = caller;
  if (caller)
    caller->has_called = true;
  for (int i = 0; i < a.path_count; i++)
    free(a.waiting[i].live);
  free(a.waiting);
  free(a.conditions);
  free(a.registers);
}

// The rest of the runner's hooks. To those for an op of PyTorch's, a value is an expression.

static void copy(nf_thread *t, u8 *to, const u8 *from, u64 bytes, const nf_line *place) {
  (void)t, (void)place;
  nf_memory_copy(to, from, bytes);
}

static nf_traced load(nf_thread *t, const u8 *at, u32 bytes) {
  (void)t;
  return nf_memory_load(at, (int)bytes);
}

static void store(nf_thread *t, const u8 *at, u32 bytes, nf_traced from) {
  (void)t;
  if (from && nf_width(&nf_symbolic.graph, from) == 8 * (int)bytes)
    nf_memory_store(at, from);
  else
    nf_refuse_call("the prover has no model of a conversion that PyTorch makes", NULL);
}

static nf_traced convert(nf_thread *t, const char *opcode, const nf_traced from[3], u64 value) {
  (void)t, (void)value;
  const nf_meaning m = nf_meaning_of(opcode);
  nf_expr results[2] = {0};
  if (from[0] && nf_width(&nf_symbolic.graph, from[0]) == m.from.bits)
    nf_compute(&nf_symbolic.graph, &m, (nf_expr[4]){from[0]}, results);
  return results[0];
}

static void reveal(const u8 *at, u64 bytes) {
  if (!nf_memory_is_defined(at, bytes, true))
    nf_refuse_call("the host, or an op of PyTorch's, reads data from the device", NULL);
}

static void define(const nf_elements *e, int64_t first) {
  for (int64_t i = 0; i < e->count; i++)
    nf_memory_store(nf_element_address(e, i),
                    nf_leaf(&nf_symbolic.graph, NF_X_ELEMENT, 8 * e->size, (u64)(first + i)));
}

void nf_symbolic_begin(const nf_symbolic_call *call, nf_symbolic_result *result) {
  static const nf_ptx_tracer_table table = {run,   nf_on_access, copy,           .load = load,
                                            store, convert,      nf_memory_fill, reveal};
  nf_state_begin(call, result);
  result->kept_allocations = -nf_ptx_allocations;
  nf_memory_clear();
  nf_accesses_begin();
  nf_exchanges_begin();
  define(&call->x, 0);
  define(&call->partners, call->x.count);
  nf_memory_fill(call->offsets.start, (u64)call->offsets.bytes, true);
  nf_ptx_tracer = &table;
}

void nf_symbolic_end(void) {
  const nf_elements value = nf_symbolic.call.value, index = nf_symbolic.call.index;
  nf_symbolic_result *r = nf_symbolic.result;
  const int64_t outputs = nf_max(value.count, index.count);
  nf_ptx_tracer = NULL;
  nf_accesses_end();
  r->kept_allocations += nf_ptx_allocations;
  if (!r->launch_count)
    nf_refuse_call("the call launches no kernel", NULL);
  if (outputs > NF_MOST_PROVED_OUTPUTS)
    nf_refuse_call("the call has too many outputs", NULL);
  for (int64_t i = 0; i < outputs && !nf_is_refused(); i++) {
    r->outputs[i].value =
        value.count ? nf_memory_load(nf_element_address(&value, i), value.size) : 0;
    r->outputs[i].index =
        index.count ? nf_memory_load(nf_element_address(&index, i), index.size) : 0;
  }
  if (!nf_is_refused())
    nf_state_export(outputs);
}
