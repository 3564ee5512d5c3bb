#include "harness/search/proof/parts.h"

// A long chain of merges with constants is cut after so many generations.
enum { GENERATIONS = 3, MOST_OPENED = 32, MOST_OPENED_TESTS = 8, MOST_DERIVING = 48 };

typedef struct {
  uint32_t support;
  int count;
  nf_expr values[NF_MOST_PART_VALUES];
} input;

typedef struct {
  nf_cutter *cutter;
  const nf_supports *s;
  const nf_expr_node *all_nodes;
  uint32_t support;
  int era; // the generation of the results, in steps of GENERATIONS
  bool is_too_large;
  int visited, input_count, place_count, opened_count, node_count;
  input inputs[NF_MOST_PART_INPUTS];
  int64_t places[NF_MOST_PART_PLACES];
  uint64_t fixed[NF_MOST_PART_PLACES];
  nf_expr opened[MOST_OPENED];
  nf_expr_node nodes[NF_MOST_PART_NODES];
} part;

static bool has_all(const part *p, uint32_t support) {
  return support == p->s->all && p->support != p->s->all;
}

// Whether an earlier part gives it.
static bool is_input(const part *p, nf_expr x) {
  const nf_node_info *info = &p->s->infos[x];
  if (!info->support || p->all_nodes[x].op == NF_X_ELEMENT || p->all_nodes[x].op == NF_X_NOT)
    return false;
  for (int i = 0; i < p->opened_count; i++)
    if (p->opened[i] == x)
      return false;
  if (info->support == p->support)
    return info->generation / GENERATIONS < p->era;
  return info->generation >= GENERATIONS ||
         nf_first_of(p->s, info->support) != nf_last_of(p->s, info->support);
}

static int place_of(const part *p, int64_t position) {
  int at = 0;
  while (at < p->place_count && p->places[at] < position)
    at++;
  return at;
}

static bool is_place(const part *p, int64_t position) {
  const int at = place_of(p, position);
  return at < p->place_count && p->places[at] == position;
}

static void add_place(part *p, int64_t position) {
  if (is_place(p, position) || (p->is_too_large |= p->place_count == NF_MOST_PART_PLACES))
    return;
  const int at = place_of(p, position);
  memmove(&p->places[at + 1], &p->places[at], (size_t)(p->place_count++ - at) * sizeof *p->places);
  p->places[at] = position;
}

static void add_input(part *p, nf_expr x) {
  const uint32_t support = p->s->infos[x].support;
  input *in = p->inputs;
  while (in < p->inputs + p->input_count && in->support != support)
    in++;
  if (in == p->inputs + p->input_count) {
    if ((p->is_too_large |= p->input_count == NF_MOST_PART_INPUTS))
      return;
    in->support = support;
    in->count = 0;
    p->input_count++;
  }
  if ((p->is_too_large |= in->count == NF_MOST_PART_VALUES))
    return;
  int at = in->count++;
  for (; at && in->values[at - 1] > x; at--)
    in->values[at] = in->values[at - 1];
  in->values[at] = x;
  if (!has_all(p, support)) {
    add_place(p, nf_first_of(p->s, support));
    add_place(p, nf_last_of(p->s, support));
  }
}

// Finds the inputs and the places.
static void visit(part *p, nf_expr x) {
  const nf_expr_node *n = &p->all_nodes[x];
  struct nf_cut_mark *mark = &p->cutter->marks[x];
  if (mark->cut == p->cutter->cuts || (p->is_too_large |= ++p->visited > NF_MOST_PART_NODES / 2))
    return;
  *mark = (struct nf_cut_mark){p->cutter->cuts};
  if (is_input(p, x)) {
    add_input(p, x);
    return;
  }
  if (n->op == NF_X_ELEMENT && p->s->infos[x].support)
    add_place(p, nf_position_of_element(p->s, n));
  for (int i = 0; i < 3 && n->in[i]; i++) {
    if (p->all_nodes[n->in[i]].op != NF_X_CONSTANT) {
      visit(p, n->in[i]);
      continue;
    }
    const nf_constant_role role = nf_role_of(p->s, n, &p->all_nodes[n->in[i]]);
    if (role.kind == NF_IS_POSITION)
      add_place(p, role.position);
  }
}

// A few comparisons say too little alone, where what they compare is used here as well.
static bool should_open(const part *p, const input *in) {
  for (int i = 0; i < in->count; i++)
    if (p->all_nodes[in->values[i]].width > 1 ||
        p->s->infos[in->values[i]].tests > MOST_OPENED_TESTS)
      return false;
  if (in->support == p->support || has_all(p, in->support) ||
      p->opened_count + in->count > MOST_OPENED)
    return false;
  for (const input *other = p->inputs; other < p->inputs + p->input_count; other++)
    if (other != in && !has_all(p, other->support) &&
        nf_supports_meet(p->s, in->support, other->support))
      return true;
  return p->s->sets.entries[in->support].count <= 2 && p->s->infos[in->values[0]].tests <= 2;
}

