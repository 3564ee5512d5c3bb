#include "harness/runner/trace/tracer.h"

#include "harness/base/util.h"
#include "harness/runner/trace/bytes.h"
#include "harness/runner/trace/elements.h"

static u32 latest_thread;
static const nf_code *last_kernel;

static u32 control_of(const nf_call_state *c) {
  return c->depth ? c->open[c->depth - 1].node : c->control;
}

// Inputs are in the order of their operands, or of the items of a vector.
static void gather(nf_call_state *c, u32 guard) {
  const nf_step *s = c->step;
  nf_node *n = &c->draft;
  *n = nf_blank_node(s, c->number, guard ? guard : control_of(c), s->effect);
  const int skipped = 1 + (s->effect == NF_UPDATED); // the result, and an address
  for (int i = 0; i < s->count; i++) {
    const char use = nf_use(s, i);
    const int place = nf_operand_of(s, i) - skipped + nf_item_of(s, i);
    c->v[i] = use == 'r' || use == 'a' ? c->registers[s->operands[i]] : s->operands[i];
    if (use == 'a' && !n->by)
      n->by = nf_operand_node(c, i);
    else if ((use == 'r' || use == 'k') && place >= 0 && place < NF_NODE_INPUTS)
      n->in[place] = nf_operand_node(c, i);
  }
  c->cell = 0;
  c->is_recorded = false;
}

static void set_results(nf_call_state *c, u32 node) {
  for (int i = 0; i < c->step->count; i++)
    if (nf_use(c->step, i) == 'w')
      c->nodes[c->step->operands[i]] = node;
}

static void record_load(nf_call_state *c, const u8 *at, int each) {
  const nf_step *s = c->step;
  for (int i = 0; i < s->count; i++) {
    if (nf_use(s, i) != 'w')
      continue;
    nf_node n = nf_blank_node(s, c->number, c->draft.control, NF_LOADED);
    n.by = c->draft.by;
    n.value = (u64)c->v[i];
    n.at = at + (ptrdiff_t)nf_item_of(s, i) * each;
    n.bytes = (u8)nf_min(each, NF_NODE_BYTES);
    const bool is_argument = (uintptr_t)at - (uintptr_t)c->frame->parameters < NF_PARAMETER_BANK;
    n.effect = is_argument ? NF_GIVEN : NF_LOADED;
    c->nodes[s->operands[i]] = is_argument ? nf_graph_add(&n) : nf_graph_load(n);
  }
}

static void record_store(nf_call_state *c, const u8 *at, int each) {
  for (int item = 0; item < c->step->lanes; item++) {
    nf_node n = nf_in_memory(c->draft, at + (ptrdiff_t)item * each, each);
    memset(n.in, 0, sizeof n.in);
    n.in[0] = c->draft.in[item];
    nf_node_take(&n, 0, n.bytes, 0, 0);
    nf_graph_store(&n);
  }
}

static void record_update(nf_call_state *c, const u8 *at, int bytes) {
  const nf_step *s = c->step;
  if (!c->cell) {
    nf_node old = nf_blank_node(s, c->number, c->draft.control, NF_LOADED);
    old.by = c->draft.by;
    set_results(c, c->cell = nf_graph_load(nf_in_memory(old, at, bytes)));
    return;
  }
  nf_node n = nf_in_memory(c->draft, at, bytes);
  n.in[1] = n.in[nf_step_has(s, "cas")];
  n.in[0] = c->cell;
  if (nf_step_has(s, "cas") || nf_step_has(s, "exch") || nf_step_has(s, "min") ||
      nf_step_has(s, "max"))
    nf_map_choice(&n);
  else
    n.effect = NF_COMPUTED;
  nf_graph_store(&n);
}

static void on_access(nf_thread *t, u8 *at, u32 bytes) {
  nf_call_state *c = t->traced;
  if (c->step->effect == NF_UPDATED)
    record_update(c, at, (int)bytes);
  else
    (c->step->effect == NF_LOADED ? record_load : record_store)(c, at, (int)bytes / c->step->lanes);
  c->is_recorded = true;
}

