// The presets against the C library, on every pair of special values.
#include "harness/case/contract_file.h"
#include "reference/op.h"
#include "reference/values.h"
#include "reference/verdict.h"
#include "tests/unit/unit.h"

#include <math.h>

typedef struct {
  const char *preset;
  bool by_magnitude;
  nf_op op;
  float (*f32)(float, float);
  double (*f64)(double, double);
} function;

static nf_bits call(const function *fn, nf_dtype dtype, nf_bits a, nf_bits b) {
  union {
    nf_bits bits;
    float f32;
    double f64;
  } x = {a}, y = {b}, result = {0};
  if (dtype == NF_F32)
    result.f32 = fn->f32(x.f32, y.f32);
  else
    result.f64 = fn->f64(x.f64, y.f64);
  return result.bits;
}

// Returns on how many pairs the contract allows that one result alone, but for NaN's bits.
static int check_pairs(const function *fn, nf_dtype dtype) {
  const nf_format *f = &nf_formats[dtype];
  nf_contract contract;
  nf_error error;
  json_decref(nf_contract_parse(fn->preset, &contract, &error));
  contract.by_magnitude = fn->by_magnitude;
  int exact = 0;
  for (int i = 0; i < NF_SPECIAL_COUNT * NF_SPECIAL_COUNT; i++) {
    nf_bits a = nf_special(f, true, i / NF_SPECIAL_COUNT),
            b = nf_special(f, true, i % NF_SPECIAL_COUNT), pair[2];
    nf_store(f->size, pair, 0, a);
    nf_store(f->size, pair, 1, b);
    const nf_slice s = {&contract, f, nf_op_is_max(fn->op), NF_VALUE_OUTPUT, pair, 2};
    const nf_expected e = nf_reduce(&s);
    const nf_bits got = call(fn, dtype, a, b), other = got == a ? b : a;
    assert_int_equal(nf_judge(&s, &e, (nf_result){got}).kind, NF_PASS);
    exact += a == b || (nf_is_nan(f, got) && nf_is_nan(f, other)) ||
             nf_judge(&s, &e, (nf_result){other}).kind != NF_PASS ||
             (nf_is_nan(f, got) && nf_judge(&s, &e, (nf_result){0}).kind != NF_PASS);
  }
  return exact;
}

enum { PAIRS = NF_SPECIAL_COUNT * NF_SPECIAL_COUNT };

static void check_all(const function *functions, int count, int least_exact) {
  for (int i = 0; i < count; i++) {
    assert_in_range(check_pairs(&functions[i], NF_F32), least_exact, PAIRS);
    assert_in_range(check_pairs(&functions[i], NF_F64), least_exact, PAIRS);
  }
}

TEST(c99_functions) {
  const function functions[] = {{"c-fmax", false, NF_MAX, fmaxf, fmax},
                                {"c-fmax", false, NF_MIN, fminf, fmin}};
  // Open: the two pairs of unlike zeros, and a number with one of the three signalling NaNs.
  check_all(functions, 2, PAIRS - 2 - 2 * 3 * NF_SPECIAL_COUNT);
}

TEST(c23_functions) {
#if __GLIBC_PREREQ(2, 35)
  const function functions[] = {
      {"ieee-maximum", false, NF_MAX, fmaximumf, fmaximum},
      {"ieee-maximum", false, NF_MIN, fminimumf, fminimum},
      {"ieee-maximum-number", false, NF_MAX, fmaximum_numf, fmaximum_num},
      {"ieee-maximum-number", false, NF_MIN, fminimum_numf, fminimum_num},
  };
  check_all(functions, 4, PAIRS);
  const function by_magnitude[] = {
      {"ieee-maximum", true, NF_MAX, fmaximum_magf, fmaximum_mag},
      {"ieee-maximum", true, NF_MIN, fminimum_magf, fminimum_mag},
      {"ieee-maximum-number", true, NF_MAX, fmaximum_mag_numf, fmaximum_mag_num},
      {"ieee-maximum-number", true, NF_MIN, fminimum_mag_numf, fminimum_mag_num},
  };
  check_all(by_magnitude, 4, PAIRS - NF_SPECIAL_COUNT); // open: x with -x
#else
  print_message("skipped: fmaximum and its kin need glibc 2.35\n");
  skip();
#endif
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(c99_functions),
                                     cmocka_unit_test(c23_functions)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
