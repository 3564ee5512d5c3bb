// Properties of recipes, and of the cases that they make.
#include "harness/case/case_file.h"
#include "harness/case/domains.h"
#include "harness/case/extras.h"
#include "harness/case/mutate.h"
#include "reference/values.h"
#include "tests/unit/unit.h"

enum { EVERYTHING = (NF_TAKES_EMPTY << 1) - 1 };

// For the op that takes the user's.
static nf_signature signature;
static const char signature_text[] =
    "x: T[rows, 2 * n] strided, w: f16[n] finite, p: f32[rows, n] probabilities, "
    "ids: i32[rows] in 0..n - 1 | -100, ends: i64[rows + 1] offsets to n, k: i32 in 1..n, "
    "eps: f32 = 1e-5 -> x, y: T[rows, k]";

static nf_limits random_limits(nf_rng *rng) {
  unsigned takes = (unsigned)nf_below(rng, EVERYTHING + 1);
  int64_t least = !(takes & NF_TAKES_EMPTY) + nf_below_log(rng, 20),
          rows = !(takes & NF_TAKES_EMPTY) + nf_below_log(rng, 4);
  const nf_mask one_op = nf_bit((int)nf_below(rng, nf_op_count));
  return (nf_limits){one_op | nf_bit((int)nf_below(rng, nf_op_count)),
                     nf_bit((int)nf_below(rng, NF_FLOAT_COUNT)) |
                         (nf_mask)nf_below(rng, 1 << NF_DTYPE_COUNT),
                     takes | (takes & NF_TAKES_AXIS_SETS ? NF_TAKES_ANY_AXIS : 0),
                     {least, least + nf_below_log(rng, 5000), 1 + nf_below_log(rng, 8)},
                     {rows, rows + nf_below_log(rng, 100), 1},
                     1024 + nf_below_log(rng, 1 << 15),
                     .signature = signature};
}

static nf_recipe random_recipe(nf_rng *rng) {
  uint8_t bytes[sizeof(nf_recipe)];
  for (size_t i = 0; i < sizeof bytes; i++)
    bytes[i] = (uint8_t)nf_random(rng);
  return nf_recipe_from_bytes(bytes, (size_t)nf_below(rng, 2 * sizeof bytes) % (sizeof bytes + 1));
}

// Generating is checked by the sanitizers: the buffer has exactly the size that the spec needs.
TEST(any_bytes_make_a_call_within_the_limits) {
  nf_rng rng = {5};
  nf_error error;
  for (int i = 0; i < 12000; i++) {
    const nf_limits limits = random_limits(&rng);
    bool has_calls = true;
    for (nf_op op = 0; op < nf_op_count; op++) {
      nf_spec least = nf_spec_within(&limits, op, NF_F64);
      has_calls &= !(limits.ops & nf_bit(op)) || !nf_least_call(&limits, &least);
    }
    if (!has_calls)
      continue;
    nf_recipe recipe = random_recipe(&rng);
    if (i % 2)
      nf_mutate(&recipe, &limits, &(nf_pace){.row_weight = 16}, &rng);
    nf_input input = nf_recipe_input(&recipe, &limits);
    const char *refusal = nf_limits_refusal(&limits, &input.spec);
    if (refusal)
      fail_msg("round %d: %s", i, refusal);
    if (!nf_extras_check(&input, &error))
      fail_msg("round %d: %s", i, error.text);
    if (nf_is_arithmetic(input.spec.op) && !nf_is_in_domains(&input, nf_signature_of(&input.spec)))
      fail_msg("round %d: an input is outside its domain", i);
    nf_input_free(&input);
  }
}

static nf_limits small = {0,      (1 << NF_DTYPE_COUNT) - 1, EVERYTHING, {0, 60, 1}, {0, 12, 1},
                          1 << 20};