static void find_inputs(part *p, const nf_expr *results, int count) {
  for (int before = -1; before < p->opened_count && !p->is_too_large;) {
    before = p->opened_count;
    p->cutter->cuts++;
    p->visited = p->input_count = p->place_count = 0;
    for (int i = 0; i < count; i++)
      visit(p, results[i]);
    for (const input *in = p->inputs; in < p->inputs + p->input_count && !p->is_too_large; in++)
      for (int i = should_open(p, in) ? in->count : 0; i--;)
        p->opened[p->opened_count++] = in->values[i];
  }
}

static uint32_t add_node(part *p, nf_expr_node n) {
  if ((p->is_too_large |= p->node_count == NF_MOST_PART_NODES))
    return 1;
  n.choice = NF_NO_CHOICE;
  p->nodes[p->node_count] = n;
  return (uint32_t)++p->node_count;
}

static uint32_t add_variable(part *p, int width) {
  return add_node(p, (nf_expr_node){NF_X_VARIABLE, (uint8_t)width, .value = NF_NAMED_VARIABLES});
}

static uint32_t add_constant(part *p, const nf_expr_node *user, const nf_expr_node *n) {
  const nf_constant_role role = nf_role_of(p->s, user, n);
  if (role.kind == NF_IS_BEYOND)
    return add_node(p, (nf_expr_node){NF_X_BEYOND, n->width});
  if (role.position < 0 || !is_place(p, role.position))
    return add_node(p, (nf_expr_node){NF_X_CONSTANT, n->width, true, .value = n->value});
  const int place = place_of(p, role.position);
  p->fixed[place] = role.kind != NF_IS_NUMBER ? p->fixed[place] : (uint64_t)role.position + 1;
  return add_node(p, (nf_expr_node){NF_X_POSITION, n->width, .in = {(nf_expr)place}, role.minuend});
}

static uint32_t *number_of(part *p, nf_expr x) {
  struct nf_cut_mark *mark = &p->cutter->marks[x];
  if (mark->cut != p->cutter->cuts)
    *mark = (struct nf_cut_mark){p->cutter->cuts};
  return &mark->number;
}

// Copies a node into the part, after what it depends on.
static uint32_t copy(part *p, nf_expr x) {
  uint32_t *number = number_of(p, x);
  const nf_expr_node *own = &p->all_nodes[x];
  nf_expr_node n = *own;
  if (*number)
    return *number;
  for (int i = 0; i < 3 && n.in[i]; i++)
    n.in[i] = p->all_nodes[n.in[i]].op == NF_X_CONSTANT
                  ? add_constant(p, own, &p->all_nodes[n.in[i]])
                  : copy(p, n.in[i]);
  if (n.op == NF_X_ELEMENT && p->s->infos[x].support)
    n.value = (uint64_t)place_of(p, nf_position_of_element(p->s, own));
  else if (n.op == NF_X_ELEMENT || (n.op == NF_X_VARIABLE && n.value >= NF_NAMED_VARIABLES))
    return *number = add_variable(p, n.width);
  return *number = add_node(p, n);
}

// Whether a value follows from the values of its input that are in the part already.
static bool is_derived(part *p, nf_expr x, uint32_t support, int *budget) {
  const nf_expr_node *n = &p->all_nodes[x];
  if (*number_of(p, x))
    return true;
  if (p->s->infos[x].support != support || !n->in[0] || --*budget < 0)
    return false;
  for (int i = 0; i < 3 && n->in[i]; i++) {
    const nf_expr_node *in = &p->all_nodes[n->in[i]];
    if (in->op == NF_X_CONSTANT ? nf_role_of(p->s, n, in).kind == NF_IS_POSITION
                                : !is_derived(p, n->in[i], support, budget))
      return false;
  }
  return true;
}

static void copy_input(part *p, const input *in) {
  for (int i = 0; i < in->count; i++) {
    const nf_expr x = in->values[i];
    if (i && is_derived(p, x, in->support, &(int){MOST_DERIVING}))
      copy(p, x);
    else
      *number_of(p, x) = add_variable(p, p->all_nodes[x].width);
  }
}

static void put(nf_word_list *words, const void *from, size_t bytes) {
  memcpy(nf_word_list_grow(words, bytes / 8), from, bytes);
}

