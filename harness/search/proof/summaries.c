#include "harness/search/proof/summaries.h"

#include "harness/search/proof/parts.h"
#include "harness/search/proof/rereads.h"

// The ways to go about a proof, as flags. Any one that works will do.
enum {
  TWO_PASSES = 1,
  PREFERS_LAST = 2,
  FLUSHES = 4,
  COUNTS_FROM_BASE = 8, // the kernel's own indices have the contract's base
  COUNTS_IN_X = 16,     // or they count from the start of x
  DROPS_REREADS = 32,
  WAYS = 64
};
enum { HAS_FIRST = 1, IS_PADDED = 8, KINDS = 16, SIZES = 3 }; // of lemmas, with two of those flags

// The upper half of a lemma's note.
static const uint64_t was_in_proof = 1ULL << 32, one_suspicion = 1ULL << 33;
enum { MOST_SUSPICIONS = 3, MOST_SET_WORDS = 1 << 25 };

typedef struct {
  size_t start, size; // of its part in `words`, once it is cut
  uint32_t lemma;     // once that is known
} group;

struct nf_summaries {
  nf_lemmas *all_lemmas[KINDS][SIZES], *lemmas;
  nf_supports supports;
  nf_cutter cutter;
  nf_table rereads;
  group *groups;
  size_t group_count, group_room;
  nf_word_list words, stack, roots;
  int last_way; // that worked
  int suspect_count;
  struct suspect {
    nf_places places;
    nf_lemmas *lemmas;
    uint32_t lemma;
  } suspects[256];
};

typedef struct {
  nf_summaries *s;
  nf_problem *p;
  const nf_goal *goals;
  int64_t count;
  int way;
  int64_t shift; // added to each position
  const nf_member_set *set;
  uint64_t element_map, member_map;
} attempt;

static nf_expr is_member_at(void *context, uint64_t position) {
  const attempt *a = context;
  return nf_truth(position < (uint64_t)a->s->supports.end &&
                  nf_is_member(a->set, (int64_t)position - a->shift));
}

static nf_expr element_at(void *context, uint64_t position) {
  const attempt *a = context;
  const nf_supports *s = &a->s->supports;
  return position >= (uint64_t)s->first && position < (uint64_t)s->end
             ? nf_element_expr(a->p, s->origin + (int64_t)position)
             : nf_literal(&a->p->g, 8 * a->p->work->format->size, 0);
}

static nf_claim claim_of(const attempt *a, int64_t output) {
  nf_claim claim = nf_claim_of(a->p, output);
  claim.subnormals = a->way & FLUSHES ? NF_ALL_FLUSHED : NF_ALL_KEPT;
  claim.prefers_last = a->way & PREFERS_LAST;
  return claim;
}

static bool has_choice_of_index(const nf_contract *c) {
  return c->ties == NF_TIES_ANY || c->nan_ties == NF_TIES_ANY || c->nan == NF_NAN_UNSPECIFIED ||
         (c->nan == NF_NAN_SKIP && !c->all_nan.has_index);
}

// The predicate that has to hold, in terms of the winner.
static nf_expr root_of(attempt *a, nf_goal goal) {
  nf_problem *p = a->p;
  nf_exprs *g = &p->g;
  if (goal.is_danger)
    return nf_not(g, nf_kernel_expr(p, p->result->dangers[goal.number].happens));
  const nf_claim claim = claim_of(a, goal.number);
  const nf_winner w = nf_any_winner(&claim, a->s->supports.position_bits);
  nf_returned got = nf_returned_of(p, goal.number, a->shift);
  a->set = &p->sets[goal.number];
  if (got.index && nf_is_choice(g, got.position) && has_choice_of_index(claim.slice.contract)) {
    // What a prefix's index can point to is a member of each longer prefix too.
    const bool is_as_before = p->kind == NF_PREFIXES && a->member_map;
    a->member_map = is_as_before ? a->member_map : nf_new_map(g);
    got.is_member = nf_map_leaves(g, got.position, a->member_map, is_member_at, a);
    got.element = nf_map_leaves(g, got.position, a->element_map, element_at, a);
  } else if (got.index) {
    got.is_member = nf_equal(g, got.position, w.position);
    got.element = w.x;
  }
  return nf_and(g, nf_allows(&claim, &w, NULL, 0, &got), nf_is_written(p, goal.number));
}

static group *group_numbered(nf_summaries *s, uint32_t number) {
  if (number >= s->group_room)
    s->groups =
        nf_realloc(s->groups, (s->group_room = 2 * (size_t)number + 64) * sizeof *s->groups);
  while (s->group_count <= number)
    s->groups[s->group_count++] = (group){0};
  return &s->groups[number];
}