TEST(a_case_survives_its_file) {
  nf_rng rng = {6};
  nf_error error;
  for (int i = 0; i < 3000; i++) {
    nf_case c = {.before = (int)nf_below_log(&rng, 3), .repeat = 1 + (int)nf_below(&rng, 3)}, back;
    for (int k = 0; k <= c.before; k++) {
      nf_recipe recipe = {0};
      nf_mutate(&recipe, &small, &(nf_pace){0}, &rng);
      c.calls[k] = nf_recipe_input(&recipe, &small);
    }
    char *text = nf_case_print(&c);
    json_t *object = nf_json_parse(text, strlen(text), &error);
    if (!nf_case_from_json(object, &back, &error))
      fail_msg("%s\n%s", error.text, text);
    assert_int_equal(back.before, c.before);
    assert_int_equal(back.repeat, c.repeat);
    for (int k = 0; k <= c.before; k++) {
      assert_memory_equal(&back.calls[k].spec, &c.calls[k].spec,
                          offsetof(nf_spec, schedule) + sizeof(uint32_t));
      assert_memory_equal(back.calls[k].spec.params, c.calls[k].spec.params,
                          sizeof c.calls[k].spec.params);
      for (int part = nf_first_part(&c.calls[k].spec); part < nf_part_count(&c.calls[k]); part++)
        for (int64_t at = 0; at < nf_view_count(&nf_part(&c.calls[k], part)->spec.view); at++)
          assert_int_equal(nf_input_at(nf_part(&back.calls[k], part), at),
                           nf_input_at(nf_part(&c.calls[k], part), at));
    }
    json_decref(object);
    free(text);
    nf_case_free(&c);
    nf_case_free(&back);
  }
}

TEST(scatter_puts_each_element_at_its_address) {
  nf_rng rng = {7};
  unsigned layouts = 0;
  for (int i = 0; i < 5000; i++) {
    nf_recipe recipe = {0};
    nf_mutate(&recipe, &small, &(nf_pace){0}, &rng);
    const nf_view view = nf_recipe_spec(&recipe, &small).view;
    const int64_t count = nf_view_count(&view);
    int64_t *slices = nf_alloc((size_t)count * 8),
            *memory = nf_alloc((size_t)nf_view_span(&view) * 8);
    for (int64_t at = 0; at < count; at++)
      slices[at] = nf_view_address(&view, at) + 1;
    nf_view_scatter(&view, 8, slices, memory);
    int64_t used = 0;
    for (int64_t address = 0; address < nf_view_span(&view); address++) {
      assert_true(memory[address] == 0 || memory[address] == address + 1);
      used += memory[address] != 0;
    }
    assert_true(used == count || (nf_view_needs(&view) & NF_TAKES_BROADCAST));
    layouts |= nf_view_needs(&view);
    free(slices);
    free(memory);
  }
  assert_int_equal(layouts, EVERYTHING);
}

TEST(each_size_gets_its_share) {
  nf_rng rng = {8};
  const nf_limits limits = {NF_OP_MAX,       NF_DTYPE_F32,    0,
                            {1, NF_HUGE, 1}, {1, NF_HUGE, 1}, NF_DEFAULT_MAX_BYTES};
  nf_pace pace = {.row_weight = 16};
  nf_recipe recipe = {0};
  double total = 0, long_axes = 0;
  int64_t most_rows = 0;
  for (int i = 0; i < 200000; i++) {
    nf_mutate(&recipe, &limits, &pace, &rng);
    const nf_spec spec = nf_recipe_spec(&recipe, &limits);
    const double cost = (double)nf_pace_weight(&pace, &spec) + 4096;
    nf_pace_charge(&pace, &spec, cost);
    total += cost;
    long_axes += nf_view_length(&spec.view) > 1 << 24 ? cost : 0;
    most_rows = nf_max(most_rows, nf_view_slices(&spec.view));
  }
  assert_in_range((int)(100 * long_axes / total), 8, 20);
  assert_true(most_rows > 1 << 18);
}

// The next case of a run that is paced by estimates.
static nf_spec next_spec(nf_recipe *recipe, const nf_limits *limits, nf_pace *pace, nf_rng *rng) {
  nf_mutate(recipe, limits, pace, rng);
  const nf_spec spec = nf_recipe_spec(recipe, limits);
  nf_pace_charge(pace, &spec, nf_estimated_seconds(pace, &spec));
  return spec;
}

