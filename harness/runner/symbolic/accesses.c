// Loads, stores and atomics. The runner itself makes each access, so it is checked for races too.
#include "harness/runner/symbolic/state.h"

#include "harness/runner/runtime/device.h"
#include "harness/runner/runtime/races.h"
#include "reference/sizes.h"

static const char bad_access[] = "an access may be misaligned, or outside its tensor or variable";

// An atomic max of floats is often a signed max for one sign and an unsigned min for the other.
// These commute as long as each gets only its own sign; likewise for min.
enum { SIGNED_MAX, UNSIGNED_MIN, SIGNED_MIN, UNSIGNED_MAX, EXTREMES };
static struct {
  const nf_line *place;
  bool is_used;
  nf_expr has_other_sign;
} extremes[EXTREMES];

void nf_accesses_begin(void) {
  for (int i = 0; i < EXTREMES; i++)
    extremes[i] = (__typeof__(*extremes)){NULL, false, NF_FALSE};
}

void nf_accesses_end(void) {
  for (int i = 0; i < EXTREMES; i++)
    if (extremes[i ^ 1].is_used)
      nf_note_danger(extremes[i].has_other_sign,
                     "the result may depend on the order of signed and unsigned atomics",
                     extremes[i].place);
}

static int note_extreme(nf_activation *a, bool is_max) {
  nf_exprs *g = &nf_symbolic.graph;
  const bool is_signed = a->meaning->from.kind == 's';
  const int which =
      is_max ? (is_signed ? SIGNED_MAX : UNSIGNED_MAX) : (is_signed ? SIGNED_MIN : UNSIGNED_MIN);
  const nf_expr x = a->data[0], sign = nf_sign_of(g, x);
  const u64 lowest = is_signed ? 1ULL << (nf_width(g, x) - 1) : 0;
  const nf_expr is_idle = is_max ? nf_equals(g, x, lowest) : NF_FALSE,
                is_wrong = nf_and(g, is_signed ? sign : nf_not(g, sign), nf_not(g, is_idle));
  extremes[which].place = a->step->place;
  extremes[which].is_used = true;
  extremes[which].has_other_sign =
      nf_or(g, extremes[which].has_other_sign, nf_and(g, a->stores_if, is_wrong));
  return which / 2;
}

// Writes of one kind give the same in any order: stores of one value, or atomics of one commuting
// op whose results are not used. 0 for any other.
static u32 kind_of_write(nf_activation *a, nf_step_role role) {
  static const char *const ops[] = {"max", "min", "and", "or", "xor", "add"};
  const nf_meaning *m = a->meaning;
  if (role == NF_STEP_STORES)
    return a->step->lanes == 1 ? a->data[0] : 0;
  const int result = nf_find_use(a->step, 0, 0);
  for (int i = 0; i < NF_COUNT(ops) && m->rule; i++)
    if (strcmp(m->name, ops[i]) == 0 &&
        (result < 0 || !a->flow->is_read[a->step->operands[result]]))
      return 1U << 31 | (u32)m->from.bits << 8 | (u32)(i < 2 ? note_extreme(a, i == 0) : i);
  return 0;
}

static bool is_within(const u8 *at, const nf_elements *e) {
  return (uintptr_t)at - (uintptr_t)e->start < (uintptr_t)e->bytes;
}

// The host may read what is constant, so its own memory has that too.
static void store(nf_activation *a, u8 *at, nf_expr x) {
  nf_exprs *g = &nf_symbolic.graph;
  const nf_symbolic_call *call = &nf_symbolic.call;
  const int bytes = nf_width(g, x) / 8;
  if (is_within(at, &call->x) || is_within(at, &call->partners) || is_within(at, &call->offsets))
    nf_note_danger(a->stores_if, "an input may be written", a->step->place);
  if (a->stores_if != NF_TRUE)
    x = nf_select(g, a->stores_if, x, nf_memory_load(at, bytes));
  nf_memory_store(at, x);
  if (nf_is_constant(g, x))
    memcpy(at, &g->nodes[x].value, (size_t)bytes);
}

static nf_expr load(const nf_activation *a, const u8 *at, int bytes) {
  const bool is_given =
      (uintptr_t)at - (uintptr_t)a->parameter_bank < NF_PARAMETER_BANK ||
      (!nf_memory_is_defined(at, (u64)bytes, false) && nf_step_has(a->step, "const"));
  u64 bits = 0;
  if (!is_given)
    return nf_memory_load(at, bytes);
  memcpy(&bits, at, (size_t)bytes);
  return nf_constant_expr(&nf_symbolic.graph, 8 * bytes, bits, false);
}

static void update(nf_activation *a, u8 *at, int bytes) {
  nf_expr results[2];
  if (!nf_compute(&nf_symbolic.graph, a->meaning,
                  (nf_expr[4]){a->loaded[0], a->data[0], a->data[1]}, results))
    results[0] = nf_opaque_result(a->step, 8 * bytes);
  store(a, at, results[0]);
}

