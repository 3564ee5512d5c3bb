#include "harness/search/proof/supports.h"

#include "harness/search/proof/lemmas.h"

static uint64_t run_of(int64_t first, int64_t last) {
  return (uint64_t)last << 32 | (uint64_t)first;
}

static void add_run(nf_word_list *runs, uint64_t run) {
  uint64_t *last = runs->count ? &runs->items[runs->count - 1] : NULL;
  if (!last || (uint32_t)run > (*last >> 32) + 1)
    nf_word_list_add(runs, run);
  else if (run >> 32 > *last >> 32)
    *last = run_of((uint32_t)*last, (int64_t)(run >> 32));
}

static uint32_t single(nf_supports *s, int64_t position) {
  return nf_table_add(&s->sets, (uint64_t[]){run_of(position, position)}, 1);
}

static uint32_t unite(nf_supports *s, uint32_t a, uint32_t b) {
  if (!a || !b || a == b)
    return a ? a : b;
  const uint32_t pair =
      nf_table_add(&s->unions, (uint64_t[]){a < b ? run_of(a, b) : run_of(b, a)}, 1);
  if (s->unions.entries[pair].note)
    return (uint32_t)s->unions.entries[pair].note;
  const uint64_t *x = nf_table_words(&s->sets, a), *x_end = x + s->sets.entries[a].count,
                 *y = nf_table_words(&s->sets, b), *y_end = y + s->sets.entries[b].count;
  for (s->scratch.count = 0; x < x_end || y < y_end;)
    add_run(&s->scratch, y == y_end || (x < x_end && (uint32_t)*x < (uint32_t)*y) ? *x++ : *y++);
  const uint32_t both = nf_table_add(&s->sets, s->scratch.items, s->scratch.count);
  return (uint32_t)(s->unions.entries[pair].note = both);
}

uint32_t nf_support_of_members(nf_supports *s, const nf_member_set *members, int64_t shift) {
  s->scratch.count = 0;
  for (int64_t i = 0; i < members->count; i += members->width)
    add_run(&s->scratch, run_of(nf_member_at(members, i) + shift,
                                nf_member_at(members, i + members->width - 1) + shift));
  return nf_table_add(&s->sets, s->scratch.items, s->scratch.count);
}

static bool meets_run(const nf_supports *s, uint32_t set, uint64_t run) {
  const uint64_t *runs = nf_table_words(&s->sets, set);
  size_t low = 0, high = s->sets.entries[set].count - 1;
  while (low < high) {
    if (runs[(low + high) / 2] >> 32 < (uint32_t)run)
      low = (low + high) / 2 + 1;
    else
      high = (low + high) / 2;
  }
  return runs[low] >> 32 >= (uint32_t)run && (uint32_t)runs[low] <= run >> 32;
}

int64_t nf_support_size(const nf_supports *s, uint32_t set) {
  nf_table_entry *entry = &s->sets.entries[set];
  const uint64_t *runs = nf_table_words(&s->sets, set);
  for (uint32_t i = entry->note ? entry->count : 0; i < entry->count; i++)
    entry->note += (runs[i] >> 32) - (uint32_t)runs[i] + 1;
  return (int64_t)entry->note;
}

bool nf_support_has(const nf_supports *s, uint32_t set, int64_t position) {
  return set && meets_run(s, set, run_of(position, position));
}

bool nf_supports_meet(const nf_supports *s, uint32_t a, uint32_t b) {
  for (uint32_t i = 0; i < s->sets.entries[a].count; i++)
    if (meets_run(s, b, nf_table_words(&s->sets, a)[i]))
      return true;
  return false;
}

int64_t nf_position_of_element(const nf_supports *s, const nf_expr_node *element) {
  const int64_t position = (int64_t)element->value - s->origin;
  return position >= s->first && position < s->end ? position : -1;
}

// This is a guess, and a wrong one costs only a proof: a lemma holds for any positions in that
// order.
nf_constant_role nf_role_of(const nf_supports *s, const nf_expr_node *user, const nf_expr_node *n) {
  static const uint64_t minuends[] = {0, UINT16_MAX, INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX};
  const bool packs = user->op == NF_X_CONCAT || user->op == NF_X_OR || user->op == NF_X_ADD;
  if (n->width < 8 || user->op >= NF_X_IS_NAN || (n->detail && !user->choice))
    return (nf_constant_role){-1};
  for (int i = 0; i < NF_COUNT(minuends) && minuends[i] <= nf_ones(n->width); i++) {
    const uint64_t position = i ? minuends[i] - n->value : n->value;
    if (position < (uint64_t)s->first || position >= (uint64_t)s->end ||
        (i && (n->detail || !(packs || (user->choice && position > 1)))))
      continue;
    return (nf_constant_role){(int64_t)position, minuends[i],
                              n->detail || position < 2 ? NF_IS_NUMBER : NF_IS_POSITION};
  }
  const bool is_beyond = !n->detail && n->width >= s->position_bits &&
                         n->value >= (uint64_t)s->end && n->value < nf_ones(s->position_bits);
  return (nf_constant_role){-1, .kind = is_beyond ? NF_IS_BEYOND : NF_IS_NUMBER};
}

