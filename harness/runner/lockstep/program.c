#include "harness/runner/lockstep/program.h"

#include "harness/base/util.h"

enum { NARROW_BYTES = 4 * NF_WARP, MOST_FILE_BYTES = 4 << 20, NO_OPERAND = -1 };

static void copy_narrow(void *to, const void *a, const void *b, const void *c) {
  (void)b, (void)c;
  memmove(to, a, NARROW_BYTES);
}

static void copy_wide(void *to, const void *a, const void *b, const void *c) {
  (void)b, (void)c;
  memmove(to, a, sizeof(nf_lanes));
}

static void join_halves(void *to, const void *a, const void *b, const void *c) {
  (void)c;
  NF_EACH_LANE(lane) {
    ((u32 *)to)[lane] = (u16)((const u32 *)a)[lane] | ((const u32 *)b)[lane] << 16;
  }
}

static void join_words(void *to, const void *a, const void *b, const void *c) {
  (void)c;
  NF_EACH_LANE(lane) {
    ((u64 *)to)[lane] = ((const u32 *)a)[lane] | (u64)((const u32 *)b)[lane] << 32;
  }
}

static u32 take_room(nf_program *p, bool is_wide) {
  p->file_bytes += NARROW_BYTES << is_wide;
  return p->file_bytes - (NARROW_BYTES << is_wide);
}

static u32 place_constant(nf_program *p, u64 value, bool is_wide) {
  for (const nf_constant *c = p->constants; c && c < p->constants + p->constant_count; c++)
    if (c->value == value && c->is_wide == is_wide)
      return c->at;
  p->constants = nf_realloc(p->constants, ++p->constant_count * sizeof *p->constants);
  return (p->constants[p->constant_count - 1] =
              (nf_constant){take_room(p, is_wide), value, is_wide})
      .at;
}

// Among the step's registers and constants.
static int find(const nf_step *s, int operand, int item) {
  for (int i = 0; i < s->count; i++)
    if (!strchr("no", nf_use(s, i)) && nf_operand_of(s, i) == operand && nf_item_of(s, i) == item)
      return i;
  return NO_OPERAND;
}

static u32 size_of(const nf_program *p, const nf_step *s, int i) {
  return i < 0 || nf_use(s, i) == 'k' ? 0 : (u32)p->routine->sizes[s->operands[i]];
}

// False if there is no such register or constant, or it has the other width.
static bool place(nf_program *p, nf_warp_step *w, int as, int i, bool is_wide) {
  const nf_step *s = w->step;
  if (i < 0 || (nf_use(s, i) != 'k' && (size_of(p, s, i) == 8) != is_wide))
    return false;
  w->operands[as] =
      nf_use(s, i) == 'k' ? place_constant(p, s->operands[i], is_wide) : p->offsets[s->operands[i]];
  w->wide |= (u8)(is_wide ? 1U << as : 0);
  return true;
}

static bool place_all(nf_program *p, nf_warp_step *w, int count, unsigned wide) {
  bool ok = w->step->count == count;
  for (int i = 0; ok && i < count; i++)
    ok = place(p, w, i, find(w->step, i, 0), wide >> i & 1);
  return ok;
}

static bool is_one_of(const char *word, const char *const *words) {
  while (*words && strcmp(*words, word) != 0)
    words++;
  return *words != NULL;
}

static bool has_one_of(const nf_step *s, const char *const *parts) {
  while (*parts && !nf_step_has(s, *parts))
    parts++;
  return *parts != NULL;
}

// Threads must take turns where their order can matter with no race, or they may wait in a loop.
static bool needs_turns(const nf_step *s) {
  static const char *const stems[] = {
      "atom",    "aligned", "call",    "brx",     "cp",      "mbarrie", "match", "redux",
      "elect",   "activem", "membar",  "fence",   "nanosle", "mma",     "wmma",  "wgmma",
      "ldmatri", "stmatri", "movmatr", "tensorm", "addc",    "subc",    "madc",  NULL};
  static const char *const parts[] = {"volatile", "relaxed", "acquire", "release",
                                      "cv",       "cg",      NULL};
  const bool is_plain_store = nf_step_is(s, "st") && strstr(s->opcode, ".volatile.shared");
  return is_one_of(s->stem, stems) || (has_one_of(s, parts) && !is_plain_store);
}

