#include "harness/finding/distil.h"

static void swap(nf_witness *a, nf_witness *b) {
  const nf_witness held = *a;
  *a = *b;
  *b = held;
}

static bool have_same_traits(const nf_witness *a, const nf_witness *b) {
  const nf_traits x = nf_traits_of(&a->c), y = nf_traits_of(&b->c);
  return nf_same_preconditions(&x, &y) && x.length == y.length && x.rows == y.rows;
}

// A known entry that is not exact has one case for all variants of its fault, so it covers any
// failure that can be minimized to that case.
static bool try_loose_entries(const nf_shrink_budget *budget, const nf_known *known,
                              const nf_target_desc *target, nf_witness *w) {
  if (!nf_known_has_any(known, target, true))
    return true;
  nf_witness *smallest = nf_witness_copy(w);
  const bool ok = nf_minimize(budget, smallest, NF_KEEP_VERDICT_ONLY, true);
  const nf_known_entry *entry = nf_known_match(known, target, smallest);
  if (entry && !entry->is_exact)
    swap(w, smallest);
  nf_witness_free(smallest);
  return ok;
}

bool nf_distil(const nf_shrink_budget *budget, const nf_known *known, const nf_target_desc *target,
               nf_witness *w, nf_witness **form) {
  nf_witness *own = *form = nf_witness_copy(w);
  if (!nf_minimize(budget, w, NF_KEEP_NUMBERS, true) ||
      (!have_same_traits(w, own) && !nf_minimize(budget, own, NF_KEEP_VALUE_CLASSES, true)))
    return false;
  const nf_known_entry *of_least = nf_known_match(known, target, w),
                       *of_own = nf_known_match(known, target, own);
  if (of_least && (of_own || !of_least->is_exact))
    return true;
  if (!of_own && !of_least)
    return try_loose_entries(budget, known, target, w);
  swap(w, own); // only one of the two is known, so report the one with its own values
  nf_witness_free(own);
  *form = NULL;
  return true;
}