static void on_copy(nf_thread *t, u8 *to, const u8 *from, u64 bytes, const nf_line *place) {
  const nf_call_state *c = t ? t->traced : NULL;
  static const nf_step unplaced = {"", ""};
  const nf_step *step = &unplaced;
  for (int i = 0; c && i < c->code->count; i++)
    step = c->code->steps[i].place == place ? &c->code->steps[i] : step;
  for (u64 i = 0; i < bytes; i += 4) {
    const int size = (int)nf_min((int64_t)(bytes - i), 4);
    nf_node n = nf_in_memory(nf_blank_node(step, c ? c->number : 0, 0, NF_LOADED), from + i, size);
    const u32 loaded = nf_graph_load(n);
    n.effect = NF_STORED;
    n.at = to + i;
    n.in[0] = loaded;
    nf_node_take(&n, 0, size, 0, 0);
    nf_graph_store(&n);
  }
}

// Finds the node that a lane received, by repeating the shuffle with node numbers as the values.
static u32 shuffle_node(nf_call_state *c) {
  const nf_step *s = c->step;
  u128 v[NF_MOST_OPERANDS];
  int result = -1;
  for (int i = 0; i < s->count; i++) {
    const bool is_result = nf_use(s, i) == 'w';
    v[i] = !is_result && nf_operand_of(s, i) == 1 ? c->draft.in[0] : c->v[i];
    result = is_result && !nf_item_of(s, i) ? i : result;
  }
  c->machine->perform(c->thread, c->frame, s->shape, v);
  return result >= 0 && v[result] < nf_the_graph.count ? (u32)v[result] : 0;
}

// The node of the first lane whose value equals the result of a redux.
static u32 redux_node(const nf_call_state *c, u64 result) {
  const nf_node *nodes = nf_the_graph.nodes;
  const u32 mask = (u32)nodes[c->draft.in[1]].value;
  const u32 same = nf_runner_ballot(mask, (u32)nodes[c->draft.in[0]].value == (u32)result);
  return (u32)nf_runner_shuffle(mask, c->draft.in[0],
                                same ? __builtin_ctz(same) : (int)c->thread->lane);
}

static void record_results(nf_call_state *c) {
  const nf_step *s = c->step;
  const u32 received = s->effect == NF_SHUFFLED ? shuffle_node(c) : 0;
  int items = 0;
  for (int i = 0; i < s->count; i++)
    items = nf_use(s, i) == 'w' ? (int)nf_max(items, nf_item_of(s, i) + 1) : items;
  for (int i = 0; i < s->count; i++) {
    if (nf_use(s, i) != 'w')
      continue;
    nf_node n = c->draft;
    n.value = (u64)c->v[i];
    if (s->effect == NF_MOVED) {
      nf_map_move(&n, nf_item_of(s, i), items);
    } else if (s->effect == NF_SHUFFLED) {
      memset(n.in, 0, sizeof n.in);
      n.in[0] = nf_item_of(s, i) ? 0 : received;
      nf_node_take(&n, 0, 4, 0, 0);
    } else if (s->effect == NF_SELECTED) {
      n.by = n.in[2];
      n.in[2] = 0;
      nf_node_take(&n, 0, s->bytes, !nf_the_graph.nodes[n.by].value, 0);
    } else if (s->effect == NF_BEST) {
      n.in[1] = nf_step_is(s, "redux") ? redux_node(c, n.value) : n.in[1];
      nf_map_choice(&n);
    }
    c->nodes[s->operands[i]] = nf_graph_add(&n);
  }
}

static void keep(nf_call_state *c, u64 which, u32 control) {
  if (!c->nodes[which])
    return;
  nf_node n = nf_blank_node(nf_the_graph.nodes[control].step, c->number, control, NF_JOINED);
  n.in[0] = c->nodes[which];
  n.value = (u64)c->registers[which];
  nf_node_take(&n, 0, NF_NODE_BYTES, 0, 0);
  c->nodes[which] = nf_graph_add(&n);
}

