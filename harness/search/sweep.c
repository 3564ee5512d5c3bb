#include "harness/search/sweep.h"

#include "harness/base/util.h"

enum {
  POSITIONS_TO = 4096,
  PAIRS_TO = 1024,
  MOST_LENGTHS = 1 << 16,
  LONGEST = 1 << 24,
  FIRST_VALUES = 256
};

static bool is_of_values(const nf_test *test) { return nf_test_placing(test) == NF_OF_EVERY_VALUE; }
static int64_t value_count(const nf_test *test) {
  return (int64_t)1 << 8 * nf_formats[test->dtype].size;
}

bool nf_sweep_open(nf_sweep *s, const nf_test *test, const nf_limits *limits, nf_range asked,
                   nf_error *error) {
  const bool is_of_pairs = nf_test_placing(test) == NF_AT_EVERY_PAIR;
  const int64_t least = nf_range_next(limits->length, is_of_pairs),
                usual = is_of_pairs ? PAIRS_TO : POSITIONS_TO,
                most = asked.step && asked.max < NF_HUGE ? asked.max
                       : asked.step                      ? nf_max(usual, least)
                                                         : usual;
  *s = (nf_sweep){nf_range_intersect(limits->length, is_of_values(test)
                                                         ? (nf_range){2, 2, 1}
                                                         : (nf_range){1 + is_of_pairs, most, 1})};
  const nf_range *r = &s->lengths;
  const int64_t count = r->listed ? r->listed : (r->max - r->min) / r->step + 1;
  s->why_none = r->min > r->max                               ? "it takes none of the lengths"
                : nf_test_needs_nan(test) && limits->bars_nan ? "the contract allows no NaN"
                                                              : NULL;
  if (!s->why_none && (count > MOST_LENGTHS || r->max > LONGEST))
    return nf_bad_input(error, "--length: the exhaustive level takes up to %d lengths, of up to %d",
                        MOST_LENGTHS, LONGEST);
  s->count = s->why_none ? 0 : (int)(is_of_values(test) ? value_count(test) / FIRST_VALUES : count);
  s->states = nf_alloc((size_t)s->count);
  return true;
}

static int64_t length_of(const nf_sweep *s, int number) {
  return s->lengths.listed ? s->lengths.list[number] : s->lengths.min + number * s->lengths.step;
}

nf_batch nf_sweep_batch(const nf_sweep *s, const nf_test *test, int number) {
  if (is_of_values(test))
    return (nf_batch){number, nf_view_of_rows(FIRST_VALUES * value_count(test), 2)};
  const int64_t length = length_of(s, number);
  return (nf_batch){number, nf_view_of_rows(nf_place_count(nf_test_placing(test), length), length)};
}

int64_t nf_sweep_slices(const nf_sweep *s, const nf_test *test, unsigned states) {
  int64_t slices = 0;
  for (int i = 0; i < s->count; i++)
    slices += states >> s->states[i] & 1 ? nf_sweep_batch(s, test, i).view.shape[0] : 0;
  return slices;
}

double nf_sweep_cost(const nf_sweep *s, const nf_test *test, unsigned states) {
  double cost = 0;
  for (int i = 0; i < s->count; i++) {
    const nf_view view = nf_sweep_batch(s, test, i).view;
    cost += states >> s->states[i] & 1 ? nf_cost_of_slices(view.shape[0], view.shape[1]) : 0;
  }
  return cost;
}

// Lists the batches in the given states as [first, last, step] runs, each as long as it can be.
static json_t *runs_of(const nf_sweep *s, const nf_test *test, unsigned states) {
  const int64_t width = is_of_values(test) ? FIRST_VALUES : 1;
  int64_t run[3] = {0};
  json_t *runs = json_array();
  for (int i = 0; i < s->count; i++) {
    if (!(states >> s->states[i] & 1))
      continue;
    const int64_t first = is_of_values(test) ? i * width : length_of(s, i), gap = first - run[1];
    if (run[2] && (gap == run[2] || run[0] == run[1])) {
      json_array_remove(runs, json_array_size(runs) - 1);
      run[2] = gap;
    } else {
      run[0] = first;
      run[2] = 1;
    }
    run[1] = first + width - 1;
    json_array_append_new(runs, nf_json_integers(run, NF_COUNT(run)));
  }
  return runs;
}

json_t *nf_sweep_coverage(const nf_sweep *s, const nf_test *test) {
  return json_pack("{ss so so so so}", "of", is_of_values(test) ? "first values" : "lengths",
                   "passed", runs_of(s, test, 1 << NF_PASSED | 1 << NF_PASSED_BEFORE), "failed",
                   runs_of(s, test, 1 << NF_FAILED), "left_out",
                   runs_of(s, test, 1 << NF_BATCH_SKIPPED), "not_run",
                   runs_of(s, test, 1 << NF_TO_DO | 1 << NF_FOR_OTHERS | 1 << NF_RUNNING));
}
