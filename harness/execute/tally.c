#include "harness/execute/tally.h"

#include "harness/base/text.h"

void nf_tally_skip(nf_tally *tally, const char *reason, int64_t slices) {
  int i = 0;
  while (i + 1 < NF_COUNT(tally->skips) && tally->skips[i].slices &&
         strcmp(tally->skips[i].reason, reason) != 0)
    i++;
  if (!tally->skips[i].slices)
    nf_copy_text(tally->skips[i].reason, sizeof tally->skips[i].reason, reason);
  tally->skips[i].slices += slices;
  tally->skipped += slices;
}

void nf_tally_count(nf_tally *tally, const nf_spec *spec, const nf_outcome *outcome) {
  tally->cases++;
  for (int i = 0; outcome->reply && i < outcome->reply->comparison_count && i < NF_MOST_COMPARISONS;
       i++)
    tally->comparisons[i] |= outcome->reply->comparisons[i];
  int64_t rest = outcome->skipped;
  for (int rule = 0; rule < NF_ALL_SKIP_RULES; rest -= outcome->skipped_by[rule++])
    if (outcome->skipped_by[rule])
      nf_tally_skip(tally, nf_skip_reasons[rule], outcome->skipped_by[rule]);
  if (rest)
    nf_tally_skip(tally, outcome->skip_reason, rest);
  const int64_t open = outcome->skipped - (outcome->calls ? rest : 0);
  if (nf_is_arithmetic(spec->op) && outcome->judged + open) {
    tally->shares_judged += (double)outcome->judged / (double)(outcome->judged + open);
    tally->shares_open += (double)open / (double)(outcome->judged + open);
  }
  if (!outcome->judged)
    return;
  tally->judged += outcome->judged;
  tally->on_device += outcome->on_device * outcome->judged;
  tally->on_both += outcome->on_both * outcome->judged;
  tally->elements += nf_has_named_sizes(spec->op) ? (int64_t)nf_count_elements(spec, true)
                                                  : nf_view_count(&spec->view);
  tally->ops |= nf_bit(spec->op);
  tally->dtypes |= 1U << spec->dtype;
  tally->layouts |= nf_spec_needs(spec) | (nf_view_is_whole(&spec->view) ? NF_TAKES_ALL_AXES : 0);
  tally->has_nan |= outcome->judged_nan;
  tally->longest = nf_max(tally->longest, nf_view_length(&spec->view));
  tally->most_rows = nf_max(tally->most_rows, nf_view_slices(&spec->view));
}

void nf_tally_add(nf_tally *tally, const nf_tally *more) {
  tally->cases += more->cases;
  for (int i = 0; i < NF_MOST_COMPARISONS; i++)
    tally->comparisons[i] |= more->comparisons[i];
  tally->judged += more->judged;
  tally->shares_judged += more->shares_judged;
  tally->shares_open += more->shares_open;
  tally->on_device += more->on_device;
  tally->on_both += more->on_both;
  tally->elements += more->elements;
  tally->ops |= more->ops;
  tally->dtypes |= more->dtypes;
  tally->layouts |= more->layouts;
  tally->has_nan |= more->has_nan;
  tally->longest = nf_max(tally->longest, more->longest);
  tally->most_rows = nf_max(tally->most_rows, more->most_rows);
  for (int i = 0; i < NF_COUNT(more->skips) && more->skips[i].slices; i++)
    nf_tally_skip(tally, more->skips[i].reason, more->skips[i].slices);
}
