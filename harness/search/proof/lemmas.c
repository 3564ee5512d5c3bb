#include "harness/search/proof/lemmas.h"

#include "harness/search/proof/solver.h"
#include "reference/expected.h"

enum { MOST_FACTS = 64, MOST_MIXES = 400, MOST_CONFLICTS = 100000, MOST_CONSTANTS = 2 };
// The first facts of every summary are about where the winner lies.
enum { HAS_WINNER, WINNER_IS_BEFORE, WINNER_IS_AFTER, PLACE_FACTS };

// A summary's words are the number of its values; for each its term, and above 32 bits its uses;
// and then its mixes, with a bit for each fact.

typedef struct {
  nf_expr items[MOST_FACTS + 16];
  int count;
} facts;

typedef struct {
  nf_lemmas *l;
  nf_expr x, position;
} sample;

static nf_expr replace_by_sample(void *context, nf_expr leaf) {
  const sample *s = context;
  nf_exprs *g = &s->l->g;
  return leaf == s->l->winner.x                          ? s->x
         : leaf == g->nodes[s->l->winner.position].in[1] ? s->position
                                                         : nf_like(g, leaf, 0);
}

static nf_expr term_at(nf_lemmas *l, nf_expr term, nf_bits x, uint64_t position) {
  sample s = {l, nf_like(&l->g, l->winner.x, x), nf_literal(&l->g, l->position_bits, position)};
  nf_substitute(&l->g, &l->walk, &term, 1, replace_by_sample, &s);
  return term;
}

// Terms that agree on a few ordinary numbers are taken for one, or they would grow at each step.
static nf_expr usual_term(nf_lemmas *l, nf_expr term) {
  const nf_format *f = l->claim.slice.format;
  const nf_bits lowest = nf_extreme(f, !l->claim.slice.is_max);
  const nf_bits samples[] = {nf_nearest(f, 3), nf_negated(f, nf_nearest(f, 5)), nf_nearest(f, 96),
                             f->is_integer ? lowest : nf_nan(f)};
  uint64_t key[1 + NF_COUNT(samples)] = {(uint64_t)nf_width(&l->g, term)};
  for (int i = 0; i < NF_COUNT(samples); i++) {
    if (i == 3 && (key[1] != key[2] || key[2] != key[3]))
      break;
    const nf_expr value = term_at(l, term, samples[i], 37 + 1000 * (uint64_t)i);
    key[1 + i] = l->g.nodes[value].value;
  }
  const uint32_t number = nf_table_add(&l->terms, key, NF_COUNT(key));
  uint64_t *usual = &l->terms.entries[number].note;
  return (nf_expr)(*usual = *usual ? *usual : term);
}

// The results that the contract names, and that are no NaN.
static int constants_of(const nf_lemmas *l, nf_bits bits[MOST_CONSTANTS]) {
  const nf_constant all[MOST_CONSTANTS] = {l->contract.initial, l->contract.all_nan.value};
  int count = 0;
  for (int i = 0; i < MOST_CONSTANTS; i++)
    count += nf_constant_bits(&l->claim.slice, all[i], &bits[count]) &&
             !nf_is_nan(l->claim.slice.format, bits[count]);
  return count;
}

static void add_fact(facts *f, nf_expr fact) {
  if (f->count < NF_COUNT(f->items))
    f->items[f->count++] = fact;
}

static void add_winner_facts(nf_lemmas *l, facts *f) {
  const nf_expr x = l->winner.x;
  nf_bits initial = 0;
  add_fact(f, nf_is_nan_as(&l->g, l->claim.dtype, x));
  add_fact(f, l->winner.has_nan);
  add_fact(f, l->winner.has_twin);
  if (nf_constant_bits(&l->claim.slice, l->contract.initial, &initial)) {
    add_fact(f, nf_ranks_below(&l->claim, x, nf_like(&l->g, x, initial)));
    add_fact(f, nf_ranks_below(&l->claim, nf_like(&l->g, x, initial), x));
  }
}