static void add_region(const part *p, int64_t position, nf_word_list *words, size_t start) {
  uint64_t region = 0;
  for (int i = 0; i < p->input_count && !is_place(p, position); i++)
    if (!has_all(p, p->inputs[i].support))
      region |= (uint64_t)nf_support_has(p->s, p->inputs[i].support, position) << i;
  size_t at = start;
  while (at < words->count && words->items[at] < region)
    at++;
  if (at < words->count && words->items[at] == region)
    return;
  nf_word_list_add(words, 0);
  memmove(words->items + at + 1, words->items + at, (words->count - 1 - at) * sizeof region);
  words->items[at] = region;
}

// Returns how many there are. A region starts where a run does, or after a run or a place.
static uint32_t write_regions(const part *p, nf_word_list *words) {
  const size_t start = words->count;
  int64_t size = 0;
  for (const input *in = p->inputs; in < p->inputs + p->input_count; in++)
    size += has_all(p, in->support) ? 0 : nf_support_size(p->s, in->support);
  for (int i = 0; i < p->node_count; i++)
    size += p->nodes[i].op == NF_X_ELEMENT;
  if (!p->support || size <= nf_support_size(p->s, p->support))
    return 0;
  nf_word_list_add(words, 0);
  for (int i = 0; i < p->place_count; i++)
    add_region(p, p->places[i] + 1, words, start);
  for (const input *in = p->inputs; in < p->inputs + p->input_count; in++) {
    for (uint32_t i = 0; i < p->s->sets.entries[in->support].count; i++) {
      const uint64_t run = nf_table_words(&p->s->sets, in->support)[i];
      add_region(p, (uint32_t)run, words, start);
      add_region(p, (int64_t)(run >> 32) + 1, words, start);
    }
  }
  return (uint32_t)(words->count - start);
}

static void write_part(part *p, const nf_expr *results, int count, nf_word_list *words) {
  nf_part_head head = {(uint32_t)p->node_count, (uint32_t)p->input_count, 0, (uint32_t)count,
                       (uint32_t)p->place_count};
  for (int i = 0; i < p->input_count; i++)
    head.value_count += (uint32_t)p->inputs[i].count;
  const size_t start = words->count;
  put(words, &head, sizeof head);
  put(words, p->nodes, (size_t)p->node_count * sizeof *p->nodes);
  for (const input *in = p->inputs; in < p->inputs + p->input_count; in++) {
    uint64_t group[NF_MOST_PART_VALUES];
    for (int i = 0; i < in->count; i++)
      group[i] = in->values[i];
    nf_part_input written = {nf_table_add(&p->cutter->groups, group, (size_t)in->count),
                             (uint32_t)in->count};
    for (int i = 0; i < p->place_count && !has_all(p, in->support); i++)
      written.places |= (uint64_t)nf_support_has(p->s, in->support, p->places[i]) << i;
    put(words, &written, sizeof written);
  }
  for (const input *in = p->inputs; in < p->inputs + p->input_count; in++)
    for (int i = 0; i < in->count; i++)
      nf_word_list_add(words, *number_of(p, in->values[i]));
  for (int i = 0; i < count; i++)
    nf_word_list_add(words, *number_of(p, results[i]) |
                                (uint64_t)(p->s->infos[results[i]].uses & ~NF_USED_BY_KERNEL)
                                    << 32);
  put(words, p->fixed, (size_t)p->place_count * sizeof *p->fixed);
  head.region_count = write_regions(p, words);
  memcpy(words->items + start, &head, sizeof head);
}

size_t nf_cut_part(nf_cutter *c, uint32_t group, nf_word_list *words) {
  const nf_exprs *g = &c->supports->p->g;
  if (c->mark_count < g->count) {
    free(c->marks);
    c->marks = nf_alloc((c->mark_count = g->capacity) * sizeof *c->marks);
  }
  part p;
  memset(&p, 0, offsetof(part, inputs));
  p.cutter = c;
  p.s = c->supports;
  p.all_nodes = g->nodes;
  nf_expr results[NF_MOST_PART_VALUES];
  const int count = (int)c->groups.entries[group].count;
  for (int i = 0; i < count; i++) {
    results[i] = (nf_expr)nf_table_words(&c->groups, group)[i];
    p.support = p.s->infos[results[i]].support;
    p.era = (int)nf_max(p.era, p.s->infos[results[i]].generation / GENERATIONS);
  }
  find_inputs(&p, results, count);
  memset(p.fixed, 0, (size_t)p.place_count * sizeof *p.fixed);
  for (int i = 0; i < p.input_count && !p.is_too_large; i++)
    copy_input(&p, &p.inputs[i]);
  for (int i = 0; i < count && !p.is_too_large; i++)
    copy(&p, results[i]);
  if (p.is_too_large)
    return 0;
  const size_t start = words->count;
  write_part(&p, results, count, words);
  const size_t size = words->count - start;
  put(words, p.places, (size_t)p.place_count * sizeof *p.places);
  return size;
}
