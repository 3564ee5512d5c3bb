#include "harness/case/draw_sizes.h"

// Each class starts where an index type or a dispatch rule is likely to give out. A case is WIDE if
// its weight comes from many slices, and LONG if from their length. Each kind has its own share of
// the time, so that wide cases do not crowd out long ones.
static const struct {
  int64_t above, most; // the range of weights
  enum { EITHER, LONG, WIDE } kind;
  double share, later_share; // of the time; the second once large cases are favoured
} classes[NF_SIZE_CLASSES] = {
    {0, 1 << 12, EITHER, 0.18, 0.10},
    {1 << 12, 1 << 16, EITHER, 0.26, 0.12},
    {1 << 16, 1 << 20, WIDE, 0.12, 0.07},
    {1 << 16, 1 << 20, LONG, 0.07, 0.04},
    {1 << 20, 1 << 24, WIDE, 0.09, 0.10},
    {1 << 20, 1 << 24, LONG, 0.06, 0.04},
    {1 << 24, 1 << 25, WIDE, 0.06, 0.42},
    {1 << 24, 1 << 25, LONG, 0.16, 0.10},
    {1 << 25, (int64_t)1 << 31, EITHER, 0.03, 0.03},
    {(int64_t)1 << 31, NF_HUGE, LONG, 2.00, 2.00}, // only where the user has asked for gigabytes
};
enum { FIRST_OF_LARGEST = 8 };

static double share_of(const nf_pace *pace, int k) {
  return nf_favours_large_cases(pace) ? classes[k].later_share : classes[k].share;
}

static int64_t weight(const nf_pace *pace, int64_t rows, int64_t length) {
  return rows * length + nf_max(rows - 1, 0) * pace->row_weight;
}

static int class_of(const nf_pace *pace, int64_t rows, int64_t length) {
  int k = 0;
  while (k + 1 < NF_SIZE_CLASSES && (weight(pace, rows, length) > classes[k].most ||
                                     (classes[k].kind == WIDE && length > classes[k].above)))
    k++;
  return k;
}

int64_t nf_pace_weight(const nf_pace *pace, const nf_spec *spec) {
  return weight(pace, nf_view_slices(&spec->view), nf_view_length(&spec->view));
}

int nf_size_class(const nf_pace *pace, const nf_spec *spec) {
  return class_of(pace, nf_view_slices(&spec->view), nf_view_length(&spec->view));
}

bool nf_class_is_large(int size_class) { return classes[size_class].above >= 1 << 20; }

void nf_pace_charge(nf_pace *pace, const nf_spec *spec, double seconds) {
  int k = nf_size_class(pace, spec);
  pace->spent[k] += seconds;
  pace->cases[k]++;
  if (pace->opening && k <= 1 && --pace->opening == 0 && pace->wants_large_cases) {
    memset(pace->spent, 0, sizeof pace->spent);
    memset(pace->cases, 0, sizeof pace->cases);
  }
}

bool nf_pace_affords(const nf_pace *pace, const nf_spec *spec) {
  const int k = nf_size_class(pace, spec);
  double total = 0, shares = share_of(pace, k);
  for (int i = 0; i < NF_SIZE_CLASSES; i++) {
    total += pace->spent[i];
    shares += i != k && pace->cases[i] ? share_of(pace, i) : 0;
  }
  // A class may go a little over its share, since the mutator keeps each at exactly its share.
  return k < FIRST_OF_LARGEST && pace->spent[k] <= 1.2 * total * share_of(pace, k) / shares;
}

// Whether the limits allow a shape of this class, for a class above that of the smallest shape.
static bool is_reachable(int k, const nf_pace *pace, const nf_limits *limits) {
  int64_t room = 0;
  for (int i = 0; i < NF_DTYPE_COUNT; i++)
    if ((limits->dtypes >> i) & 1)
      room = nf_max(room, nf_max_elements(limits, nf_first_bit(limits->ops), (nf_dtype)i));
  const int64_t least_rows = nf_max(limits->rows.min, 1);
  const int64_t longest =
      nf_range_clamp(limits->length, nf_min(room, classes[k].most) / least_rows);
  if (k >= FIRST_OF_LARGEST && !pace->takes_largest)
    return false;
  if (classes[k].kind == LONG)
    return longest > classes[k].above;
  const int64_t length = classes[k].kind == WIDE
                             ? nf_range_clamp(limits->length, nf_min(longest, classes[k].above))
                             : longest;
  const int64_t rows =
      nf_min(nf_min(limits->rows.max, room / nf_max(length, 1)), nf_most_slices(limits->max_bytes));
  return weight(pace, rows, length) > classes[k].above &&
         (classes[k].kind == EITHER || length <= classes[k].above);
}

int nf_class_due(const nf_pace *pace, const nf_limits *limits, nf_rng *rng) {
  const int lowest = class_of(pace, limits->rows.min, limits->length.min);
  bool reachable[NF_SIZE_CLASSES];
  double total = 0, shares = 0, cost[NF_SIZE_CLASSES] = {0}, below = 0;
  for (int k = lowest; k < NF_SIZE_CLASSES; k++) {
    reachable[k] = k == lowest || is_reachable(k, pace, limits);
    total += pace->spent[k];
    shares += reachable[k] ? share_of(pace, k) : 0;
    // A class that has not been tried is assumed to cost twice as much as the one before it.
    below = cost[k] = pace->cases[k] ? pace->spent[k] / (double)pace->cases[k] : 2 * below;
  }
  // Choose at random among those due: a shape may fall outside its class, which then stays due.
  int due = lowest, count = 0;
  for (int k = lowest; k < NF_SIZE_CLASSES && pace->cases[lowest]; k++)
    if (reachable[k] && pace->spent[k] + cost[k] / 2 <= total * share_of(pace, k) / shares &&
        nf_one_in(rng, ++count))
      due = k;
  return due;
}

