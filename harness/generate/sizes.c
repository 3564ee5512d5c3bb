#include "harness/generate/sizes.h"

// Each class starts where an index type or a dispatch rule is likely to give out.
static const struct {
  int64_t above, most; // weights
  double share;        // of the time
} classes[NF_SIZE_CLASSES] = {
    {0, 1 << 12, 0.22},
    {1 << 12, 1 << 16, 0.28},
    {1 << 16, 1 << 20, 0.20},
    {1 << 20, 1 << 24, 0.12},
    {1 << 24, 1 << 25, 0.18},
    {1 << 25, (int64_t)1 << 31, 0.03},
    {(int64_t)1 << 31, NF_HUGE, 0.60},
};
enum { FIRST_OF_LARGEST = 5 };

static int class_of(int64_t weight) {
  int k = 0;
  while (k + 1 < NF_SIZE_CLASSES && weight > classes[k].most)
    k++;
  return k;
}

int64_t nf_pace_weight(const nf_pace *pace, const nf_spec *spec) {
  return nf_view_count(&spec->view) + nf_max(nf_view_slices(&spec->view) - 1, 0) * pace->row_weight;
}

int nf_size_class(const nf_pace *pace, const nf_spec *spec) {
  return class_of(nf_pace_weight(pace, spec));
}

void nf_pace_charge(nf_pace *pace, const nf_spec *spec, double seconds) {
  int k = nf_size_class(pace, spec);
  pace->spent[k] += seconds;
  pace->cases[k]++;
}

bool nf_pace_affords(const nf_pace *pace, const nf_spec *spec) {
  const int k = nf_size_class(pace, spec);
  double total = 0;
  for (int i = 0; i < NF_SIZE_CLASSES; i++)
    total += pace->spent[i];
  return k < FIRST_OF_LARGEST && pace->spent[k] <= total * classes[k].share;
}

// The class of the smallest or the largest call that the limits allow.
static int class_at_end(const nf_pace *pace, const nf_limits *limits, bool largest) {
  int size = 8;
  for (int i = 0; i < NF_DTYPE_COUNT; i++)
    if ((limits->dtypes >> i) & 1)
      size = (int)nf_min(size, nf_formats[i].size);
  int64_t room = limits->max_bytes / size;
  int64_t length = largest ? nf_min(limits->length.max, room) : limits->length.min;
  int64_t rows = largest ? nf_min(nf_min(limits->rows.max, room / nf_max(length, 1)),
                                  nf_most_slices(limits->max_bytes))
                         : limits->rows.min;
  return class_of(rows * length + nf_max(rows - 1, 0) * pace->row_weight);
}

int nf_class_due(const nf_pace *pace, const nf_limits *limits) {
  int lowest = class_at_end(pace, limits, false), due = lowest;
  int highest = (int)nf_min(class_at_end(pace, limits, true),
                            pace->takes_largest ? NF_SIZE_CLASSES : FIRST_OF_LARGEST - 1);
  double total = 0, shares = 0, next = 0;
  for (int k = lowest; k <= highest; k++) {
    total += pace->spent[k];
    shares += classes[k].share;
  }
  for (int k = lowest; k <= highest && pace->cases[lowest]; k++) {
    // A class not yet tried is taken to cost a few times the one below it.
    next = pace->cases[k] ? pace->spent[k] / (double)pace->cases[k] : 4 * next;
    if (pace->spent[k] + next <= total * classes[k].share / shares)
      due = k;
  }
  return due;
}

// In [least, most].
static int64_t draw_size(nf_rng *rng, int64_t least, int64_t most) {
  if (most <= least)
    return least;
  int64_t span = most - least + 1, size;
  switch (nf_below(rng, 11)) {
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
  default: { // some tiles, and perhaps a little more or less
    int64_t tile = nf_draw_tile(rng, most), first = nf_max((least + tile - 1) / tile, 1);
    size = tile * (first + nf_below_log(rng, nf_max(most / tile - first + 1, 1)));
    if (nf_one_in(rng, 2))
      size += (nf_one_in(rng, 3) ? -1 : 1) * (1 + nf_below_log(rng, nf_one_in(rng, 2) ? 4 : tile));
    return size >= least && size <= most ? size : least + nf_below(rng, span);
  }
  }
}

void nf_draw_shape(nf_recipe *recipe, int size_class, const nf_limits *limits, const nf_pace *pace,
                   nf_rng *rng) {
  const nf_spec smallest = nf_recipe_spec(&(nf_recipe){.dtype = recipe->dtype}, limits);
  const int64_t room = limits->max_bytes / nf_spec_format(&smallest)->size;
  const int64_t above = classes[size_class].above,
                most = nf_min(classes[size_class].most, nf_max(room, above + 1));
  const int64_t least_rows = nf_max(limits->rows.min, 1),
                least_length = nf_max(limits->length.min, 1);
  const int64_t longest = nf_min(limits->length.max, most / least_rows);
  // The weight comes from one long axis, from very many short slices, or from both.
  static const uint8_t ways[][3] = {{1, 0, 5}, {5, 2, 3}};
  int way = nf_draw_weighted(rng, ways[size_class >= 2], 3);
  if (limits->rows.max <= above / (longest + pace->row_weight) + 1 || limits->rows.max <= 64)
    way = nf_one_in(rng, 2) && size_class < 2 ? 2 : 0;
  int64_t length =
      way == 0 && longest > above ? draw_size(rng, nf_max(above + 1, least_length), longest)
      : way == 1 ? draw_size(rng, least_length, nf_min(longest, nf_one_in(rng, 2) ? 8 : 128))
                 : draw_size(rng, least_length, longest);
  length = nf_range_clamp(limits->length, length);
  const int64_t each = length + pace->row_weight;
  int64_t fewest = nf_max(length > above ? 1 : (above + pace->row_weight) / each + 1, least_rows);
  int64_t most_rows = nf_min((most + pace->row_weight) / each, limits->rows.max);
  if (size_class >= 3)
    most_rows = nf_min(most_rows, 2 * fewest);
  int64_t rows = nf_one_in(rng, 2) ? draw_size(rng, fewest, most_rows)
                                   : fewest + nf_below(rng, nf_max(most_rows - fewest + 1, 1));
  if (nf_one_in(rng, 8)) // a whole-array reduction often has a path of its own
    rows = fewest;
  if (size_class == 0 && (limits->takes & NF_TAKES_EMPTY) && nf_one_in(rng, 50))
    *(nf_one_in(rng, 2) ? &length : &rows) = 0;
  recipe->length = (uint64_t)length;
  recipe->rows = (uint32_t)nf_min(rows, UINT32_MAX);
}
