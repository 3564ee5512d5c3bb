// Shrinks dims. Failure is often not monotone in length, and depends on where the marks lie (the
// elements that differ from the input's fill), so each size is tried with several placements.
#include "harness/case/extras.h"
#include "harness/search/shrink_passes.h"

#include <inttypes.h>

enum { EVERY_LENGTH = 4096, FEW_MARKS = 32 };

typedef enum {
  AROUND_FAILURE, // a window that ends at the failing element
  KEEP_HEAD,
  KEEP_TAIL,
  // The rest apply only if there are few marks.
  PACK_AT_END,
  PACK_AT_START,
  SPLIT_TO_ENDS,
  SLIDE_TO_START,
  SLIDE_TO_END,
  PLACEMENTS
} placement;

// The coordinates of the marks along one axis, sorted and distinct.
typedef struct {
  int axis;
  int64_t size, focus;
  int count; // 0 also where there are too many
  int64_t used[FEW_MARKS];
} axis_plan;

static void add_used(axis_plan *plan, const nf_view *view, int64_t position) {
  int64_t at[NF_MAX_RANK];
  nf_view_coordinates(view, position, at);
  int k = 0;
  while (k < plan->count && plan->used[k] < at[plan->axis])
    k++;
  if (k == plan->count || plan->used[k] != at[plan->axis]) {
    memmove(&plan->used[k + 1], &plan->used[k], (size_t)(plan->count++ - k) * sizeof *plan->used);
    plan->used[k] = at[plan->axis];
  }
}

static axis_plan plan_axis(const nf_shrink *s, int axis) {
  const nf_input *input = nf_shrink_input(s);
  const nf_view *view = &input->spec.view;
  axis_plan plan = {axis, view->shape[axis]};
  int64_t at[NF_MAX_RANK], length = nf_view_length(view);
  if (nf_shrink_slice(s) >= 0 && length > 0) {
    nf_view_coordinates(view, nf_shrink_slice(s) * length + s->best->failure.winner, at);
    plan.focus = at[axis];
  }
  for (int part = 0; nf_total_stored_count(input) <= FEW_MARKS && part < nf_part_count(input);
       part++) {
    const nf_input *own = nf_part(input, part);
    const int role = part ? (int)nf_ops[input->spec.op]->extras[part - 1].role : NF_PARTNERS;
    for (int64_t i = 0; role != NF_STARTS && i < own->mark_count; i++) {
      const int64_t position =
          role == NF_BOUNDS ? (int64_t)own->marks[i].bits : own->marks[i].position;
      if (position < nf_view_count(view) && (position || role != NF_BOUNDS))
        add_used(&plan, view, position);
    }
  }
  return plan;
}

static int64_t place(const axis_plan *plan, placement how, int64_t size, int64_t at) {
  int k = 0, last = plan->count - 1;
  while (k < last && plan->used[k] != at)
    k++;
  switch (how) {
  case AROUND_FAILURE:
    return at - nf_max(plan->focus + 1 - size, 0);
  case KEEP_HEAD:
    return at;
  case KEEP_TAIL:
    return at + size - plan->size;
  case PACK_AT_END:
    return size - plan->count + k;
  case PACK_AT_START:
    return k;
  case SPLIT_TO_ENDS:
    return k == last ? size - 1 : k < size - 1 ? k : -1;
  case SLIDE_TO_START:
    return at - plan->used[0];
  default:
    return at + size - 1 - plan->used[last];
  }
}

// One dim changes: by a placement, or by a cut from `cut` on if there is no plan.
typedef struct {
  const nf_view *from, *to;
  int axis;
  const axis_plan *plan;
  placement how;
  int64_t cut;
} resizing;

static int64_t move(const void *context, int64_t position, int64_t *boundary) {
  const resizing *r = context;
  const int64_t size = r->to->shape[r->axis], gone = r->from->shape[r->axis] - size;
  int64_t at[NF_MAX_RANK];
  nf_view_coordinates(r->from, position, at);
  const int64_t old = at[r->axis];
  *boundary = at[r->axis] = r->plan        ? place(r->plan, r->how, size, old)
                            : old < r->cut ? old
                                           : nf_max(old - gone, r->cut);
  const bool is_kept =
      r->plan ? *boundary >= 0 && *boundary < size : old < r->cut || old >= r->cut + gone;
  return is_kept ? nf_view_position(r->to, at) : -1;
}

static nf_input moved(const nf_input *input, int64_t size, resizing r) {
  nf_input result = {.spec = input->spec, .fill = input->fill};
  result.spec.view = nf_view_resized(&input->spec.view, r.axis, size);
  r.from = &input->spec.view;
  r.to = &result.spec.view;
  nf_input_remap(&result, input, move, &r);
  return result;
}

static nf_input resized(const nf_input *input, const axis_plan *plan, int64_t size, placement how) {
  return moved(input, size, (resizing){.axis = plan->axis, .plan = plan, .how = how});
}

nf_input nf_shrink_cut(const nf_shrink *s, int axis, int64_t size, bool keeps_head) {
  const axis_plan plan = plan_axis(s, axis);
  return resized(nf_shrink_input(s), &plan, size, keeps_head ? KEEP_HEAD : KEEP_TAIL);
}

