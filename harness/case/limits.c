#include "harness/case/limits.h"

#include "harness/base/util.h"

#include <ctype.h>
#include <stdio.h>

_Static_assert(NF_OP_MINLOC == 1 << NF_MINLOC && NF_OP_ARGMAX == 1 << NF_ARGMAX &&
                   NF_DTYPE_F8E5M2 == 1 << NF_F8E5M2 && NF_DTYPE_F16 == 1 << NF_F16,
               "the public flags follow the order of nf_op and nf_dtype");

bool nf_range_parse(const char *text, nf_range *range, nf_error *error) {
  *range = NF_ANY_SIZE;
  int64_t *fields[] = {&range->min, &range->max, &range->step};
  char *p = (char *)text;
  int count = 0;
  do {
    p += count > 0;
    if (isdigit((unsigned char)*p))
      *fields[count] = nf_min(strtoll(p, &p, 10), NF_HUGE);
  } while (++count < NF_COUNT(fields) && *p == ':');
  if (count == 1)
    range->max = range->min;
  if (*p || !*text || range->step < 1)
    return nf_bad_input(error, "\"%s\" is not N, MIN:MAX or MIN:MAX:STEP", text);
  if (range->min > range->max)
    return nf_bad_input(error, "in \"%s\", MIN is above MAX", text);
  if (range->min == 0 && range->step > range->max)
    range->max = 0;
  return true;
}

static const nf_range no_size = {1, 0, 1};

static bool add_to_list(nf_range *range, int64_t n) {
  if (range->listed && nf_range_has(*range, n))
    return true;
  if (range->listed == NF_MOST_LISTED)
    return false;
  int at = range->listed++;
  for (; at > 0 && range->list[at - 1] > n; at--)
    range->list[at] = range->list[at - 1];
  range->list[at] = n;
  range->min = range->list[0];
  range->max = range->list[range->listed - 1];
  return true;
}

bool nf_range_parse_list(const char *text, nf_range *range, nf_error *error) {
  if (!strchr(text, ','))
    return nf_range_parse(text, range, error);
  *range = no_size;
  for (const char *p = text; p; p = strchr(p, ',')) {
    char item[64];
    nf_range part;
    p += *p == ',';
    p += strspn(p, " ");
    snprintf(item, sizeof item, "%.*s", (int)strcspn(p, ","), p);
    if (*text == ',' || !nf_range_parse(item, &part, error))
      return nf_bad_input(error, "\"%s\" is not a list of sizes, such as 8,16,32", text);
    for (int64_t n = part.min; n <= part.max; n += part.step)
      if (!add_to_list(range, n))
        return nf_bad_input(error, "a list has at most %d sizes", NF_MOST_LISTED);
  }
  return true;
}

bool nf_range_has(nf_range range, int64_t n) {
  return n <= range.max && nf_range_clamp(range, n) == n;
}

int64_t nf_range_clamp(nf_range range, int64_t n) {
  for (int i = range.listed - 1; i >= 0; i--)
    if (range.list[i] <= n || i == 0)
      return range.list[i];
  return range.min + nf_max(nf_min(n, range.max) - range.min, 0) / range.step * range.step;
}

int64_t nf_range_next(nf_range range, int64_t n) {
  for (int i = 0; i < range.listed; i++)
    if (range.list[i] > n)
      return range.list[i];
  return n < range.min ? range.min : nf_range_clamp(range, n) + range.step;
}

nf_range nf_range_intersect(nf_range a, nf_range b) {
  if (a.listed || b.listed) {
    const nf_range *list = a.listed ? &a : &b, *other = a.listed ? &b : &a;
    nf_range both = no_size;
    for (int i = 0; i < list->listed; i++)
      if (nf_range_has(*other, list->list[i]))
        add_to_list(&both, list->list[i]);
    return both;
  }
  if (a.step < b.step)
    return nf_range_intersect(b, a);
  nf_range both = {a.min + nf_round_up(nf_max(b.min - a.min, 0), a.step), nf_min(a.max, b.max),
                   a.step};
  for (int64_t tries = b.step; both.min <= both.max && !nf_range_has(b, both.min); tries--)
    both.min = tries > 0 ? both.min + a.step : both.max + 1;
  while (both.step % b.step != 0 && both.step <= both.max)
    both.step += a.step;
  return both;
}