static void add_float_facts(nf_lemmas *l, facts *f, nf_dtype type, nf_expr x, nf_expr term) {
  nf_exprs *g = &l->g;
  add_fact(f, nf_is_nan_as(g, type, x));
  if (l->contract.nan_bits == NF_NAN_BITS_QUIET)
    add_fact(f, nf_is_signalling_as(g, type, x));
  if (l->contract.nan_bits == NF_NAN_BITS_CANONICAL)
    add_fact(f, nf_equals(g, x, nf_formats[type].sign - 1));
  if (l->contract.zeros == NF_ZEROS_ORDERED)
    add_fact(f, nf_and(g, nf_equals(g, x, nf_formats[type].sign), nf_equals(g, term, 0)));
  if (l->claim.subnormals == NF_ALL_FLUSHED)
    x = nf_flushed(g, type, x), term = nf_flushed(g, type, term);
  add_fact(f, nf_compare(g, NF_X_FLOAT_LESS, type, x, term));
  add_fact(f, nf_compare(g, NF_X_FLOAT_LESS, type, term, x));
}

// Whether the elements' own type can hold it.
static nf_expr fits_elements(nf_lemmas *l, nf_expr x, int float_type) {
  nf_exprs *g = &l->g;
  const nf_format *own = l->claim.slice.format;
  if (8 * own->size >= nf_width(g, x) || own->is_integer != !float_type)
    return NF_TRUE;
  const nf_dtype wide = (nf_dtype)(float_type - 1);
  return own->is_integer ? nf_equal(g, x,
                                    nf_resize(g, nf_extract(g, x, 0, 8 * own->size), nf_width(g, x),
                                              !own->is_unsigned))
                         : nf_equal(g, x,
                                    nf_convert(g, l->claim.dtype, wide,
                                               nf_convert(g, wide, l->claim.dtype, x)));
}

// A key may put one zero before the other, where the contract lets them tie.
static void add_zero_fact(nf_lemmas *l, facts *f, nf_expr x, nf_expr term) {
  nf_exprs *g = &l->g;
  const nf_format *own = l->claim.slice.format;
  const nf_bits ahead = l->claim.slice.is_max ? 0 : own->sign;
  const nf_expr key = term_at(l, term, ahead, 0);
  if (!own->is_integer && key != term_at(l, term, ahead ^ own->sign, 0))
    add_fact(f, nf_and(g, nf_equals(g, l->winner.x, ahead ^ own->sign), nf_equal(g, x, key)));
}

static void add_value_facts(nf_lemmas *l, facts *f, nf_expr x, uint64_t description) {
  nf_exprs *g = &l->g;
  const nf_expr term = (nf_expr)description;
  const int uses = (int)(description >> 32), float_type = uses & NF_USED_AS_FLOAT;
  if (nf_width(g, x) == 1) {
    add_fact(f, x);
    return;
  }
  add_fact(f, nf_equal(g, x, term));
  if (float_type)
    add_float_facts(l, f, (nf_dtype)(float_type - 1), x, term);
  if (uses & NF_USED_AS_SIGNED)
    add_fact(f, nf_less(g, true, x, term));
  if (uses & NF_USED_AS_UNSIGNED)
    add_fact(f, nf_less(g, false, x, term));
  if (uses & (NF_USED_AS_SIGNED | NF_USED_AS_UNSIGNED))
    add_zero_fact(l, f, x, term);
  if (uses & NF_USED_NARROWED)
    add_fact(f, fits_elements(l, x, float_type));
  nf_bits constants[MOST_CONSTANTS];
  for (int i = constants_of(l, constants); i-- > 0;)
    add_fact(f, nf_equal(g, x, term_at(l, term, constants[i], 0)));
}

// A part, and its nodes as expressions: `values` of variables, and `terms` of the winner.
typedef struct {
  nf_lemmas *l;
  nf_part_head head;
  const nf_expr_node *nodes;
  const nf_part_input *inputs;
  const uint64_t *input_values, *results, *fixed_places, *regions;
  nf_expr *values, *terms, *places;
  nf_solver *solver;
} lemma;

static void require(lemma *m, nf_expr x) { nf_solver_require(m->solver, &x, 1); }

static nf_expr new_position(nf_lemmas *l) {
  return nf_resize(&l->g, nf_new_variable(&l->g, l->position_bits), 64, false);
}