void nf_on_access(nf_thread *t, u8 *at, u32 bytes) {
  nf_activation *a = t->traced;
  const nf_step_role role = a->flow->steps[a->at].role;
  const int items = role == NF_STEP_UPDATES ? 1 : a->step->lanes, each = (int)bytes / items;
  const uintptr_t in_shared = (uintptr_t)at - (uintptr_t)t->shared;
  if (in_shared < UINT32_MAX && nf_ptx_find(NF_shared + in_shared, bytes) == at &&
      !nf_ptx_shared_map[in_shared + bytes - 1])
    nf_note_danger(nf_path_condition(a), bad_access, a->step->place);
  for (int i = 0; i < items; i++, at += each)
    if (role == NF_STEP_STORES)
      store(a, at, a->data[i]);
    else if (a->has_loaded)
      update(a, at, each);
    else
      a->loaded[i] = load(a, at, each);
  a->has_loaded = role == NF_STEP_UPDATES;
}

typedef struct {
  nf_activation *a;
  nf_step_role role;
  int use; // of the address's register, or -1 if it has none that can be checked
  nf_expr address, condition;
  int item; // of a load
} access;

static bool is_legal(const access *c, u64 base) {
  const nf_step *s = c->a->step;
  if (c->use < 0)
    return true;
  u64 address =
      base + (c->use + 1 < s->count && nf_use(s, c->use + 1) == 'o' ? s->operands[c->use + 1] : 0);
  if (strstr(s->opcode, ".shared") || nf_step_has(s, "local"))
    address = (nf_step_has(s, "local") ? NF_local : NF_shared) + (u32)address;
  if (!nf_ptx_is_on_device(address) && nf_ptx_find(address, 1))
    nf_refuse_call("a kernel uses memory that the host can use too", s->place);
  const nf_operand_type *type = &c->a->meaning->from;
  const int items = c->role == NF_STEP_UPDATES ? type->lanes : s->lanes;
  return nf_ptx_is_legal(c->a->thread, address, (u32)(type->bits / 8 * items),
                         c->role != NF_STEP_LOADS);
}

static nf_expr is_illegal(void *context, u64 base) { return nf_truth(!is_legal(context, base)); }

// Makes the access at one of the addresses that it may have, and gives an item of what it loaded.
static nf_expr access_at(void *context, u64 base) {
  nf_exprs *g = &nf_symbolic.graph;
  const access *c = context;
  nf_activation *a = c->a;
  a->has_loaded = false;
  for (int i = 0; i < NF_COUNT(a->loaded); i++)
    a->loaded[i] = 0;
  if (is_legal(c, base)) {
    if (c->role != NF_STEP_LOADS) {
      a->stores_if =
          c->address ? nf_and(g, c->condition, nf_equals(g, c->address, base)) : c->condition;
      nf_races_next_write(kind_of_write(a, c->role));
    }
    if (c->use >= 0)
      a->v[c->use] = base;
    nf_perform(a);
  }
  return a->loaded[c->item] ? a->loaded[c->item] : nf_literal(g, a->meaning->from.bits, 0);
}

static bool read_data(nf_activation *a, nf_step_role role) {
  const nf_operand_type *type = &a->meaning->from;
  const int count =
      role == NF_STEP_STORES ? a->step->lanes : 1 + (strcmp(a->meaning->name, "cas") == 0);
  for (int i = 0; i < count; i++) {
    const int use =
        role == NF_STEP_STORES ? nf_find_use(a->step, 1, i) : nf_find_use(a->step, 2 + i, 0);
    if (use < 0)
      return false;
    a->data[i] =
        nf_resize(&nf_symbolic.graph, nf_read_operand(a, use), type->bits * type->lanes, false);
  }
  return true;
}

void nf_access_memory(nf_activation *a, nf_step_role role) {
  nf_exprs *g = &nf_symbolic.graph;
  const nf_step *s = a->step;
  access c = {a, role, -1};
  nf_gather_operands(a);
  for (int i = 0; i < s->count; i++) {
    if (nf_use(s, i) != 'a' || s->operands[i] < a->routine->parameters)
      continue;
    c.address = a->registers[s->operands[i]].expr;
    c.use = strstr(s->opcode, ".param") ? -1 : i;
  }
  if (c.address && (!nf_is_choice(g, c.address) || c.use < 0 || role == NF_STEP_UPDATES))
    nf_refuse_call("an address is computed from the data", s->place);
  if (role != NF_STEP_LOADS && !read_data(a, role))
    nf_refuse_call("the prover has no model of this store", s->place);
  if (nf_is_refused())
    return;
  const u64 base = c.use < 0 ? 0 : (u64)a->v[c.use];
  const nf_expr is_bad =
      c.address ? nf_map_leaves(g, c.address, nf_new_map(g), is_illegal, &c) : is_illegal(&c, base);
  c.condition = role != NF_STEP_LOADS || is_bad != NF_FALSE ? nf_path_condition(a) : NF_TRUE;
  nf_note_danger(nf_and(g, c.condition, is_bad), bad_access, s->place);
  nf_expr items[4] = {0};
  for (; c.item < (role == NF_STEP_LOADS ? s->lanes : 1); c.item++)
    items[c.item] = c.address ? nf_map_leaves(g, c.address, nf_new_map(g), access_at, &c)
                    : a->loaded[c.item] && c.item ? a->loaded[c.item]
                                                  : access_at(&c, base);
  for (int i = 0; i < s->count; i++)
    if (nf_use(s, i) == 'w')
      nf_write_operand(a, i, items[nf_item_of(s, i)], a->meaning->from.kind == 's');
}
