#include "reference/shares.h"
#include "tests/unit/unit.h"

// One element leads, and the rest are each just too small to be live.
TEST(the_bound_on_a_softmax_is_a_number_at_any_length) {
  const nf_sharing r = {NF_SHARE, .roundoff = 0x1p-24};
  for (int bits = 0; bits <= 40; bits++) {
    const double length = ldexp(1, bits), term = exp(-17), dead = (length - 1) * term;
    nf_totals t = {0};
    nf_set_sum(&r, 1 + dead, 1, dead, length, &t);
    t.growth = expm1(t.error);
    assert_true(t.growth < 0.07);
    assert_true(nf_allowed_error(&(nf_contract){0}, nf_due_of(&r, &t, 0, 1)) >= 0);
    assert_true(nf_allowed_error(&(nf_contract){0}, nf_due_of(&r, &t, -INFINITY, 0)) >= 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_bound_on_a_softmax_is_a_number_at_any_length)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