static void make_places(lemma *m) {
  nf_exprs *g = &m->l->g;
  for (uint32_t i = 0; i < m->head.place_count; i++) {
    m->places[i] =
        m->fixed_places[i] ? nf_literal(g, 64, m->fixed_places[i] - 1) : new_position(m->l);
    if (i)
      require(m, nf_less(g, false, m->places[i - 1], m->places[i]));
  }
}

static nf_expr as_written(nf_exprs *g, const nf_expr_node *n, nf_expr position) {
  const nf_expr x = nf_resize(g, position, n->width, false);
  return n->value ? nf_apply(g, NF_X_SUB, 0, nf_like(g, x, n->value), x) : x;
}

// Returns whether the node is, or is the position of, the winner.
static nf_expr make_node(lemma *m, uint32_t i) {
  nf_lemmas *l = m->l;
  nf_exprs *g = &l->g;
  const nf_expr_node *n = &m->nodes[i - 1];
  nf_expr_node value = *n, term = *n;
  if (n->op == NF_X_ELEMENT || n->op == NF_X_POSITION) {
    const bool is_element = n->op == NF_X_ELEMENT;
    const nf_expr place = m->places[is_element ? n->value : n->in[0]];
    m->values[i] = is_element ? nf_new_variable(g, n->width) : as_written(g, n, place);
    m->terms[i] = is_element ? l->winner.x : as_written(g, n, l->winner.position);
    if (is_element)
      require(m, nf_yields_to(&l->claim, &l->winner, m->values[i], place));
    return nf_equal(g, place, l->winner.position);
  }
  if (n->op == NF_X_BEYOND) {
    const nf_expr beyond = new_position(l);
    require(m, nf_less(g, false, l->winner.position, beyond));
    m->values[i] = nf_resize(g, beyond, n->width, false);
    m->terms[i] = nf_literal(g, n->width, nf_ones(l->position_bits));
  } else if (n->op == NF_X_VARIABLE) {
    m->values[i] = n->value < NF_NAMED_VARIABLES ? nf_make(g, *n) : nf_new_variable(g, n->width);
    m->terms[i] = m->terms[i] ? m->terms[i] : nf_literal(g, n->width, 0);
  } else {
    for (int k = 0; k < 3; k++)
      value.in[k] = m->values[n->in[k]], term.in[k] = m->terms[n->in[k]];
    m->values[i] = nf_make(g, value);
    m->terms[i] = m->terms[i] ? m->terms[i] : nf_make(g, term);
  }
  return NF_FALSE;
}

static facts place_facts(lemma *m, nf_expr has_winner, int first, int last) {
  nf_exprs *g = &m->l->g;
  const nf_expr position = m->l->winner.position;
  facts f = {
      {[HAS_WINNER] = has_winner,
       [WINNER_IS_BEFORE] = first > last ? NF_FALSE : nf_less(g, false, position, m->places[first]),
       [WINNER_IS_AFTER] = first > last ? NF_FALSE : nf_less(g, false, m->places[last], position)},
      PLACE_FACTS};
  add_winner_facts(m->l, &f);
  return f;
}

// Requires that an input's values have one of their summary's mixes. Returns whether the winner is
// behind them.
static nf_expr assume_input(lemma *m, const nf_part_input *input, const uint64_t *nodes) {
  nf_lemmas *l = m->l;
  nf_exprs *g = &l->g;
  const nf_expr has_winner = input->places ? nf_new_variable(g, 1) : NF_TRUE;
  facts f = input->places ? place_facts(m, has_winner, nf_first_bit(input->places),
                                        63 - __builtin_clzll(input->places))
                          : place_facts(m, has_winner, 1, 0);
  const uint64_t *summary = nf_table_words(&l->summaries, input->summary),
                 *end = summary + l->summaries.entries[input->summary].count;
  for (uint32_t i = 0; i < input->value_count; i++)
    add_value_facts(l, &f, m->values[nodes[i]], summary[1 + i]);
  nf_expr mixes[MOST_MIXES];
  int count = 0;
  for (const uint64_t *mix = summary + 1 + summary[0]; mix < end; mix++) {
    mixes[count++] = nf_new_variable(g, 1);
    for (int i = 0; i < f.count; i++)
      nf_solver_require(m->solver,
                        (nf_expr[]){nf_not(g, mixes[count - 1]),
                                    *mix >> i & 1 ? f.items[i] : nf_not(g, f.items[i])},
                        2);
  }
  nf_solver_require(m->solver, mixes, count);
  for (uint32_t i = 0; input->places && i < m->head.place_count; i++)
    require(m, nf_implies(g, nf_equal(g, m->places[i], l->winner.position),
                          input->places >> i & 1 ? has_winner : nf_not(g, has_winner)));
  return input->places ? has_winner : NF_FALSE;
}