static bool is_test(const nf_expr_node *n) {
  return n->op == NF_X_EQUAL || n->op == NF_X_LESS || n->op == NF_X_IS_NAN ||
         n->op == NF_X_FLOAT_LESS || n->op == NF_X_FLOAT_EQUAL;
}

static nf_node_info info_of(nf_supports *s, nf_expr x) {
  const nf_expr_node *nodes = s->p->g.nodes, *n = &nodes[x];
  nf_node_info info = {0};
  bool has_all = false, has_test_of_all = false;
  if (n->op == NF_X_ELEMENT && nf_position_of_element(s, n) >= 0)
    info.support = single(s, nf_position_of_element(s, n));
  for (int i = 0; i < 3 && n->in[i]; i++) {
    uint32_t support = s->infos[n->in[i]].support;
    if (nodes[n->in[i]].op == NF_X_CONSTANT) {
      const nf_constant_role role = nf_role_of(s, n, &nodes[n->in[i]]);
      support = role.kind == NF_IS_POSITION ? single(s, role.position) : 0;
    }
    has_all |= support == s->all;
    has_test_of_all |= support == s->all && nodes[n->in[i]].width == 1;
    info.support = support == s->all ? info.support : unite(s, info.support, support);
  }
  // The first pass's last merge goes on from a test of all members to values of several.
  if (s->all && has_all &&
      (!info.support || (has_test_of_all && nf_support_size(s, info.support) > 1)))
    info.support = s->all;
  int tests = is_test(n) || n->op == NF_X_EXTRACT;
  for (int i = 0; i < 3 && n->in[i]; i++) {
    const nf_expr_node *in = &nodes[n->in[i]];
    const nf_node_info *own = &s->infos[n->in[i]];
    const bool compares_choice = (is_test(n) || n->op == NF_X_EXTREME) && x < s->p->kernel_nodes &&
                                 (in->op == NF_X_SELECT || in->op == NF_X_EXTREME);
    if (own->support == info.support)
      info.generation =
          (uint16_t)nf_max(info.generation, nf_min(own->generation + compares_choice, UINT16_MAX));
    tests += in->width == 1 ? own->tests : 0;
  }
  info.tests = (uint8_t)nf_min(tests, UINT8_MAX);
  return info;
}

static void pass_on_uses(nf_supports *s, nf_expr x) {
  const nf_expr_node *nodes = s->p->g.nodes, *n = &nodes[x];
  const int own = s->infos[x].uses;
  int uses = n->op == NF_X_SELECT || n->op == NF_X_EXTREME ? own : own & NF_USED_BY_KERNEL;
  if (n->op >= NF_X_IS_NAN)
    uses = (uses & ~NF_USED_AS_FLOAT) | (n->detail + 1);
  if (n->op == NF_X_LESS)
    uses |= n->detail ? NF_USED_AS_SIGNED : NF_USED_AS_UNSIGNED;
  if ((n->op == NF_X_LESS || n->op == NF_X_FLOAT_LESS || n->op == NF_X_EXTREME) &&
      x < s->p->kernel_nodes)
    uses |= NF_USED_BY_KERNEL;
  if ((n->op == NF_X_EXTRACT || n->op == NF_X_CONVERT) && own & NF_USED_BY_KERNEL &&
      n->width == 8 * s->p->work->format->size && n->width < nodes[n->in[0]].width)
    uses |= NF_USED_NARROWED;
  for (int i = 0; i < 3 && n->in[i]; i++) {
    uint8_t *to = &s->infos[n->in[i]].uses;
    if (nodes[n->in[i]].width > 1)
      *to |= (uint8_t)(*to & NF_USED_AS_FLOAT ? uses & ~NF_USED_AS_FLOAT : uses);
  }
}

void nf_supports_find(nf_supports *s) {
  const nf_word_list *order = &s->p->walk.order;
  if (s->info_count < s->p->g.count)
    s->infos = nf_realloc(s->infos, (s->info_count = s->p->g.capacity) * sizeof *s->infos);
  for (size_t i = 0; i < order->count; i++)
    s->infos[order->items[i]] = info_of(s, (nf_expr)order->items[i]);
  for (size_t i = order->count; i-- > 0;)
    pass_on_uses(s, (nf_expr)order->items[i]);
}

void nf_supports_free(nf_supports *s) {
  nf_table_free(&s->sets);
  nf_table_free(&s->unions);
  free(s->infos);
  free(s->scratch.items);
}