// The node of a guarded step's decision.
static u32 decide(nf_call_state *c, int at, bool is_taken) {
  nf_step *s = c->step;
  nf_node n = nf_blank_node(s, c->number, control_of(c), NF_BRANCHED);
  n.by = c->nodes[s->guard / 2 - 1];
  n.value = is_taken;
  const u32 node = nf_graph_add(&n);
  for (int i = 0; i < s->count && !is_taken; i++)
    if (nf_use(s, i) == 'w')
      keep(c, s->operands[i], node);
  if (s->effect != NF_BRANCHED)
    return node;
  if (s->join < 0)
    nf_find_join(c->code, at);
  if ((!c->depth || c->open[c->depth - 1].branch->join != s->join) && c->depth < NF_MOST_OPEN) {
    c->open[c->depth].first = node;
    c->open[c->depth++].branch = s;
  }
  c->open[c->depth - 1].node = node;
  return node;
}

static bool may_rewrite(u32 decision, u32 which) {
  const nf_step *branch = nf_the_graph.nodes[decision].step;
  for (int i = 0; i < branch->rewritten_count; i++)
    if (branch->rewritten[i] == which)
      return true;
  return false;
}

static void close_branches(nf_call_state *c, int at) {
  for (; c->depth && c->open[c->depth - 1].branch->join == at; c->depth--) {
    const nf_step *branch = c->open[c->depth - 1].branch;
    const u32 latest = c->open[c->depth - 1].node;
    for (int i = 0; i < branch->rewritten_count; i++)
      keep(c, branch->rewritten[i],
           may_rewrite(latest, branch->rewritten[i]) ? latest : c->open[c->depth - 1].first);
  }
}

static s64 take_step(nf_call_state *c, int at) {
  close_branches(c, at);
  nf_step *s = c->step = &c->code->steps[at];
  const bool is_taken = !s->guard || (c->registers[s->guard / 2 - 1] != 0) != s->guard % 2;
  const u32 guard = s->guard ? decide(c, at, is_taken) : 0;
  if (!is_taken)
    return NF_GO_ON;
  gather(c, guard);
  c->frame->place = s->place;
  latest_thread = c->number;
  const s64 next = c->machine->perform(c->thread, c->frame, s->shape, c->v);
  if (!c->is_recorded)
    record_results(c);
  for (int i = 0; i < s->count; i++)
    if (nf_use(s, i) == 'w')
      c->registers[s->operands[i]] = c->v[i];
  return next;
}

static void run(nf_thread *t, nf_ptx_routine *routine, nf_ptx_frame *frame, u8 **parameters) {
  nf_call_state *caller = t->traced;
  nf_call_state c = {t,
                     caller ? caller->number : 0,
                     routine->machine,
                     nf_code_of(routine),
                     frame,
                     nf_alloc((routine->registers + 1) * (sizeof(u128) + sizeof(u32))),
                     .control = caller ? control_of(caller) : 0};
  c.nodes = (u32 *)(c.registers + routine->registers);
  if (!caller) {
    const nf_traced_thread *before = &nf_the_graph.threads[nf_the_graph.thread_count - 1];
    c.number = nf_graph_add_thread((nf_traced_thread){t->ctaid, t->warp * 32 + t->lane,
                                                      before->launch + (last_kernel != c.code)});
    last_kernel = c.code;
  }
  for (u32 i = 0; i < routine->parameters; i++)
    c.registers[i] = (uintptr_t)parameters[i];
  t->traced = &c;
  for (s64 at = 0, next = 0; at < c.code->count && next != NF_RETURN; at = next < 0 ? at + 1 : next)
    next = take_step(&c, (int)at);
  t->traced = caller;
  free(c.registers);
}

void nf_trace_begin(void) {
  static const nf_ptx_tracer_table table = {
      run,           on_access,       on_copy,          nf_read_item,
      nf_write_item, nf_load_element, nf_store_element, nf_compute_element};
  nf_graph_clear();
  last_kernel = NULL;
  latest_thread = 0;
  nf_ptx_tracer = &table;
}

void nf_trace_end(void) { nf_ptx_tracer = NULL; }
u32 nf_trace_thread(void) { return latest_thread; }
const nf_code *nf_trace_last_kernel(void) { return last_kernel; }