// Draws a size in [least, most].
static int64_t draw_size(nf_rng *rng, int64_t least, int64_t most) {
  if (most <= least)
    return least;
  int64_t span = most - least + 1, size;
  switch (nf_below(rng, 12)) {
  case 0:
  case 1:
    return least + nf_below(rng, nf_min(span, 70));
  case 2:
  case 3:
    return least + nf_below(rng, nf_min(span, nf_one_in(rng, 2) ? 1100 : 4200));
  case 4:
  case 5:
    return least + (least > 4096 ? nf_below(rng, nf_min(span, least)) : nf_below_log(rng, span));
  case 6: // any number of warps
    size =
        32 * (least / 32 + 1 + nf_below(rng, nf_min(span / 32 + 1, nf_one_in(rng, 2) ? 32 : 256)));
    size += nf_one_in(rng, 3) ? 2 * nf_below(rng, 2) - 1 : 0;
    return nf_min(size, most);
  case 7: // a product of small dims
    for (size = 1; size < least || (size * 3 <= most && !nf_one_in(rng, 8));)
      size *= nf_one_in(rng, 4) ? 3 : 2;
    return nf_min(size, most);
  default: { // some tiles, and perhaps a little more or less
    int64_t tile = nf_draw_tile(rng, most), first = nf_max((least + tile - 1) / tile, 1);
    size = tile * (first + nf_below_log(rng, nf_max(most / tile - first + 1, 1)));
    if (nf_one_in(rng, 2))
      size += (nf_one_in(rng, 3) ? -1 : 1) *
              (nf_one_in(rng, 2) ? 1 : 1 + nf_below_log(rng, nf_one_in(rng, 2) ? 4 : tile));
    return size >= least && size <= most ? size : least + nf_below(rng, span);
  }
  }
}

void nf_draw_shape(nf_recipe *recipe, int size_class, const nf_limits *limits, const nf_pace *pace,
                   nf_rng *rng) {
  const nf_spec smallest =
      nf_recipe_spec(&(nf_recipe){.op = recipe->op, .dtype = recipe->dtype}, limits);
  const int64_t room = nf_max_elements(limits, smallest.op, smallest.dtype);
  if (smallest.op >= NF_BASIC_COUNT &&
      classes[size_class].above >= room + (classes[size_class].kind == WIDE) * 15 * room)
    size_class = 0; // only another op can have a case this large
  const int64_t above = classes[size_class].above;
  const int64_t most = nf_min(classes[size_class].most, nf_max(room, above + 1));
  // A wide case has very many short slices, or fewer and longer. The first of a class has very
  // many, since a run may afford only one.
  const int64_t many = above / nf_max(pace->row_weight, 1) + 1; // just past a power of two
  const bool favours_large = nf_favours_large_cases(pace) && classes[size_class].kind == WIDE &&
                             nf_class_is_large(size_class);
  const bool by_rows =
      classes[size_class].kind == WIDE && ((!pace->cases[size_class] && many <= limits->rows.max) ||
                                           nf_one_in(rng, favours_large ? 16 : 2));
  int64_t shortest =
      nf_max(limits->length.min, (above + 1) / nf_max(limits->rows.max, 1) - pace->row_weight);
  int64_t longest = nf_min(limits->length.max, most / nf_max(limits->rows.min, 1));
  if (classes[size_class].kind == LONG ||
      (classes[size_class].kind == EITHER && size_class > 0 && nf_one_in(rng, 5)))
    shortest = nf_max(shortest, nf_min(above + 1, longest));
  else if (classes[size_class].kind == WIDE)
    longest = nf_min(longest, !by_rows ? above : nf_one_in(rng, 2) ? 8 : 128);
  if (favours_large && !by_rows) // on a GPU a slice costs as much as hundreds of elements
    shortest = nf_max(shortest, nf_min(256, longest / 2));
  int64_t length = nf_range_clamp(limits->length, draw_size(rng, nf_max(shortest, 1), longest));
  if (limits->length.listed) { // each is as likely as another, however close they lie
    const int64_t member = limits->length.list[nf_below(rng, limits->length.listed)];
    length = member >= shortest && member <= longest ? member : length;
  }

  const int64_t each = length + pace->row_weight;
  int64_t fewest = nf_max(length > above ? 1 : (above + pace->row_weight) / nf_max(each, 1) + 1,
                          limits->rows.min);
  int64_t most_rows = nf_min((most + pace->row_weight) / nf_max(each, 1), limits->rows.max);
  if (by_rows && many <= most_rows)
    fewest = nf_max(fewest, many);
  if (nf_class_is_large(size_class) && !favours_large)
    most_rows =
        nf_min(most_rows, fewest << nf_below(rng, classes[size_class].kind == WIDE ? 5 : 2));
  int64_t rows = nf_one_in(rng, 2) ? draw_size(rng, fewest, most_rows)
                                   : fewest + nf_below(rng, nf_max(most_rows - fewest + 1, 1));
  if (nf_one_in(rng, 8)) // a whole-array reduction often has a path of its own
    rows = fewest;
  if (size_class == 0 && (limits->takes & NF_TAKES_EMPTY) && nf_one_in(rng, 50))
    *(nf_one_in(rng, 2) ? &length : &rows) = 0;
  recipe->length = (uint64_t)length;
  recipe->rows = (uint32_t)nf_min(rows, UINT32_MAX);
}