// What an opcode alone decides. Many steps share one.
typedef struct {
  const char *opcode;
  const nf_lane_op *op; // perhaps the row of zeros
  bool needs_turns;
} kind;

static const kind *kind_of(const nf_step *s) {
  static kind recent[509];
  kind *k = &recent[(uintptr_t)s->opcode % NF_COUNT(recent)];
  if (k->opcode != s->opcode) {
    *k = (kind){s->opcode, nf_lane_ops, needs_turns(s)};
    while (k->op->opcode && strcmp(k->op->opcode, s->opcode) != 0)
      k->op++;
  }
  return k;
}

static bool prepare_move(nf_program *p, nf_warp_step *w, const char *special) {
  static const char *const own[NF_OWN_COUNT] = {"%tid.x", "%tid.y", "%tid.z", "%laneid"};
  const nf_step *s = w->step;
  const bool is_wide = s->bytes == 8;
  w->function = is_wide ? copy_wide : copy_narrow;
  for (u32 i = 0; special && i < NF_OWN_COUNT; i++) {
    if (strcmp(special, own[i]) == 0) {
      w->operands[1] = i * NARROW_BYTES;
      return !is_wide && place(p, w, 0, find(s, 0, 0), false);
    }
  }
  if (s->bytes < 4 || s->count != 3)
    return nf_step_is(s, "mov") || nf_step_has(s, "global") ? place_all(p, w, 2, 3 * is_wide)
                                                            : false;
  const bool splits = find(s, 0, 1) >= 0;
  w->function = is_wide ? join_words : join_halves;
  w->action = splits ? NF_DO_SPLIT : NF_DO_FUNCTION;
  return place(p, w, 0, find(s, 0, 0), is_wide && !splits) &&
         place(p, w, 1, find(s, 1, 0), is_wide && splits) &&
         place(p, w, 2, find(s, !splits, 1), false);
}

static bool prepare_access(nf_program *p, nf_warp_step *w) {
  const nf_step *s = w->step;
  const bool stores = s->effect == NF_STORED;
  const int address = find(s, !stores, 0);
  if (address < 0 || s->operands[address] < p->routine->parameters || nf_step_has(s, "b128") ||
      strstr(s->opcode, ".param"))
    return false;
  w->action = stores ? NF_DO_STORE : NF_DO_LOAD;
  w->address = p->offsets[s->operands[address]];
  w->has_wide_address = size_of(p, s, address) == 8;
  w->window = strstr(s->opcode, ".shared") ? NF_shared : nf_step_has(s, "local") ? NF_local : 0;
  w->size = (u8)s->bytes;
  w->count = (u8)s->lanes;
  w->is_signed = s->type >= NF_I8 && s->type <= NF_I64;
  for (int i = 0; i < s->count; i++)
    w->offset = nf_use(s, i) == 'o' ? s->operands[i] : w->offset;
  bool ok = true;
  for (int item = 0; ok && item < w->count; item++) {
    const int i = find(s, stores, item);
    ok = place(p, w, item, i, w->size == 8 || size_of(p, s, i) == 8);
  }
  return ok;
}

static bool prepare_function(nf_program *p, nf_warp_step *w) {
  const nf_lane_op *op = kind_of(w->step)->op;
  w->function = op->function;
  // A cvt may sign-extend into a register that is wider than its type.
  return op->opcode && place_all(p, w, op->count, op->wide) &&
         (!nf_step_is(w->step, "cvt") ||
          size_of(p, w->step, find(w->step, 0, 0)) <= 2 * (u32)nf_formats[w->step->made_type].size);
}

// Its last operand is the mask of lanes.
static bool prepare_exchange(nf_program *p, nf_warp_step *w) {
  static const char *const modes[] = {"up", "down", "bfly", "idx", "ballot", "any", "all"};
  const nf_step *s = w->step;
  const bool shuffles = nf_step_is(s, "shfl");
  int mode = 0;
  while (mode < NF_COUNT(modes) && !nf_step_has(s, modes[mode]))
    mode++;
  w->action = shuffles ? NF_DO_SHUFFLE : NF_DO_VOTE;
  w->mode = (u8)(mode % 4);
  w->has_predicate = find(s, 0, 1) >= 0;
  w->address = w->has_predicate ? p->offsets[s->operands[find(s, 0, 1)]] : 0;
  bool ok = mode < NF_COUNT(modes) && place(p, w, 4, find(s, shuffles ? 4 : 2, 0), false);
  for (int i = 0; ok && i < (shuffles ? 4 : 2); i++)
    ok = place(p, w, i, find(s, i, 0), false);
  return ok;
}

