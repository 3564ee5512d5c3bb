// Users check charts in, so the call that a cell stands for must never change. Shapes may be added.
#include "harness/finding/chart.h"

#include <string.h>

enum { POSITIONS = 7, MOST_MARKS = 32, CONFIRMATIONS = 3 };

static const int64_t shapes[][2] = {{1, 1},    {1, 2},    {1, 3},   {1, 4},     {1, 5},
                                    {1, 8},    {1, 17},   {1, 32},  {1, 33},    {1, 64},
                                    {1, 129},  {1, 256},  {1, 513}, {1, 1024},  {1, 1025},
                                    {1, 2049}, {1, 4097}, {300, 5}, {1, 16385}, {1, 65537}};

static bool is_movable(const nf_case *c) {
  const nf_input *input = nf_case_input(c);
  return !input->extras && !c->before && !c->is_fresh && c->repeat == 1 &&
         nf_view_slices(&input->spec.view) == 1 && nf_view_count(&input->spec.view) &&
         !nf_view_layout(&input->spec.view) && nf_input_stored_count(input) <= MOST_MARKS;
}

// The input of one cell. `which` is any position of a short slice; otherwise the first two, three
// between, or the last two. In each row, the sample's values shift to put its last mark there.
static nf_input cell(const nf_input *sample, const int64_t shape[2], int which) {
  const int64_t n = shape[1], places[POSITIONS] = {0, 1, n / 3, n / 2, n - n / 4 - 1, n - 2, n - 1};
  nf_input from = nf_view_count(&sample->spec.view) <= MOST_MARKS ? nf_input_with_fill(sample, 0)
                                                                  : nf_input_copy(sample);
  nf_input to = {from.spec, from.fill};
  to.spec.view = nf_view_of_rows(shape[0], n);
  for (int64_t i = 0; i < from.mark_count; i++) {
    const int64_t back = from.marks[from.mark_count - 1].position - from.marks[i].position;
    for (int64_t row = 0; row < shape[0] && back < n; row++)
      nf_input_add(&to, row * n + ((n <= POSITIONS ? which : places[which]) + n - back) % n,
                   from.marks[i].bits);
  }
  nf_input_normalize(&to);
  nf_spec_fit(&to.spec);
  nf_input_free(&from);
  return to;
}

static void name_shape(char key[32], const int64_t shape[2]) {
  snprintf(key, 32, "%lldx%lld", (long long)shape[0], (long long)shape[1]);
}

json_t *nf_chart_draw(const nf_shrink_budget *budget, const nf_target_desc *target,
                      const nf_case *sample) {
  if (!is_movable(sample))
    return NULL;
  json_t *chart = json_pack("{so}", "device", nf_json_string(target->device));
  nf_outcome *outcome = nf_alloc(sizeof *outcome);
  bool ok = true;
  for (int i = 0; ok && i < NF_COUNT(shapes); i += target->setup.compiles_per_shape ? 4 : 1) {
    char key[32], cells[POSITIONS + 1] = "";
    for (int k = 0; ok && k < nf_min(shapes[i][1], POSITIONS); k++) {
      nf_case c = {{cell(nf_case_input(sample), shapes[i], k)}, .repeat = 1};
      ok =
          nf_now() < budget->deadline &&
          nf_trial_run_case(budget->trial, &c, outcome, budget->error) &&
          !(outcome->failure_count && outcome->failures[0].slice < 0); // crashes would make it slow
      cells[k] = (char)(!ok || outcome->failure_count ? 'x' : outcome->judged ? '.' : '-');
      nf_case_free(&c);
    }
    name_shape(key, shapes[i]);
    if (ok && strchr(cells, '.'))
      json_object_set_new(chart, key, json_string(cells));
  }
  free(outcome);
  return chart;
}

// A cell must fail several times, since a race on a GPU may fail once where it passed before.
static bool check_cell(const nf_shrink_budget *budget, nf_witness *w, bool *fails) {
  nf_outcome *outcome = nf_alloc(sizeof *outcome);
  bool ok = true;
  *fails = true;
  for (int i = 0; i < CONFIRMATIONS && *fails; i++) {
    ok = nf_trial_run_case(budget->trial, &w->c, outcome, budget->error);
    *fails = ok && outcome->failure_count;
  }
  w->failure = outcome->failures[0];
  nf_outcome_message(outcome, &w->failure, w->message);
  free(outcome);
  return ok;
}

bool nf_chart_check(const nf_shrink_budget *budget, const nf_target_desc *target,
                    const nf_known_entry *entry, nf_witness **found) {
  bool ok = true, fails = false;
  *found = NULL;
  if (!entry->chart || !is_movable(entry->sample) ||
      strcmp(nf_text_at(entry->chart, "device"), target->device) != 0)
    return true;
  nf_witness *w = nf_alloc(sizeof *w);
  for (int i = 0; ok && !fails && i < NF_COUNT(shapes) && nf_now() < budget->deadline; i++) {
    char key[32];
    name_shape(key, shapes[i]);
    const char *cells = nf_text_at(entry->chart, key);
    for (int k = 0; ok && !fails && k < nf_min(shapes[i][1], POSITIONS) && cells[k]; k++) {
      nf_case_free(&w->c);
      w->c = (nf_case){{cell(nf_case_input(entry->sample), shapes[i], k)}, .repeat = 1};
      ok = cells[k] != '.' || check_cell(budget, w, &fails);
    }
  }
  w->is_regression = w->is_minimal = true;
  nf_copy_text(w->boundary, sizeof w->boundary,
               "this passed when a known finding with these values was accepted");
  if (fails)
    *found = w;
  else
    nf_witness_free(w);
  return ok;
}
