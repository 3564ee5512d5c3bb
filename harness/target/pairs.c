#include "harness/target/pairs.h"

#include "harness/base/files.h"
#include "harness/case/recipe.h"

#include <string.h>

static int group_size(const nf_catalog *catalog, int group) {
  int size = 0;
  for (int i = 0; i < catalog->count; i++)
    size += catalog->items[i]->group == group;
  return size;
}

static nf_limits common_limits(const nf_limits *a, const nf_limits *b) {
  nf_error *ignored = nf_alloc(sizeof *ignored);
  nf_limits both = *a;
  both.ops &= b->ops;
  both.dtypes &= b->dtypes;
  both.takes &= b->takes;
  both.length = nf_range_intersect(a->length, b->length);
  both.rows = nf_range_intersect(a->rows, b->rows);
  both.outputs =
      (a->outputs ? a->outputs : NF_BOTH_OUTPUTS) & (b->outputs ? b->outputs : NF_BOTH_OUTPUTS);
  both.most_ids =
      a->most_ids && b->most_ids ? nf_min(a->most_ids, b->most_ids) : a->most_ids + b->most_ids;
  if (!both.outputs || !nf_param_limits_add(&both.params, &b->params, ignored) ||
      both.length.min > both.length.max || both.rows.min > both.rows.max)
    both.ops = 0;
  for (nf_op op = NF_BASIC_COUNT; op < nf_op_count && both.dtypes; op++)
    if (both.ops & nf_bit(op) &&
        ((op == nf_kernel_op && !nf_have_same_arguments(&a->signature, &b->signature)) ||
         nf_least_call(&both, &(nf_spec){op, (nf_dtype)nf_first_bit(both.dtypes)})))
      both.ops &= ~nf_bit(op);
  free(ignored);
  return both;
}

static char *side_name(const nf_target_desc *side) {
  return side->unavailable ? nf_strdup(side->name) : nf_target_spelling(side);
}

static void add_pair(nf_catalog *catalog, const nf_target_desc *a, const nf_target_desc *b) {
  const nf_target_desc *absent = a->unavailable ? a : b->unavailable ? b : NULL;
  const nf_limits limits =
      absent ? (nf_limits){0} : common_limits(&a->setup.limits, &b->setup.limits);
  if (!absent && (!limits.ops || !limits.dtypes))
    return;
  char *first = side_name(a), *second = side_name(b);
  static nf_target_desc blank;
  nf_target_desc *pair = nf_catalog_append(catalog, &blank);
  pair->name = nf_sprintf("%s vs %s", first, second);
  free(first);
  free(second);
  if (absent) {
    pair->unavailable = nf_sprintf("%s: %s", absent->name, absent->unavailable);
    return;
  }
  pair->sides[0] = a;
  pair->sides[1] = b;
  pair->summary = nf_strdup("");
  pair->version = strcmp(a->version, b->version) == 0
                      ? nf_strdup(a->version)
                      : nf_sprintf("%s vs %s", a->version, b->version);
  pair->device = strcmp(a->device, b->device) == 0 ? nf_strdup(a->device)
                                                   : nf_sprintf("%s and %s", a->device, b->device);
  pair->contract = json_incref(a->contract);
  pair->setup = a->setup;
  pair->setup.is_diff = true;
  pair->setup.other = b->setup.worker;
  pair->setup.other.signature = limits.signature;
  pair->setup.limits = limits;
  pair->setup.gpus.count = 0;
  pair->setup.on_runner |= b->setup.on_runner;
  pair->setup.compiles_per_shape |= b->setup.compiles_per_shape;
}

bool nf_catalog_pair(nf_catalog *catalog, nf_error *error) {
  const bool by_name = group_size(catalog, 0) > 1 && group_size(catalog, 1) > 1;
  nf_target_desc **sides = catalog->sides = catalog->items;
  catalog->side_count = catalog->count;
  catalog->items = NULL;
  catalog->count = 0;
  for (nf_target_desc **a = sides; a < sides + catalog->side_count; a++)
    for (nf_target_desc **b = sides; b < sides + catalog->side_count; b++)
      if ((*a)->group == 0 && (*b)->group == 1 &&
          (!by_name || strcmp(nf_base_name((*a)->name), nf_base_name((*b)->name)) == 0))
        add_pair(catalog, *a, *b);
  return catalog->count ||
         nf_cannot_test(
             error, by_name ? "no two of these targets end in the same name and take the same calls"
                            : "the two targets have no op, dtype or shape in common");
}