static bool depends_on_lane(const nf_step *s, const char *special) {
  return nf_step_is(s, "st") || nf_step_has(s, "local") ||
         (s->effect == NF_LOADED && !strstr(s->opcode, ".param") && strchr(s->uses, 'a')) ||
         (special && (strstr(special, "%tid") || strstr(special, "%lane")));
}

static bool prepare(nf_program *p, nf_warp_step *w) {
  const nf_step *s = w->step;
  const nf_ptx_shape *shape = &p->routine->machine->shapes[s->shape];
  w->has_guard = s->guard;
  w->is_negated = s->guard % 2;
  w->guard = s->guard ? p->offsets[s->guard / 2 - 1] : 0;
  w->has_marks = s->label_edge || s->comparison || (s->edge && s->effect == NF_COMPARED);
  if (kind_of(s)->needs_turns)
    return false;
  if (nf_step_is(s, "bra") || nf_step_is(s, "ret") || nf_step_is(s, "exit")) {
    w->action = nf_step_is(s, "bra") ? NF_DO_BRANCH : NF_DO_EXIT;
    w->target = (u32)s->operands[0];
    return s->count == nf_step_is(s, "bra");
  }
  if (nf_step_is(s, "shfl") || nf_step_is(s, "vote"))
    return !shape->has_negation && prepare_exchange(p, w);
  if (nf_step_is(s, "bar") || nf_step_is(s, "barrier")) {
    w->action = nf_step_has(s, "warp") ? NF_DO_SYNC_WARP : NF_DO_BARRIER;
    w->target = (u32)s->operands[nf_max(find(s, 0, 0), 0)];
    return w->action == NF_DO_SYNC_WARP
               ? place(p, w, 4, find(s, 0, 0), false)
               : nf_step_has(s, "sync") && find(s, 0, 0) >= 0 && nf_use(s, find(s, 0, 0)) == 'k' &&
                     w->target < NF_NAMED_BARRIERS && find(s, 1, 0) < 0;
  }
  const bool is_quick =
      !shape->has_negation &&
      (nf_step_is(s, "mov") || nf_step_is(s, "cvta")      ? prepare_move(p, w, shape->special)
       : s->effect == NF_LOADED || s->effect == NF_STORED ? prepare_access(p, w)
                                                          : prepare_function(p, w));
  if (!is_quick)
    w->action = depends_on_lane(s, shape->special) ? NF_DO_EACH : NF_DO_ONCE;
  w->is_plain = w->action == NF_DO_FUNCTION && !w->has_guard && !w->has_marks;
  return true;
}

nf_program *nf_program_of(nf_ptx_routine *routine) {
  if (routine->in_lockstep)
    return routine->in_lockstep;
  nf_program *p = routine->in_lockstep = nf_alloc(sizeof *p);
  if (!routine->machine)
    return p;
  const nf_code *code = nf_code_of(routine);
  *p = (nf_program){routine, nf_alloc(((size_t)code->count + 1) * sizeof *p->steps),
                    nf_alloc((routine->registers + 1) * sizeof(u32)),
                    .file_bytes = NF_OWN_COUNT * NARROW_BYTES};
  bool ok = true;
  for (u32 i = routine->parameters; i < routine->registers; i++) {
    ok &= routine->sizes[i] <= 8;
    p->offsets[i] = take_room(p, routine->sizes[i] == 8);
  }
  for (int i = 0; ok && i < code->count; i++) {
    p->steps[i].step = &code->steps[i];
    ok = prepare(p, &p->steps[i]);
  }
  p->steps[code->count].action = NF_DO_EXIT;
  if (!ok || p->file_bytes > MOST_FILE_BYTES) {
    free(p->steps);
    p->steps = NULL;
  }
  return p;
}