// The winner is at a place, or in one of the regions.
static void assume_regions(lemma *m, const nf_expr *has_winner) {
  nf_exprs *g = &m->l->g;
  nf_expr is_somewhere = NF_FALSE;
  for (uint32_t i = 0; i < m->head.place_count; i++)
    is_somewhere = nf_or(g, is_somewhere, nf_equal(g, m->places[i], m->l->winner.position));
  for (const uint64_t *region = m->regions; region < m->regions + m->head.region_count; region++) {
    nf_expr is_there = NF_TRUE;
    for (uint32_t i = 0; i < m->head.input_count; i++)
      is_there = nf_and(g, is_there, *region >> i & 1 ? has_winner[i] : nf_not(g, has_winner[i]));
    is_somewhere = nf_or(g, is_somewhere, is_there);
  }
  require(m, is_somewhere);
}

static int by_value(const void *a, const void *b) {
  return (*(const uint64_t *)a > *(const uint64_t *)b) -
         (*(const uint64_t *)a < *(const uint64_t *)b);
}

// False if there are too many, or the solver gives up.
static bool list_mixes(lemma *m, const facts *f, nf_word_list *summary) {
  const size_t first = summary->count;
  nf_answer answer = NF_UNDECIDED;
  for (int i = 0; i < f->count; i++)
    nf_solver_watch(m->solver, f->items[i]);
  while (f->count <= MOST_FACTS && summary->count - first < MOST_MIXES &&
         (answer = nf_solve(m->solver, MOST_CONFLICTS)) == NF_POSSIBLE) {
    nf_expr others[MOST_FACTS];
    uint64_t mix = 0;
    for (int i = 0; i < f->count; i++) {
      mix |= nf_solved_value(m->solver, f->items[i]) << i;
      others[i] = mix >> i & 1 ? nf_not(&m->l->g, f->items[i]) : f->items[i];
    }
    nf_word_list_add(summary, mix);
    nf_solver_require(m->solver, others, f->count);
  }
  qsort(summary->items + first, summary->count - first, sizeof *summary->items, by_value);
  return answer == NF_IMPOSSIBLE;
}

static uint32_t summarize(lemma *m) {
  nf_lemmas *l = m->l;
  nf_exprs *g = &l->g;
  nf_expr has_winner = NF_FALSE;
  require(m, l->premise);
  make_places(m);
  const uint64_t *nodes = m->input_values;
  for (const nf_part_input *in = m->inputs; in < m->inputs + m->head.input_count; in++)
    for (uint32_t i = 0; i < in->value_count; i++)
      m->terms[*nodes++] = (nf_expr)nf_table_words(&l->summaries, in->summary)[1 + i];
  for (uint32_t i = 1; i <= m->head.node_count; i++)
    has_winner = nf_or(g, has_winner, make_node(m, i));
  nodes = m->input_values;
  nf_expr is_behind[NF_MOST_PART_INPUTS];
  for (uint32_t i = 0; i < m->head.input_count; nodes += m->inputs[i++].value_count) {
    is_behind[i] = assume_input(m, &m->inputs[i], nodes);
    has_winner = nf_or(g, has_winner, is_behind[i]);
  }
  if (m->head.region_count)
    assume_regions(m, is_behind);
  facts f = place_facts(m, has_winner, 0, (int)m->head.place_count - 1);
  nf_word_list summary = {0};
  nf_word_list_add(&summary, m->head.result_count);
  for (const uint64_t *result = m->results; result < m->results + m->head.result_count; result++) {
    const uint32_t node = (uint32_t)*result;
    const uint64_t description = usual_term(l, m->terms[node]) | (*result - node);
    nf_word_list_add(&summary, description);
    add_value_facts(l, &f, m->values[node], description);
  }
  const uint32_t number = list_mixes(m, &f, &summary)
                              ? nf_table_add(&l->summaries, summary.items, summary.count)
                              : NF_NO_SUMMARY;
  if (number != NF_NO_SUMMARY)
    l->summaries.entries[number].note = (uint64_t)f.count;
  free(summary.items);
  return number;
}

