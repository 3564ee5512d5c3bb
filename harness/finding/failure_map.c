#include "harness/finding/failure_map.h"

enum { POSITIONS = 12, MOST_MARKS = 16, MOST_ELEMENTS = 1 << 18 };

// Shifts the marks, the elements that differ from the fill, so that the last is at `position`.
static nf_input moved(const nf_input *input, int64_t length, int64_t position) {
  const int64_t n = nf_view_length(&input->spec.view);
  nf_input result = {input->spec, input->fill};
  result.spec.view = nf_view_of_rows(nf_view_slices(&input->spec.view), length);
  result.spec.view.offset = input->spec.view.offset;
  for (int64_t i = input->mark_count - 1; i >= 0; i--) {
    const nf_mark *mark = &input->marks[i];
    const int64_t back = input->marks[input->mark_count - 1].position % n - mark->position % n;
    const int64_t at = mark->position / n * length + ((position - back) % length + length) % length;
    bool is_taken = false;
    for (int64_t k = 0; k < result.mark_count; k++)
      is_taken |= result.marks[k].position == at;
    if (!is_taken)
      nf_input_add(&result, at, mark->bits);
  }
  nf_input_normalize(&result);
  nf_spec_fit(&result.spec);
  return result;
}

// False if the map should end here: a crash or a hang would make it slow.
static bool add_column(json_t *map, nf_trial *trial, const nf_input *input, int64_t length,
                       double deadline) {
  const int64_t n = nf_view_length(&input->spec.view),
                own = input->mark_count ? input->marks[input->mark_count - 1].position % n : 0;
  const int count = input->mark_count ? (int)nf_min(length, POSITIONS) : 1;
  int64_t positions[POSITIONS];
  char fails[POSITIONS + 1] = "";
  nf_outcome outcome;
  nf_error ignored;
  for (int i = 0; i < count; i++) {
    const bool is_own = length == n && i == (own * (count - 1) + (n - 1) / 2) / nf_max(n - 1, 1);
    positions[i] = is_own ? own : i * (length - 1) / nf_max(count - 1, 1);
    nf_case c = {{moved(input, length, positions[i])}, .repeat = 1};
    const bool ok = nf_now() < deadline && nf_trial_run_case(trial, &c, &outcome, &ignored);
    nf_case_free(&c);
    if (!ok || (outcome.failure_count && outcome.failures[0].slice < 0))
      return false;
    if (!outcome.judged)
      return true;
    fails[i] = outcome.failure_count ? 'x' : '.';
  }
  json_array_append_new(map, json_pack("{sIsoss}", "length", (json_int_t)length, "positions",
                                       nf_json_integers(positions, count), "fails", fails));
  return true;
}

json_t *nf_map_failures(nf_trial *trial, const nf_witness *w, double deadline) {
  static const int64_t usual[] = {1,  2,   3,   4,   8,   16,   31,   32,  33,
                                  64, 128, 256, 257, 512, 1024, 1025, 4096};
  const nf_input *found = nf_case_input(&w->c);
  const nf_view *view = &found->spec.view;
  const int64_t n = nf_view_length(view), count = nf_view_count(view);
  if (found->extras || nf_has_named_sizes(found->spec.op) || w->failure.slice < 0 || w->c.before ||
      w->c.is_fresh || w->c.repeat > 1 || !count || count > MOST_ELEMENTS ||
      nf_input_stored_count(found) > MOST_MARKS ||
      nf_view_needs(view) & (NF_TAKES_STRIDES | NF_TAKES_REVERSED | NF_TAKES_BROADCAST))
    return NULL;
  // In a tiny case the special value may be the fill; it is the one to move.
  nf_input input = count <= MOST_MARKS && count - found->mark_count == 1
                       ? nf_input_with_fill(found, 0)
                       : nf_input_copy(found);
  nf_input lengths = {0}; // a set of lengths, held as marks so that nf_input_normalize sorts them
  for (int i = 0; i < NF_COUNT(usual); i += trial->setup->compiles_per_shape ? 4 : 1)
    if (llabs(usual[i] - n) > 1 && usual[i] * (count / n) <= MOST_ELEMENTS)
      nf_input_add(&lengths, usual[i], 1);
  for (int64_t length = nf_max(n - 1, 1); length <= n + 1; length++)
    nf_input_add(&lengths, length, 1);
  nf_input_normalize(&lengths);
  json_t *map = json_array();
  for (int64_t i = 0; i < lengths.mark_count &&
                      add_column(map, trial, &input, lengths.marks[i].position, deadline);)
    i++;
  nf_input_free(&lengths);
  nf_input_free(&input);
  return map;
}
