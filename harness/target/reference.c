// The user's own reference: a second target, on the CPU, whose results are right.
#include "harness/target/catalog.h"
#include "harness/target/entries.h"

static bool attach(nf_target_desc *target, const nf_target_desc *reference, nf_error *error) {
  if (reference->unavailable)
    return nf_cannot_test(error, "%s", reference->unavailable);
  nf_setup *setup = &target->setup;
  setup->is_diff = setup->has_reference = true;
  setup->other = reference->setup.worker;
  setup->limits.takes &= reference->setup.limits.takes;
  setup->gpus.count = 0;
  return true;
}

bool nf_add_reference(nf_catalog *catalog, int which, nf_error *error) {
  const nf_choices *given = catalog->choices;
  nf_limits *limits = &catalog->items[which].setup.limits;
  nf_mask judged = 0; // by a reference
  for (nf_op op = 0; op < nf_op_count; op++)
    judged |= nf_family_of(op)->needs_reference ? limits->ops & nf_bit(op) : 0;
  if (catalog->is_adding_reference || (!given->reference && !judged))
    return true;
  if (!given->reference && judged != limits->ops) {
    limits->ops &= ~judged;
    return true;
  }
  if (!given->reference)
    return nf_bad_input(error, "%s needs --reference FILE:FUNCTION, which says what is right",
                        nf_op_name(nf_first_bit(judged)));
  if (nf_bit_count(judged) != 1 || !nf_names_function(given->reference))
    return nf_bad_input(
        error, "--reference is a FILE:FUNCTION, for one --op that has none built in, such as map");
  limits->ops = judged;
  nf_choices *choices = nf_alloc(sizeof *choices);
  *choices = (nf_choices){judged,
                          limits->dtypes,
                          .device = "cpu",
                          .value_type = given->value_type,
                          .max_bytes = limits->max_bytes,
                          .timeout = given->timeout,
                          .runner = given->runner};
  const int count = catalog->count, groups = catalog->groups;
  catalog->choices = choices;
  catalog->is_adding_reference = true;
  const bool ok = nf_catalog_add(catalog, given->reference, error) &&
                  attach(&catalog->items[which], &catalog->items[count], error);
  catalog->is_adding_reference = false;
  catalog->choices = given;
  catalog->groups = groups;
  while (catalog->count > count)
    nf_catalog_drop_last(catalog);
  free(choices);
  return ok || nf_failed_in(error, "--reference");
}