uint32_t nf_lemma_for(nf_lemmas *l, const uint64_t *part, size_t count, double deadline) {
  const uint32_t number = nf_table_add(&l->parts, part, count);
  if (nf_summary_of(l, number))
    return number;
  lemma m = {l, *(const nf_part_head *)part, (const nf_expr_node *)(part + sizeof m.head / 8)};
  m.inputs = (const nf_part_input *)(m.nodes + m.head.node_count);
  m.input_values = (const uint64_t *)(m.inputs + m.head.input_count);
  m.results = m.input_values + m.head.value_count;
  m.fixed_places = m.results + m.head.result_count;
  m.regions = m.fixed_places + m.head.place_count;
  m.values = nf_alloc((2 * (size_t)m.head.node_count + 2 + m.head.place_count) * sizeof(nf_expr));
  m.terms = m.values + m.head.node_count + 1;
  m.places = m.terms + m.head.node_count + 1;
  m.solver = nf_solver_new(&l->g, false, deadline);
  l->g.variables = NF_NAMED_VARIABLES; // so that lemmas share their nodes
  const uint32_t summary = summarize(&m);
  l->parts.entries[number].note = summary;
  nf_solver_free(m.solver);
  free(m.values);
  return number;
}

bool nf_always_holds(const nf_lemmas *l, uint32_t summary, bool has_winner) {
  if (summary == NF_NO_SUMMARY)
    return false;
  const nf_table_entry *entry = &l->summaries.entries[summary];
  const uint64_t *words = nf_table_words(&l->summaries, summary), holds = 1ULL << (entry->note - 1);
  bool has_case = false;
  for (const uint64_t *mix = words + 2; mix < words + entry->count; mix++) {
    if (has_winner && !(*mix >> HAS_WINNER & 1))
      continue;
    if (!(*mix & holds))
      return false;
    has_case = true;
  }
  return has_case; // there is always a winner, so a summary with no case has gone wrong
}

nf_lemmas *nf_lemmas_new(const nf_claim *claim, int position_bits, bool has_first) {
  nf_lemmas *l = nf_alloc(sizeof *l);
  nf_exprs *g = &l->g;
  nf_exprs_clear(g);
  l->claim = *claim;
  l->claim.g = g;
  l->contract = *claim->slice.contract;
  l->claim.slice.contract = &l->contract;
  l->claim.slice.length = 3;
  l->position_bits = position_bits;
  l->winner = nf_any_winner(&l->claim, position_bits);
  l->premise = nf_can_win(&l->claim, &l->winner);
  const nf_expr first = nf_leaf(g, NF_X_ELEMENT, nf_width(g, l->winner.x), 0);
  if (has_first)
    l->premise =
        nf_and(g, l->premise, nf_yields_to(&l->claim, &l->winner, first, nf_literal(g, 64, 0)));
  usual_term(l, l->winner.x);
  for (int width = 16; width <= 64; width *= 2)
    usual_term(l, nf_resize(g, l->winner.position, width, false));
  for (nf_dtype wide = NF_F32; wide <= NF_F64 && !claim->slice.format->is_integer; wide++)
    if (nf_formats[wide].size > claim->slice.format->size)
      usual_term(l, nf_convert(g, claim->dtype, wide, l->winner.x));
  return l;
}

void nf_lemmas_free(nf_lemmas *l) {
  if (!l)
    return;
  nf_exprs_free(&l->g);
  nf_table_free(&l->parts);
  nf_table_free(&l->summaries);
  nf_table_free(&l->terms);
  nf_walk_free(&l->walk);
  free(l);
}
