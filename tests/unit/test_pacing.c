// What the engines make of timings, given made-up ones.
#include "unit.h"

#include "harness/base/util.h"
#include "harness/search/avoid.h"
#include "harness/search/reuse.h"

static const double quick = 1e-4, slow = 0.02, usual = 2e-3;

// The share of calls that keep a shape. `stalls` is how many calls in 100 are slow for no reason.
static double reused_share(nf_reuse *reuse, nf_rng *rng, bool compiles, int stalls) {
  int reused = 0, calls = 0;
  for (; calls < 20000; calls++) {
    const double first = compiles || nf_below(rng, 100) < stalls ? slow : quick;
    for (bool again = nf_reuse_begins(reuse, nf_random(rng), first, usual); again;
         calls++, reused++)
      again = nf_reuse_goes_on(reuse, nf_below(rng, 100) < stalls ? slow : quick);
  }
  return (double)reused / calls;
}

TEST(the_guess_of_a_compiler_follows_the_evidence) {
  for (int stalls = 5; stalls < 100; stalls += 15) {
    static nf_reuse reuse;
    nf_rng rng = {(uint64_t)stalls};
    assert_true(reused_share(&reuse, &rng, true, 0) > 0.9 && nf_shapes_are_costly(&reuse));
    assert_true(reused_share(&reuse, &rng, false, stalls) < 0.25 && !nf_shapes_are_costly(&reuse));
  }
}

TEST(only_cases_like_the_fatal_ones_are_avoided) {
  static nf_avoidance avoidance;
  const float values[64] = {0};
  int avoided[2] = {0};
  double busy = 0;
  for (int i = 0; i < 4000; i++) {
    const nf_spec spec = {NF_MAX, NF_F32, nf_view_of_rows(1, 1 + i % 64)};
    const bool is_fatal = nf_view_length(&spec.view) % 32 == 7;
    if (nf_avoids(&avoidance, &spec, values, busy)) {
      avoided[is_fatal]++;
      continue;
    }
    nf_avoidance_note(&avoidance, is_fatal, is_fatal ? slow : quick);
    busy += is_fatal ? slow : quick;
  }
  assert_true(avoided[false] == 0 && avoided[true] > 100);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_guess_of_a_compiler_follows_the_evidence),
      cmocka_unit_test(only_cases_like_the_fatal_ones_are_avoided),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