static placement placements(const axis_plan *plan) {
  return plan->count ? PLACEMENTS : PACK_AT_END;
}

static bool is_allowed(const nf_shrink *s, int axis, int64_t size) {
  nf_spec spec = nf_shrink_input(s)->spec;
  spec.view = nf_view_resized(&spec.view, axis, size);
  nf_spec_fit(&spec);
  return !nf_limits_refusal(&s->trial->setup->limits, &spec);
}

static bool try_size(nf_shrink *s, int axis, int64_t size) {
  const nf_input *input = nf_shrink_input(s);
  if (s->stopped || size < 0 || size >= input->spec.view.shape[axis] || !is_allowed(s, axis, size))
    return false;
  const axis_plan plan = plan_axis(s, axis);
  // A large case is slow to run, so its marks only keep their spacing, as far as they fit.
  const bool is_large = nf_view_count(&input->spec.view) / plan.size * size > 4 * EVERY_LENGTH;
  for (placement how = 0; how < (is_large ? PACK_AT_END : placements(&plan)); how++) {
    nf_input proposal = resized(input, &plan, size, how);
    if (is_large && input->mark_count && !proposal.mark_count && how != AROUND_FAILURE)
      nf_input_free(&proposal);
    else if (nf_shrink_try(s, proposal))
      return true;
  }
  return false;
}

// The limits on this axis, if it is the only one of its kind that is longer than 1.
static nf_range axis_range(const nf_shrink *s, int axis) {
  const nf_view *view = &nf_shrink_input(s)->spec.view;
  const nf_limits *limits = &s->trial->setup->limits;
  bool reduced = nf_view_reduces(view, axis);
  if (view->shape[axis] != (reduced ? nf_view_length(view) : nf_view_slices(view)))
    return NF_ANY_SIZE;
  return reduced ? limits->length : limits->rows;
}

// Most failures of a large case also show in a small window of it. This looks for such a window
// without running the large case or scanning it.
void nf_shrink_to_window(nf_shrink *s) {
  const nf_limits *limits = &s->trial->setup->limits;
  const nf_input *input = nf_shrink_input(s);
  const int64_t length = nf_view_length(&input->spec.view),
                rows = nf_least_rows(limits, input->spec.op);
  const int64_t slice = nf_max(nf_shrink_slice(s), 0),
                at = nf_shrink_slice(s) < 0 ? 0 : s->best->failure.winner;
  for (int64_t wish = 4; 8 * wish * rows < nf_view_count(&input->spec.view); wish *= 4) {
    const int64_t size = nf_range_clamp(limits->length, nf_min(wish + length % wish, length));
    const int64_t starts[] = {at - at % wish, at - size / 2, at - size + 1};
    for (int i = 0; i < NF_COUNT(starts); i++) {
      const nf_span window = {nf_max(nf_min(starts[i], length - size), 0), size};
      if (size <= length && nf_shrink_try(s, nf_input_of_spans(input, slice, &window, 1, rows)))
        return;
    }
    if (size == length || wish >= 1 << 16)
      return;
  }
}

// A dim may matter only for the gaps that it leaves in the others.
static void cut_in_place(nf_shrink *s, int axis, int64_t size) {
  const nf_view view = nf_shrink_input(s)->spec.view;
  if (size >= view.shape[axis] || !(nf_view_needs(&view) & NF_TAKES_STRIDES))
    return;
  const axis_plan plan = plan_axis(s, axis);
  nf_input proposal = resized(nf_shrink_input(s), &plan, size, AROUND_FAILURE);
  memcpy(proposal.spec.view.strides, view.strides, sizeof view.strides);
  nf_shrink_try(s, proposal);
}

void nf_shrink_to_one_slice(nf_shrink *s) {
  for (int axis = 0; axis < nf_shrink_input(s)->spec.view.rank; axis++)
    if (!nf_view_reduces(&nf_shrink_input(s)->spec.view, axis))
      try_size(s, axis, nf_max(axis_range(s, axis).min, 1));
}

static int64_t size_of(const nf_shrink *s, int axis) {
  return nf_shrink_input(s)->spec.view.shape[axis];
}

static void try_every_size(nf_shrink *s, int axis, int64_t most) {
  nf_range range = axis_range(s, axis);
  for (int64_t i = 0, size = range.min; i <= most && size < size_of(s, axis);
       i++, size = nf_range_next(range, size))
    try_size(s, axis, size);
}

// Just below, at and just above 4, 5, 6 and 7 times each power of two.
static void try_tile_neighbours(nf_shrink *s, int axis, int64_t from) {
  nf_range range = axis_range(s, axis);
  for (int64_t unit = from / 4; 4 * unit - 1 < size_of(s, axis); unit *= 2)
    for (int64_t tile = 4 * unit; tile < 8 * unit; tile += unit < EVERY_LENGTH ? unit : 2 * unit)
      for (int64_t off = -1; off <= 1; off++)
        try_size(s, axis, nf_range_clamp(range, tile + off * range.step));
}

