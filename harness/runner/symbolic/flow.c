#include "harness/runner/symbolic/flow.h"

#include "harness/base/util.h"

#include <stdio.h>

typedef struct {
  int *items, count;
} list;

static void add(list *l, int item) {
  if (!(l->count & (l->count - 1)))
    l->items = nf_realloc(l->items, (size_t)(2 * l->count + 1) * sizeof *l->items);
  l->items[l->count++] = item;
}

static void free_lists(list *lists, int count) {
  for (int i = 0; i < count; i++)
    free(lists[i].items);
  free(lists);
}

int nf_find_use(const nf_step *s, int operand, int item) {
  for (int i = 0; i < s->count; i++) {
    if (nf_operand_of(s, i) != operand || nf_item_of(s, i) != item || nf_use(s, i) == 'n')
      continue;
    const bool has_offset = i + 1 < s->count && nf_use(s, i + 1) == 'o';
    return strchr("rkw", nf_use(s, i)) && !has_offset ? i : -1;
  }
  return -1;
}

static nf_step_role role_of(const nf_step *s, const nf_ptx_shape *shape, const nf_meaning *m) {
  static const char *const stems[] = {
      [NF_STEP_COMPUTES] =
          // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one list, on three lines
      " mov cvta cvt selp slct setp set testp and or xor not cnot lop3 shl shr shf prmt bfe bfi"
      " popc clz bfind brev fns bmsk szext add sub mul mad mul24 mad24 sad div rem min max neg"
      " abs dp4a dp2a fma rcp sqrt rsqrt sin cos lg2 ex2 tanh copysig isspace createp ",
      [NF_STEP_JUMPS] = " bra brx ret exit ",
      [NF_STEP_TRAPS] = " trap ",
      [NF_STEP_LOADS] = " ld ldu ",
      [NF_STEP_STORES] = " st ",
      [NF_STEP_UPDATES] = " atom ",
      [NF_STEP_EXCHANGES] = " shfl vote redux ",
      [NF_STEP_VOTES] = "",
      [NF_STEP_CALLS] = " call ",
      [NF_STEP_IS_IDLE] = " membar fence prefetc nanosle ",
      [NF_STEP_ACTS] = " bar barrier griddep cp aligned "};
  char stem[16];
  snprintf(stem, sizeof stem, " %s ", s->stem);
  nf_step_role role = 0;
  while (role <= NF_STEP_ACTS && !strstr(stems[role], stem))
    role++;
  if (role > NF_STEP_ACTS || m->from.bits > 64 || nf_step_has(s, "cc") || nf_step_has(s, "bulk") ||
      nf_step_has(s, "mbarrier"))
    return NF_STEP_IS_UNMODELLED;
  if (shape->special && (strstr(shape->special, "clock") || strstr(shape->special, "timer") ||
                         strstr(shape->special, "smid") || strcmp(shape->special, "%warpid") == 0))
    return role == NF_STEP_COMPUTES ? NF_STEP_READS_ANY : NF_STEP_IS_UNMODELLED;
  role = role == NF_STEP_ACTS && nf_step_has(s, "red") ? NF_STEP_VOTES : role;
  return shape->has_negation && role != NF_STEP_COMPUTES ? NF_STEP_IS_UNMODELLED : role;
}

// Ranks the steps in reverse postorder. Each step that the entry reaches gets a rank from 1.
static void rank_steps(nf_flow *f, const list *next) {
  const int count = f->code->count + 1;
  int *stack = nf_alloc(2 * (size_t)count * sizeof *stack), *taken = stack + count, rank = count;
  for (int depth = taken[0] = 1; depth;) {
    const int at = stack[depth - 1];
    if (taken[at] > next[at].count) {
      f->steps[at].rank = rank--;
      depth--;
      continue;
    }
    const int to = next[at].items[taken[at]++ - 1];
    if (!taken[to])
      taken[stack[depth++] = to] = 1;
  }
  free(stack);
}

// Adds edges from the last step of a loop to where the loop is left, so that those rank after it.
static void order_exits(const nf_flow *f, const list *before, list *next, int head, int last,
                        int *marks, int mark) {
  list members = {0};
  marks[head] = mark;
  add(&members, head);
  if (last != head) {
    marks[last] = mark;
    add(&members, last);
  }
  for (int i = 1; i < members.count; i++) {
    const list *from = &before[members.items[i]];
    for (const int *p = from->items; p && p < from->items + from->count; p++)
      if (marks[*p] != mark && f->steps[*p].rank > f->steps[head].rank) {
        marks[*p] = mark;
        add(&members, *p);
      }
  }
  int to[NF_MOST_OPERANDS + 1];
  for (int i = 0; i < members.count; i++)
    for (int k = members.items[i] == last ? 0 : nf_successors(f->code, members.items[i], to); k--;)
      if (marks[to[k]] != mark && f->steps[to[k]].rank > f->steps[members.items[i]].rank)
        add(&next[last], to[k]);
  free(members.items);
}