// Finds the lemma of each part that a predicate depends on, the earliest first.
static uint32_t summarize(nf_summaries *s, nf_expr root, double deadline) {
  const uint32_t first = nf_table_add(&s->cutter.groups, &(uint64_t){root}, 1);
  s->stack.count = 0;
  for (nf_word_list_add(&s->stack, first); s->stack.count;) {
    const uint32_t number = (uint32_t)s->stack.items[s->stack.count - 1];
    group own = *group_numbered(s, number);
    const bool is_new = !own.size;
    if (is_new) {
      own.start = s->words.count;
      if (!(own.size = nf_cut_part(&s->cutter, number, &s->words)))
        return NF_NO_SUMMARY;
    }
    uint64_t *part = s->words.items + own.start;
    nf_part_input *inputs = nf_inputs_of(part);
    for (uint32_t i = 0; !own.lemma && i < ((nf_part_head *)part)->input_count; i++) {
      if (is_new)
        nf_word_list_add(&s->stack, inputs[i].summary);
      else
        inputs[i].summary = nf_summary_of(s->lemmas, s->groups[inputs[i].summary].lemma);
    }
    if (!is_new) {
      own.lemma = own.lemma ? own.lemma : nf_lemma_for(s->lemmas, part, own.size, deadline);
      s->stack.count--;
    }
    s->groups[number] = own;
    if (own.lemma && nf_summary_of(s->lemmas, own.lemma) == NF_NO_SUMMARY)
      return NF_NO_SUMMARY;
  }
  return nf_summary_of(s->lemmas, s->groups[first].lemma);
}

// Sets out which elements have which positions, and picks the lemmas.
static void begin(attempt *a) {
  nf_summaries *s = a->s;
  nf_supports *supports = &s->supports;
  nf_problem *p = a->p;
  const nf_member_set *first = &p->sets[a->goals->number];
  int64_t low = INT64_MAX, high = 0, padded = a->goals->number;
  bool has_first = true;
  for (const nf_goal *goal = a->goals; goal < a->goals + a->count && !goal->is_danger; goal++) {
    const nf_member_set *set = &p->sets[goal->number];
    low = nf_min(low, set->first);
    high = nf_max(high, nf_member_at(set, set->count - 1));
    has_first &= set->first == 0;
    padded = set->has_zero_padding ? goal->number : padded;
  }
  a->shift = (a->way & COUNTS_FROM_BASE ? p->work->contract->index_base : 0) +
             (a->way & COUNTS_IN_X ? first->origin : 0);
  supports->p = p;
  supports->origin = first->origin - a->shift;
  supports->first = low + a->shift;
  supports->end = high + a->shift + 1;
  const int size = (supports->end >= 1 << 13) + (supports->end >= 1 << 16);
  supports->position_bits = (int[]){13, 16, 24}[size];
  nf_table_clear(&supports->sets);
  nf_table_clear(&supports->unions);
  nf_table_clear(&s->cutter.groups);
  supports->all = a->way & TWO_PASSES ? nf_support_of_members(supports, first, a->shift) : 0;
  s->group_count = s->words.count = s->roots.count = 0;
  has_first &= !a->shift;
  nf_lemmas **lemmas =
      &s->all_lemmas[(a->way & (PREFERS_LAST | FLUSHES)) | (has_first ? HAS_FIRST : 0) |
                     (p->sets[padded].has_zero_padding ? IS_PADDED : 0)][size];
  const nf_claim claim = claim_of(a, padded);
  s->lemmas = *lemmas =
      *lemmas ? *lemmas : nf_lemmas_new(&claim, supports->position_bits, has_first);
  a->element_map = nf_new_map(&p->g);
}

static void add_suspect(nf_summaries *s, struct suspect suspect) {
  for (int i = 0; i < s->suspect_count; i++)
    if (suspect.lemma && s->suspects[i].lemma == suspect.lemma)
      return;
  if (s->suspect_count < NF_COUNT(s->suspects))
    s->suspects[s->suspect_count++] = suspect;
}

// A member that the output does not depend on; and the places of one part for each lemma.
static void note_suspects(attempt *a, nf_goal goal, nf_expr root) {
  nf_summaries *s = a->s;
  const nf_supports *supports = &s->supports;
  const nf_member_set *set = &a->p->sets[goal.is_danger ? a->goals->number : goal.number];
  s->suspect_count = 0;
  for (int64_t i = 0; i < set->count && !goal.is_danger && !s->suspect_count; i++)
    if (!nf_support_has(supports, supports->infos[root].support, nf_member_at(set, i) + a->shift))
      add_suspect(s, (struct suspect){{1, {set->origin + nf_member_at(set, i)}}});
  for (const group *g = s->groups + s->group_count; g-- > s->groups;) {
    if (!g->lemma)
      continue;
    const uint64_t *part = s->words.items + g->start;
    const int count = (int)((const nf_part_head *)part)->place_count;
    struct suspect suspect = {{(int)nf_min(count, NF_MOST_FREE)}, .lemmas = s->lemmas, g->lemma};
    for (int i = 0; i < suspect.places.count; i++)
      suspect.places.elements[i] =
          supports->origin + (int64_t)part[g->size + (size_t)(i * count / suspect.places.count)];
    add_suspect(s, suspect);
  }
}