TEST(every_split_of_the_highest_rank_comes_without_a_dim_of_one) {
  nf_rng rng = {10};
  const nf_limits limits = {NF_OP_MAX,       NF_DTYPE_F32,    EVERYTHING,
                            {0, NF_HUGE, 1}, {0, NF_HUGE, 1}, 1 << 20};
  nf_pace pace = {.row_weight = 16};
  nf_recipe recipe = {0};
  unsigned splits = 0;
  for (int i = 0; i < 200000; i++) {
    const nf_spec spec = next_spec(&recipe, &limits, &pace, &rng);
    int above_one = 0;
    for (int d = 0; d < spec.view.rank; d++)
      above_one += spec.view.shape[d] > 1;
    splits |= above_one == NF_MAX_RANK ? 1U << __builtin_popcount(spec.view.axes) : 0;
  }
  assert_int_equal(splits >> 1, (1U << NF_MAX_RANK) - 1); // from one axis reduced to all
}

TEST(a_limit_on_the_rows_starves_no_size) {
  static const int64_t most_rows[] = {2, 16, 5000, 65535, 1 << 20};
  nf_rng rng = {12};
  for (int k = 0; k < 2 * NF_COUNT(most_rows); k++) {
    const nf_limits limits = {
        NF_OP_MAX,           NF_DTYPE_F32, 0, {1, NF_HUGE, 1}, {1, most_rows[k / 2], 1},
        NF_DEFAULT_MAX_BYTES};
    nf_pace pace = {.row_weight = k % 2 ? NF_RUNNER_ROW_WEIGHT : NF_ROW_WEIGHT};
    nf_recipe recipe = {0};
    double total = 0;
    for (int i = 0; i < 50000; i++) {
      const nf_spec spec = next_spec(&recipe, &limits, &pace, &rng);
      total += nf_estimated_seconds(&pace, &spec);
    }
    for (int size_class = 0; size_class < 8; size_class++)
      assert_in_range((int)(100 * pace.spent[size_class] / total), 2, 35);
  }
}

// On the CPU runner, a run may afford just one case of that size.
TEST(the_first_of_the_widest_cases_has_more_rows_than_16_bits_count) {
  const nf_limits limits = {NF_OP_MAX,       NF_DTYPE_F32,    0,
                            {1, NF_HUGE, 1}, {1, NF_HUGE, 1}, NF_DEFAULT_MAX_BYTES};
  const nf_pace pace = {.row_weight = NF_RUNNER_ROW_WEIGHT};
  const int widest = nf_size_class(&pace, &(nf_spec){.view = nf_view_of_rows(100000, 1)});
  nf_rng rng = {11};
  for (int i = 0; i < 1000; i++) {
    nf_recipe recipe = {0};
    nf_draw_shape(&recipe, widest, &limits, &pace, &rng);
    assert_true(recipe.rows > 1 << 16);
  }
}

TEST(a_position_that_is_marked_twice_is_held_once) {
  nf_input input = {0};
  for (int i = 0; i < 6; i++)
    nf_input_add(&input, 5 - i / 2, 1);
  nf_input_normalize(&input);
  assert_true(input.mark_count == 3 && input.marks[0].position == 3 &&
              input.marks[2].position == 5);
  nf_input_free(&input);
}

int main(void) {
  if (!nf_signature_parse(signature_text, &signature, &(nf_signature_error){0}))
    return 1;
  small.ops = nf_bit(nf_op_count) - 1;
  small.signature = signature;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_position_that_is_marked_twice_is_held_once),
      cmocka_unit_test(any_bytes_make_a_call_within_the_limits),
      cmocka_unit_test(a_case_survives_its_file),
      cmocka_unit_test(scatter_puts_each_element_at_its_address),
      cmocka_unit_test(each_size_gets_its_share),
      cmocka_unit_test(a_limit_on_the_rows_starves_no_size),
      cmocka_unit_test(every_split_of_the_highest_rank_comes_without_a_dim_of_one),
      cmocka_unit_test(the_first_of_the_widest_cases_has_more_rows_than_16_bits_count)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