// Conservative: true unless each axis steps clear of all the axes with smaller strides.
static bool may_overlap(const nf_view *v) {
  for (int d = 0; d < v->rank; d++) {
    int64_t below = 0;
    for (int e = 0; e < v->rank; e++)
      if (e != d && llabs(v->strides[e]) <= llabs(v->strides[d]))
        below += (v->shape[e] - 1) * llabs(v->strides[e]);
    if (v->shape[d] > 1 && llabs(v->strides[d]) <= below)
      return true;
  }
  return false;
}

unsigned nf_view_needs(const nf_view *view) {
  unsigned needs = view->offset ? NF_TAKES_UNALIGNED : 0;
  if (__builtin_popcount(view->axes) != 1)
    needs |= NF_TAKES_AXIS_SETS;
  else if (view->rank != 2 || !nf_view_reduces(view, 1))
    needs |= NF_TAKES_ANY_AXIS;
  if (nf_view_count(view) == 0)
    needs |= NF_TAKES_EMPTY;
  else if (may_overlap(view))
    needs |= NF_TAKES_BROADCAST;
  int64_t packed = 1;
  for (int d = view->rank - 1; d >= 0; d--) {
    if (view->strides[d] == 0) {
      needs |= NF_TAKES_BROADCAST;
      continue;
    }
    needs |= view->strides[d] < 0 ? NF_TAKES_REVERSED : 0;
    needs |= llabs(view->strides[d]) != packed ? NF_TAKES_STRIDES : 0;
    packed *= nf_max(view->shape[d], 1);
  }
  return needs;
}

int64_t nf_spec_bytes(const nf_spec *spec) {
  return nf_max(nf_view_span(&spec->view), nf_view_count(&spec->view)) * nf_spec_format(spec)->size;
}

int64_t nf_most_slices(int64_t max_bytes) { return nf_max(max_bytes / 16, 1 << 16); }

void nf_limits_fit_values(const nf_limits *limits, const nf_spec *spec, void *slices) {
  const nf_format *f = nf_spec_format(spec);
  const int64_t count = limits->bars_nan ? nf_view_count(&spec->view) : 0;
  for (int64_t i = 0; i < count; i++) {
    const nf_bits x = nf_load(f->size, slices, i);
    if (nf_is_nan(f, x))
      nf_store(f->size, slices, i, (x & f->sign) | f->sign >> 1); // 2, with its sign
  }
}

const char *nf_limits_refusal(const nf_limits *limits, const nf_spec *spec) {
  if (!((limits->ops >> spec->op) & 1))
    return "another op";
  if (!((limits->dtypes >> spec->dtype) & 1))
    return "another dtype";
  unsigned lacks = nf_view_needs(&spec->view) & ~limits->takes;
  if (limits->takes & NF_TAKES_ALL_AXES && nf_view_is_whole(&spec->view))
    lacks &= ~(unsigned)NF_TAKES_AXIS_SETS;
  if (lacks)
    return lacks & NF_TAKES_EMPTY ? "an empty input" : "a layout that the target does not take";
  if (!nf_range_has(limits->length, nf_view_length(&spec->view)))
    return "a length outside the limits";
  if (!nf_range_has(limits->rows, nf_view_slices(&spec->view)))
    return "a number of rows outside the limits";
  if (nf_spec_bytes(spec) > limits->max_bytes ||
      nf_view_slices(&spec->view) > nf_most_slices(limits->max_bytes))
    return "more bytes than --max-bytes";
  return NULL;
}
