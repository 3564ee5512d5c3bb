// Numbers and ranges as text.
#include "harness/base/util.h"
#include "harness/case/limits.h"
#include "harness/case/notation.h"
#include "tests/unit/unit.h"

static nf_error error;

static nf_bits parsed(nf_dtype dtype, const char *text) {
  nf_bits x = 0;
  if (!nf_number_parse(&nf_formats[dtype], text, &x, &error))
    fail_msg("%s", error.text);
  return x;
}

TEST(every_number_prints_and_parses_back) {
  nf_rng rng = {2};
  for (nf_dtype dtype = 0; dtype < NF_DTYPE_COUNT; dtype++) {
    const nf_format *f = &nf_formats[dtype];
    for (nf_bits i = 0; i < (f->size == 1 ? 256 : f->size == 2 ? 65536 : 5000); i++) {
      nf_bits x = f->size <= 2 ? i : nf_random(&rng) >> (64 - 8 * f->size);
      assert_int_equal(parsed(dtype, nf_number_print(f, x).text), x);
    }
  }
}

TEST(rounding_is_that_of_the_hardware) {
  nf_rng rng = {3};
  for (int i = 0; i < 200000; i++) {
    // Exponents around f32's whole range; half of them exactly between two floats.
    nf_bits wide = (nf_random(&rng) & 0x800fffffffffffff) | (nf_bits)(860 + nf_below(&rng, 291))
                                                                << 52,
            got;
    wide = i % 2 ? wide : (wide >> 29 << 29) | 1U << 28;
    float narrow = (float)nf_to_double(&nf_formats[NF_F64], wide);
    uint32_t expected;
    memcpy(&expected, &narrow, sizeof expected);
    bool fits = nf_from_double(&nf_formats[NF_F32], nf_to_double(&nf_formats[NF_F64], wide), &got);
    assert_int_equal(fits, !nf_is_inf(&nf_formats[NF_F32], expected));
    assert_true(!fits || got == expected);
  }
}

TEST(decimals_are_rounded_once) {
  assert_int_equal(parsed(NF_F16, "1.00048828125"), 0x3c00); // a tie, to even
  assert_int_equal(parsed(NF_F16, "1.000488281250000000000000001"), 0x3c01);
  assert_int_equal(parsed(NF_F16, "1.00146484375"), 0x3c02);
  assert_int_equal(parsed(NF_F8E4M3, "464"), 0x7e);
  assert_int_equal(parsed(NF_F32, "-0"), 0x80000000);
  assert_int_equal(parsed(NF_F32, "0x1.8p1"), 0x40400000);
  assert_int_equal(parsed(NF_BF16, "-Infinity"), 0xff80);
}

TEST(decimals_near_a_tie_are_read_as_strtof_reads_them) {
  nf_rng rng = {5};
  for (int i = 0; i < 20000; i++) {
    const nf_format *f = &nf_formats[NF_F32];
    const nf_bits below = (nf_bits)nf_below(&rng, (int64_t)nf_largest(f));
    char text[64];
    snprintf(text, sizeof text, "%.*e", 7 + i % 24,
             (nf_to_double(f, below) + nf_to_double(f, below + 1)) / 2);
    const float narrow = strtof(text, NULL);
    uint32_t expected;
    memcpy(&expected, &narrow, sizeof expected);
    assert_int_equal(parsed(NF_F32, text), expected);
  }
}

TEST(what_a_dtype_cannot_hold_is_refused) {
  const struct {
    nf_dtype dtype;
    const char *text;
  } refused[] = {{NF_F8E4M3, "inf"},  {NF_F8E4M3, "465"},       {NF_F16, "65520"}, {NF_F32, "1e39"},
                 {NF_F64, "1e999"},   {NF_F16, "bits:0x10000"}, {NF_F32, "1,5"},   {NF_F32, ""},
                 {NF_F32, "bits:0x"}, {NF_F32, "nan(1)"}};
  for (int i = 0; i < NF_COUNT(refused); i++) {
    nf_bits x;
    assert_false(nf_number_parse(&nf_formats[refused[i].dtype], refused[i].text, &x, &error));
    assert_non_null(strstr(error.text, refused[i].text));
  }
}

TEST(ranges_intersect_to_their_common_members) {
  nf_rng rng = {4};
  for (int i = 0; i < 5000; i++) {
    nf_range r[2];
    for (int k = 0; k < 2; k++)
      r[k] = (nf_range){nf_below(&rng, 20), 20 + nf_below(&rng, 100), 1 + nf_below(&rng, 12)};
    const nf_range both = nf_range_intersect(r[0], r[1]);
    for (int n = 0; n < 130; n++)
      assert_int_equal(nf_range_has(both, n), nf_range_has(r[0], n) && nf_range_has(r[1], n));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_number_prints_and_parses_back),
      cmocka_unit_test(rounding_is_that_of_the_hardware),
      cmocka_unit_test(decimals_are_rounded_once),
      cmocka_unit_test(decimals_near_a_tie_are_read_as_strtof_reads_them),
      cmocka_unit_test(what_a_dtype_cannot_hold_is_refused),
      cmocka_unit_test(ranges_intersect_to_their_common_members)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