// Taking off powers of two keeps the size's remainder by any smaller tile.
static void bisect(nf_shrink *s, int axis) {
  int64_t step = axis_range(s, axis).step;
  for (int bit = nf_bit_width(size_of(s, axis) / step) - 1; bit >= 0; bit--)
    try_size(s, axis, size_of(s, axis) - (step << bit));
}

static bool try_cut(nf_shrink *s, int axis, int64_t start, int64_t size) {
  const nf_input *input = nf_shrink_input(s);
  if (s->stopped || !is_allowed(s, axis, size_of(s, axis) - size))
    return false;
  return nf_shrink_try(
      s, moved(input, size_of(s, axis) - size, (resizing){.axis = axis, .cut = start}));
}

// Cuts pieces out of the middle, for when the marks are too many to place one by one.
static void cut_pieces(nf_shrink *s, int axis) {
  enum { MOST_PIECES = 64 };
  for (int bit = nf_bit_width(size_of(s, axis)) - 2;
       bit >= 0 && size_of(s, axis) >> bit <= MOST_PIECES; bit--)
    for (int64_t size = (int64_t)1 << bit, start = 0;
         start + size <= size_of(s, axis) && size < size_of(s, axis);)
      start += try_cut(s, axis, start, size) ? 0 : size;
}

void nf_shrink_sizes(nf_shrink *s, bool every_length) {
  for (int axis = nf_shrink_input(s)->spec.view.rank - 1; axis >= 0; axis--) {
    const nf_input *input = nf_shrink_input(s);
    bool reduced = nf_view_reduces(&input->spec.view, axis);
    // Where the other dims cannot shrink, every length up to 4,096 would be gigabytes.
    int64_t others = nf_view_count(&input->spec.view) / nf_max(size_of(s, axis), 1);
    int64_t most = every_length && reduced && others <= 64 ? EVERY_LENGTH : 16;
    try_every_size(s, axis, every_length ? nf_max(most, 64) : most);
    cut_in_place(s, axis, 1);
    try_tile_neighbours(s, axis, 16);
    bisect(s, axis);
    if (nf_total_stored_count(nf_shrink_input(s)) > 2)
      cut_pieces(s, axis);
  }
}

static bool passes_at(nf_shrink *s, int axis, int64_t size) {
  const axis_plan plan = plan_axis(s, axis);
  bool passes = size > 0 && is_allowed(s, axis, size);
  for (placement how = 0; passes && how < placements(&plan); how++) {
    const nf_outcome *outcome = nf_shrink_run(s, resized(nf_shrink_input(s), &plan, size, how));
    passes = outcome && outcome->judged > 0 && outcome->failure_count == 0;
  }
  return passes;
}

void nf_find_boundary(nf_shrink *s) {
  const nf_view view = nf_shrink_input(s)->spec.view;
  char *text = s->best->boundary;
  text[0] = '\0';
  for (int axis = view.rank - 1; axis >= 0; axis--) {
    bool reduced = nf_view_reduces(&view, axis);
    int64_t size = view.shape[axis], below = size - axis_range(s, axis).step;
    bool is_whole = size == (reduced ? nf_view_length(&view) : nf_view_slices(&view)) && size > 1;
    size_t used = strlen(text);
    if (is_whole && passes_at(s, axis, below))
      snprintf(text + used, sizeof s->best->boundary - used,
               "%spasses at %s %" PRId64 ", fails at %" PRId64, used ? "; " : "",
               reduced ? "length" : "row count", below, size);
  }
}

static bool fails_when_traded(nf_shrink *s, int cut_axis, int grown_axis) {
  const axis_plan cut = plan_axis(s, cut_axis), grown = plan_axis(s, grown_axis);
  // At most half goes, and its remainder by any smaller tile stays. Three times an odd size is odd.
  const int64_t size = cut.size - ((int64_t)1 << nf_bit_width(cut.size)) / 4;
  for (int times = 2; times <= 3 && size < cut.size; times++) {
    for (placement how = 0; how < placements(&cut) && !s->stopped; how++) {
      nf_input shorter = resized(nf_shrink_input(s), &cut, size, how);
      const nf_outcome *outcome =
          nf_shrink_run(s, resized(&shorter, &grown, times * grown.size, how));
      nf_input_free(&shorter);
      if (outcome && nf_outcome_like(outcome, &s->best->failure))
        return true;
    }
  }
  return false;
}

// No dim of a minimal case can be cut alone. If growing another makes up for it, the total decides.
bool nf_depends_on_total(nf_shrink *s) {
  enum { LEAST_TOTAL = 1024 };
  const nf_view view = nf_shrink_input(s)->spec.view;
  if (view.rank < 2 || nf_view_count(&view) < LEAST_TOTAL)
    return false;
  int longest = 0;
  for (int d = 1; d < view.rank; d++)
    longest = view.shape[d] > view.shape[longest] ? d : longest;
  const int other = longest == view.rank - 1 ? 0 : view.rank - 1;
  // Try both ways, since the fill that makes a slice longer may hide its failure.
  return fails_when_traded(s, longest, other) || fails_when_traded(s, other, longest);
}