// Lemmas take each element behind a value to be a member, so an output may depend on no other.
static bool is_proved(attempt *a, nf_goal goal, nf_expr root) {
  nf_supports *supports = &a->s->supports;
  if (nf_is_constant(&a->p->g, root) || supports->sets.words.count > MOST_SET_WORDS)
    return root == NF_TRUE;
  const uint32_t summary = summarize(a->s, root, a->p->deadline);
  const nf_member_set all = {.first = supports->first - a->shift,
                             supports->end - supports->first,
                             supports->end - supports->first,
                             1};
  const bool has_members =
      supports->infos[root].support ==
      nf_support_of_members(supports, goal.is_danger ? &all : &a->p->sets[goal.number], a->shift);
  return (has_members || goal.is_danger) && nf_always_holds(a->s->lemmas, summary, has_members);
}

static int64_t try_way(attempt *a, bool notes_suspects) {
  nf_summaries *s = a->s;
  if (a->way & DROPS_REREADS && !a->p->has_no_rereads)
    nf_drop_rereads(a->p, &s->rereads);
  begin(a);
  for (int64_t i = 0; i < a->count; i++)
    nf_word_list_add(&s->roots, root_of(a, a->goals[i]));
  nf_walk_begin(&a->p->walk);
  for (int64_t i = 0; i < a->count; i++)
    nf_walk_add(&a->p->walk, &a->p->g, (nf_expr)s->roots.items[i]);
  nf_supports_find(&s->supports);
  for (int64_t i = 0; i < a->count; i++) {
    if (is_proved(a, a->goals[i], (nf_expr)s->roots.items[i]))
      continue;
    if (notes_suspects)
      note_suspects(a, a->goals[i], (nf_expr)s->roots.items[i]);
    return i;
  }
  for (size_t i = 0; i < s->group_count; i++)
    if (s->groups[i].lemma)
      s->lemmas->parts.entries[s->groups[i].lemma].note |= was_in_proof;
  return a->count;
}

static int useful_ways(const nf_problem *p, const nf_goal *goals, int64_t count) {
  const nf_contract *c = p->work->contract;
  const nf_member_set *set = &p->sets[goals->number];
  const bool is_alone = (count == 1 || goals[1].is_danger) && set->width == set->count;
  return DROPS_REREADS | (is_alone ? TWO_PASSES : 0) |
         (c->ties == NF_TIES_ANY || c->nan_ties == NF_TIES_ANY ? PREFERS_LAST : 0) |
         (nf_may_flush(&(nf_slice){c, p->work->format}) && !p->work->format->is_integer ? FLUSHES
                                                                                        : 0) |
         (c->index_base ? COUNTS_FROM_BASE : 0) | (set->origin ? COUNTS_IN_X : 0);
}

int64_t nf_prove_by_summaries(nf_summaries *s, nf_problem *p, const nf_goal *goals, int64_t count) {
  const int useful = useful_ways(p, goals, count), first = s->last_way & useful;
  int64_t proved = 0;
  s->cutter.supports = &s->supports;
  for (int k = 0; k < WAYS * nf_bit_width(WAYS) && proved < count;
       k++) { // the fewest changes first
    const int i = k % WAYS;
    if (i & ~useful || nf_bit_count((nf_mask)i) != k / WAYS)
      continue;
    attempt a = {s, p, goals, count, first ^ i};
    proved = nf_max(proved, try_way(&a, !i));
    s->last_way = proved == count ? (s->last_way & ~useful) | a.way : s->last_way;
  }
  return proved;
}

int nf_suspects(nf_summaries *s, nf_places *places, int most) {
  int count = 0;
  for (int was_proved = 0; was_proved < 2; was_proved++) {
    for (const struct suspect *x = s->suspects; x < s->suspects + s->suspect_count && count < most;
         x++) {
      uint64_t *note = x->lemma ? &x->lemmas->parts.entries[x->lemma].note : &(uint64_t){0};
      if (((*note & was_in_proof) != 0) != was_proved || *note / one_suspicion >= MOST_SUSPICIONS)
        continue;
      *note += one_suspicion;
      places[count++] = x->places;
    }
  }
  return count;
}

nf_summaries *nf_summaries_new(void) { return nf_alloc(sizeof(nf_summaries)); }

void nf_summaries_free(nf_summaries *s) {
  for (int i = 0; i < KINDS * SIZES; i++)
    nf_lemmas_free(s->all_lemmas[i / SIZES][i % SIZES]);
  nf_supports_free(&s->supports);
  nf_table_free(&s->cutter.groups);
  nf_table_free(&s->rereads);
  free(s->cutter.marks);
  free(s->groups);
  free(s->words.items);
  free(s->stack.items);
  free(s->roots.items);
  free(s);
}