static void order_steps(nf_flow *f, const list *before, list *next) {
  const int end = f->code->count;
  int *marks = nf_alloc((size_t)(end + 1) * sizeof *marks), mark = 0;
  rank_steps(f, next);
  for (int head = 0; head < end; head++)
    for (int i = 0; i < before[head].count; i++)
      if (f->steps[head].rank && f->steps[before[head].items[i]].rank >= f->steps[head].rank)
        order_exits(f, before, next, head, before[head].items[i], marks, ++mark);
  rank_steps(f, next);
  f->steps[end].rank = end + 2;
  for (int head = 0; head < end; head++)
    for (const int *p = before[head].items; p && p < before[head].items + before[head].count; p++)
      f->steps[head].loop_end = (int)nf_max(f->steps[head].loop_end, f->steps[*p].rank);
  free(marks);
}

static bool overwrites(const nf_step *s, u32 which) {
  for (int i = 0; i < s->count && !s->guard; i++)
    if (nf_use(s, i) == 'w' && s->operands[i] == which)
      return true;
  return false;
}

// Walks back from the steps that read a register, as far as those that write it.
static void find_life(nf_flow *f, const list *before, u32 which, list *readers, u32 *marks) {
  for (int i = 0; i < readers->count; i++) {
    const int at = readers->items[i];
    nf_flow_step *s = &f->steps[at];
    if (marks[at] == which + 1)
      continue;
    marks[at] = which + 1;
    if (s->is_meeting) {
      if (!(s->live_count & (s->live_count - 1)))
        s->live = nf_realloc(s->live, (size_t)(2 * s->live_count + 1) * sizeof *s->live);
      s->live[s->live_count++] = which;
      f->most_live = (int)nf_max(f->most_live, s->live_count);
    }
    for (const int *p = before[at].items; p && p < before[at].items + before[at].count; p++)
      if (!overwrites(&f->code->steps[*p], which))
        add(readers, *p);
  }
}

static void describe_registers(nf_flow *f, const nf_ptx_routine *routine, const list *before) {
  list *readers = nf_alloc((routine->registers + 1) * sizeof *readers);
  u32 *marks = nf_alloc((routine->steps + 1) * sizeof *marks);
  for (u32 i = 0; i < routine->registers; i++)
    f->widths[i] = routine->sizes[i] == 1 ? 1 : routine->sizes[i] ? 8 * routine->sizes[i] : 64;
  for (int at = 0; at < f->code->count; at++) {
    const nf_step *s = &f->code->steps[at];
    const bool writes_data = nf_step_is(s, "ld") || nf_step_is(s, "cvt") ||
                             (nf_step_is(s, "mov") && !nf_step_has(s, "pred"));
    if (s->guard)
      add(&readers[s->guard / 2 - 1], at);
    for (int i = 0; i < s->count; i++)
      if (nf_use(s, i) == 'r' || nf_use(s, i) == 'a')
        add(&readers[s->operands[i]], at);
      else if (nf_use(s, i) == 'w' && writes_data && f->widths[s->operands[i]] == 1)
        f->widths[s->operands[i]] = 8;
  }
  for (u32 i = routine->parameters; i < routine->registers; i++) {
    f->is_read[i] = readers[i].count;
    find_life(f, before, i, &readers[i], marks);
    free(readers[i].items);
  }
  free_lists(readers, (int)routine->parameters);
  free(marks);
}

const nf_flow *nf_flow_of(nf_ptx_routine *routine) {
  if (routine->as_flow)
    return routine->as_flow;
  nf_flow *f = routine->as_flow = nf_alloc(sizeof *f);
  const int end = (int)routine->steps;
  *f = (nf_flow){nf_code_of(routine), nf_alloc((size_t)(end + 1) * sizeof *f->steps),
                 nf_alloc(routine->registers), nf_alloc(routine->registers)};
  list *before = nf_alloc((size_t)(end + 1) * sizeof *before),
       *next = nf_alloc((size_t)(end + 1) * sizeof *next);
  int to[NF_MOST_OPERANDS + 1];
  f->steps[0].is_meeting = f->steps[end].is_meeting = true;
  for (int at = 0; at < end; at++) {
    const nf_step *s = &f->code->steps[at];
    f->steps[at].meaning = nf_meaning_of(s->opcode);
    f->steps[at].role = role_of(s, &routine->machine->shapes[s->shape], &f->steps[at].meaning);
    f->steps[at].only_moves =
        s->effect == NF_SELECTED || nf_step_is(s, "mov") || nf_step_is(s, "cvt");
    for (int i = 0; i < NF_COUNT(f->steps->sources); i++)
      f->steps[at].sources[i] = nf_find_use(s, 1 + i, 0);
    if (routine->machine->shapes[s->shape].has_negation)
      f->steps[at].meaning.rule = NULL;
    for (int i = nf_successors(f->code, at, to); i--;) {
      add(&next[at], to[i]);
      add(&before[to[i]], at);
      f->steps[to[i]].is_meeting |= s->guard || to[i] != at + 1;
    }
  }
  order_steps(f, before, next);
  describe_registers(f, routine, before);
  free_lists(before, end + 1);
  free_lists(next, end + 1);
  return f;
}
