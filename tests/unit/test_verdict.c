// Each rule of a contract, with a result that it allows and one that it refuses.
#include "harness/base/text.h"
#include "harness/base/util.h"
#include "harness/case/contract_file.h"
#include "harness/case/notation.h"
#include "reference/sieve.h"
#include "reference/values.h"
#include "reference/verdict.h"
#include "tests/unit/unit.h"

#define RULES(text) "{\"format\": 1, " text "}"
#define SNAN "bits:0x7f800001"
#define LOWEST "-3.4028235e38"

static const struct {
  const char *contract;
  nf_op op;
  const char *slice, *value;
  int64_t index;
  nf_verdict verdict;
} examples[] = {
    {"numpy", NF_MAXLOC, "1 3 2", "3", 1, {NF_PASS}},
    {"numpy", NF_MINLOC, "1 3 2", "1", 0, {NF_PASS}},
    {"numpy", NF_MAX, "1 3 2", "2", 1, {NF_WRONG_VALUE}},
    {"numpy", NF_MAX, "1 3 2", "3", -7, {NF_PASS}},
    {"numpy", NF_ARGMAX, "1 3 2", "nan", 1, {NF_PASS}},
    {"numpy", NF_ARGMAX, "1 3 2", "3", 2, {NF_WRONG_INDEX}},
    {"numpy", NF_MAXLOC, "1 3 2", "3", 2, {NF_WRONG_INDEX}},
    {"numpy", NF_MAXLOC, "1 3 2", "3", 3, {NF_INDEX_OUT_OF_RANGE}},
    {"numpy", NF_ARGMAX, "1 3 2", "3", INT64_MIN, {NF_INDEX_OUT_OF_RANGE}},
    {"numpy", NF_MAX, "1 2", "nan", 0, {NF_NAN_RETURNED}},
    {"numpy", NF_MAX, "", "5", 0, {NF_PASS}},
    // NaN
    {"numpy", NF_MAXLOC, "1 nan nan", "-nan", 1, {NF_PASS}},
    {"numpy", NF_MAXLOC, "1 nan nan", "nan", 2, {NF_WRONG_TIE}},
    {"numpy", NF_MAXLOC, "1 nan", "nan", 0, {NF_WRONG_INDEX}},
    {"numpy", NF_MAX, "1 nan", "1", 0, {NF_NAN_DROPPED}},
    {"numpy", NF_ARGMIN, "1 " SNAN, "0", 0, {NF_NAN_DROPPED}},
    {"numpy-nan", NF_MAXLOC, "nan -inf", "-inf", 1, {NF_PASS}},
    {"numpy-nan", NF_ARGMAX, "nan -inf", "0", 0, {NF_NAN_RETURNED}},
    {"numpy-nan", NF_MAX, "nan 1", "nan", 0, {NF_NAN_RETURNED}},
    {"cxx", NF_MIN, "nan 1", "nan", 0, {NF_PASS}},
    {"cxx", NF_MIN, "nan 1", "1", 0, {NF_NAN_DROPPED}},
    {"cxx", NF_MIN, "1 nan", "nan", 0, {NF_NAN_RETURNED}},
    {"cxx", NF_ARGMIN, "nan nan", "0", 1, {NF_WRONG_TIE}},
    {"cxx", NF_MIN, "1 nan 0", "1", 0, {NF_PASS}},
    {"cxx", NF_MIN, "1 nan 0", "7", 0, {NF_VALUE_NOT_IN_SLICE, true}},
    {RULES("\"nan\": \"not-allowed\""), NF_MAXLOC, "1 nan", "7", 9, {NF_INDEX_OUT_OF_RANGE, true}},
    // Nothing to choose from
    {"numpy-nan", NF_MAXLOC, "nan nan", "nan", 1, {NF_PASS}},
    {"numpy-nan", NF_MAX, "nan nan", "-inf", 0, {NF_NAN_DROPPED}},
    {"numpy-nan", NF_MAXLOC, "nan nan", "nan", 2, {NF_INDEX_OUT_OF_RANGE, true}},
    {RULES("\"nan\": \"skip\""), NF_MIN, "nan", "inf", 0, {NF_VALUE_NOT_IN_SLICE, true}},
    {RULES("\"nan\": \"skip\", \"all_nan\": {\"value\": \"losing-inf\", \"index\": -1}"),
     NF_MINLOC,
     "nan",
     "inf",
     -1,
     {NF_PASS}},
    {RULES("\"nan\": \"skip\", \"all_nan\": {\"index\": -1}"),
     NF_ARGMIN,
     "nan",
     "0",
     0,
     {NF_WRONG_INDEX}},
    {RULES("\"empty\": {\"value\": \"losing-finite\", \"index\": 1}"),
     NF_MAXLOC,
     "",
     LOWEST,
     1,
     {NF_PASS}},
    {RULES("\"empty\": {\"value\": \"losing-finite\"}"),
     NF_MAXLOC,
     "",
     "-inf",
     1,
     {NF_WRONG_VALUE}},
    {RULES("\"empty\": {\"index\": 1}"), NF_MAXLOC, "", "0", 0, {NF_WRONG_INDEX}},
    // Ties and zeros
    {"numpy", NF_ARGMAX, "2 1 2", "0", 2, {NF_WRONG_TIE}},
    {"c-fmax", NF_ARGMAX, "2 1 2", "0", 2, {NF_PASS}},
    {RULES("\"ties\": \"last\""), NF_ARGMAX, "2 1 2", "0", 2, {NF_PASS}},
    {RULES("\"ties\": \"last\""), NF_ARGMAX, "2 1 2", "0", 0, {NF_WRONG_TIE}},
    {RULES("\"base\": \"numpy\", \"nan_ties\": \"last\""),
     NF_ARGMAX,
     "nan nan",
     "0",
     0,
     {NF_WRONG_TIE}},
    {"numpy", NF_MAXLOC, "-0 0", "0", 0, {NF_PASS}},
    {"numpy", NF_MAXLOC, "-0 0", "0", 1, {NF_WRONG_TIE}},
    {"ieee-maximum", NF_MAXLOC, "-0 0", "0", 1, {NF_PASS}},
    {"ieee-maximum", NF_MAX, "-0 0", "-0", 0, {NF_ZERO_SIGN}},
    {"ieee-maximum", NF_MIN, "0 -0", "0", 0, {NF_ZERO_SIGN}},
    {"cxx", NF_MIN, "0 -0", "-0", 0, {NF_ZERO_SIGN}},
    {RULES("\"zeros\": \"equal\""), NF_MAXLOC, "0 -0", "-0", 1, {NF_PASS}},
    {RULES("\"zeros\": \"equal\""), NF_MAXLOC, "0 -0", "-0", 0, {NF_VALUE_INDEX_MISMATCH}},
    // Subnormals
    {"numpy", NF_MAX, "0 1e-45", "0", 0, {NF_WRONG_VALUE}},
    {RULES("\"base\": \"numpy\", \"subnormals\": \"may-flush\""),
     NF_MAXLOC,
     "0 1e-45",
     "0",
     0,
     {NF_PASS}},
    {RULES("\"base\": \"numpy\", \"subnormals\": \"may-flush\""),
     NF_MAXLOC,
     "0 1e-45",
     "1e-45",
     1,
     {NF_PASS}},
    {RULES("\"base\": \"numpy\", \"subnormals\": \"may-flush\""),
     NF_MAXLOC,
     "-1e-45 0",
     "-1e-45",
     0,
     {NF_PASS}},
    {RULES("\"base\": \"numpy\", \"subnormals\": \"may-flush\""),
     NF_ARGMAX,
     "0 -1e-45",
     "0",
     1,
     {NF_WRONG_TIE}},
    {RULES("\"subnormals\": \"may-flush-f32\""), NF_MAX, "0 1e-40", "0", 0, {NF_PASS}},
    {RULES("\"subnormals\": \"may-flush\""), NF_MAX, "0 2e-38", "0", 0, {NF_WRONG_VALUE}},
    // NaN's bits
    {"ieee-maximum", NF_MAX, SNAN " 1", "nan", 0, {NF_PASS}},
    {"ieee-maximum", NF_MAX, SNAN, SNAN, 0, {NF_PASS}},
    {"ieee-maximum", NF_MAX, SNAN " 1", SNAN, 0, {NF_NAN_BITS}},
    {RULES("\"base\": \"numpy\", \"nan_bits\": \"canonical\""),
     NF_MAX,
     "nan",
     "bits:0x7fffffff",
     0,
     {NF_PASS}},
    {RULES("\"base\": \"numpy\", \"nan_bits\": \"canonical\""),
     NF_MAX,
     "nan",
     "nan",
     0,
     {NF_NAN_BITS}},
    {RULES("\"base\": \"numpy\", \"nan_bits\": \"input\""),
     NF_MAX,
     "-nan nan",
     "-nan",
     0,
     {NF_PASS}},
    {RULES("\"base\": \"numpy\", \"nan_bits\": \"input\""),
     NF_MAX,
     "-nan nan",
     "nan",
     0,
     {NF_NAN_BITS}},
    {"c-fmax", NF_MAX, "5 " SNAN " 1", "1", 0, {NF_PASS}},
    {"c-fmax", NF_ARGMAX, "5 " SNAN, "0", 2, {NF_INDEX_OUT_OF_RANGE, true}},
    {"ieee-maximum-number", NF_MAX, "5 " SNAN, "nan", 0, {NF_NAN_RETURNED}},
    // The initial value, magnitudes and the index base
    {RULES("\"initial\": \"losing-finite\""), NF_MAXLOC, "-inf", LOWEST, 1, {NF_PASS}},
    {RULES("\"initial\": \"losing-finite\""), NF_MAX, "-inf", "-inf", 0, {NF_WRONG_VALUE}},
    {RULES("\"initial\": 0"), NF_MAX, "-1 2", "0", 0, {NF_WRONG_VALUE}},
    {RULES("\"initial\": 0"), NF_MAX, "", "1", 0, {NF_WRONG_VALUE}},
    {RULES("\"initial\": \"losing-finite\""), NF_MAX, "nan", LOWEST, 0, {NF_PASS}},
    {RULES("\"initial\": \"losing-finite\""), NF_MAX, "nan 1", LOWEST, 0, {NF_NOT_EXTREME, true}},
    {RULES("\"by_magnitude\": true"), NF_MAXLOC, "2 -3", "3", 1, {NF_PASS}},
    {RULES("\"by_magnitude\": true"), NF_ARGMAX, "2 -3", "0", 0, {NF_WRONG_INDEX}},
    {RULES("\"index_base\": 1"), NF_ARGMAX, "1 2", "0", 2, {NF_PASS}},
    {RULES("\"index_base\": 1"), NF_ARGMAX, "2 1", "0", 0, {NF_INDEX_OUT_OF_RANGE}},
    // Where the contract is silent
    {RULES("\"name\": \"silent\""), NF_MAXLOC, "1 nan 5", "nan", 1, {NF_PASS}},
    {RULES("\"name\": \"silent\""), NF_MAXLOC, "1 nan 5", "5", 2, {NF_PASS}},
    {RULES("\"name\": \"silent\""), NF_MAXLOC, "1 nan 5", "1", 0, {NF_NOT_EXTREME, true}},
    {RULES("\"name\": \"silent\""), NF_ARGMAX, "1 nan 5", "0", 0, {NF_NOT_EXTREME, true}},
    {RULES("\"name\": \"silent\""), NF_MAXLOC, "1 nan 5", "5", 1, {NF_VALUE_INDEX_MISMATCH, true}},
    {RULES("\"name\": \"silent\""), NF_MAX, "1 nan 5", "7", 0, {NF_VALUE_NOT_IN_SLICE, true}},
    {RULES("\"name\": \"silent\""), NF_ARGMAX, "1 nan 5", "0", -1, {NF_INDEX_OUT_OF_RANGE, true}},
    {RULES("\"name\": \"silent\""), NF_MAX, "1 5", "1", 0, {NF_WRONG_VALUE}},
};

static nf_bits number(const char *text) {
  nf_bits x = 0;
  nf_error error;
  assert_true(nf_number_parse(&nf_formats[NF_F32], text, &x, &error));
  return x;
}

static nf_slice slice_of(const char *rules, nf_op op, const char *text, nf_contract *contract,
                         uint32_t elements[8]) {
  nf_error error;
  nf_words words = {0};
  json_t *written = nf_contract_parse(rules, contract, &error);
  assert_non_null(written);
  json_decref(written);
  nf_words_split(&words, text, &error);
  for (int k = 0; k < words.count; k++)
    elements[k] = (uint32_t)number(words.items[k]);
  nf_slice s = {contract, &nf_formats[NF_F32], nf_op_is_max(op), nf_ops[op]->outputs,
                elements, words.count};
  nf_words_free(&words);
  return s;
}

TEST(each_rule_passes_and_fails) {
  unsigned kinds = 0;
  for (int i = 0; i < NF_COUNT(examples); i++) {
    nf_contract contract;
    uint32_t elements[8];
    const nf_slice s =
        slice_of(examples[i].contract, examples[i].op, examples[i].slice, &contract, elements);
    const nf_expected e = nf_reduce(&s);
    const nf_verdict verdict =
        nf_judge(&s, &e, (nf_result){number(examples[i].value), examples[i].index});
    if (!nf_same_verdict(verdict, examples[i].verdict))
      fail_msg("%s [%s]: %s %s", examples[i].contract, examples[i].slice, nf_severity(verdict),
               nf_kinds[verdict.kind].name);
    kinds |= 1U << verdict.kind;
  }
  assert_int_equal(kinds, (1U << NF_UNSTABLE) - 1);
}

TEST(only_silence_makes_a_change_unstable) {
  nf_contract contract;
  uint32_t elements[8];
  const nf_result first = {number("5"), 0}, nan = {number("nan"), 1}, tied = {number("5"), 2};
  nf_slice s = slice_of(RULES("\"name\": \"silent\""), NF_MAXLOC, "5 nan 5", &contract, elements);
  nf_expected e = nf_reduce(&s);
  assert_true(nf_is_unstable(&s, &e, first, nan));
  assert_false(nf_is_unstable(&s, &e, first, tied));
  s = slice_of("c-fmax", NF_MAXLOC, "5 nan 5", &contract, elements);
  e = nf_reduce(&s);
  assert_false(nf_is_unstable(&s, &e, first, tied));
}

static nf_contract random_contract(nf_rng *rng) {
  nf_contract c = {.nan = nf_below(rng, 5),
                   .ties = nf_below(rng, 3),
                   .nan_ties = nf_below(rng, 3),
                   .zeros = nf_below(rng, 3),
                   .subnormals = nf_below(rng, 2),
                   .nan_bits = nf_below(rng, 4),
                   .signalling = nf_below(rng, 2),
                   .by_magnitude = nf_one_in(rng, 4),
                   .index_base = nf_one_in(rng, 4)};
  c.all_nan.value.kind = nf_below(rng, 5);
  c.empty.value.kind = nf_below(rng, 5);
  c.initial.kind = nf_one_in(rng, 4) ? NF_CONSTANT_LOSING_FINITE : NF_CONSTANT_NONE;
  return c;
}

// Under any contract, the reference's own answer passes, and one with its index moved outside
// fails.
TEST(the_reference_passes_its_own_verdict) {
  nf_rng rng = {1};
  int selections = 0;
  for (int i = 0; i < 200000; i++) {
    const nf_contract contract = random_contract(&rng);
    nf_bits elements[5];
    const nf_slice s = {&contract,          &nf_formats[nf_below(&rng, NF_DTYPE_COUNT)],
                        nf_one_in(&rng, 2), 1 + (unsigned)nf_below(&rng, 3),
                        elements,           nf_below(&rng, 6)};
    for (int k = 0; k < s.length; k++)
      nf_store(s.format->size, elements, k,
               nf_special(s.format, true, (int)nf_below(&rng, NF_SPECIAL_COUNT)));
    const nf_expected e = nf_reduce(&s);
    if (!e.has_value)
      continue;
    assert_int_equal(
        nf_judge(&s, &e, (nf_result){e.value, e.has_index ? e.index : contract.index_base}).kind,
        NF_PASS);
    if (e.has_index && s.outputs & NF_INDEX_OUTPUT) {
      selections++;
      assert_int_equal(nf_judge(&s, &e, (nf_result){e.value, e.index + s.length}).kind,
                       NF_INDEX_OUT_OF_RANGE);
    }
  }
  assert_true(selections > 50000);
}

// A contract that lets subnormals flush goes past the sieve, and with none there it means the same.
TEST(the_sieve_changes_no_answer) {
  nf_rng rng = {9};
  for (int i = 0; i < 30000; i++) {
    nf_contract contract = random_contract(&rng);
    static nf_bits elements[3 * NF_BLOCK];
    nf_bits x = 0;
    // A few have several blocks, and a last one that may be shorter than a chunk.
    const int64_t length = i % 16
                               ? NF_CHUNK - 2 + nf_below(&rng, 340)
                               : (1 + nf_below(&rng, 2)) * NF_BLOCK + nf_below_log(&rng, NF_BLOCK);
    const nf_slice s = {&contract,          &nf_formats[nf_below(&rng, NF_DTYPE_COUNT)],
                        nf_one_in(&rng, 2), 1 + (unsigned)nf_below(&rng, 3),
                        elements,           length};
    const int64_t changes = 1 + nf_below_log(&rng, 200),
                  background = nf_below(&rng, NF_SPECIAL_COUNT);
    for (int k = 0; k < s.length; k++) {
      x = nf_special(s.format, true,
                     (int)(nf_below(&rng, s.length) < changes ? nf_below(&rng, NF_SPECIAL_COUNT)
                                                              : background));
      x = nf_below(&rng, 4 * s.length) < changes ? nf_random(&rng) & (2 * s.format->sign - 1) : x;
      nf_store(s.format->size, elements, k, nf_is_subnormal(s.format, x) ? s.format->sign : x);
    }
    contract.subnormals = NF_SUBNORMALS_KEPT;
    const nf_expected sifted = nf_reduce(&s);
    contract.subnormals = NF_SUBNORMALS_MAY_FLUSH;
    const nf_expected plain = nf_reduce(&s);
    assert_int_equal(sifted.by, plain.by);
    assert_memory_equal(&sifted.value, &plain.value, sizeof plain - offsetof(nf_expected, value));
  }
}

TEST(the_sieve_tells_the_least_numbers_apart) {
  nf_rng rng = {10};
  for (int i = 0; i < 20000; i++) {
    nf_contract contract = random_contract(&rng);
    contract.subnormals = NF_SUBNORMALS_KEPT;
    nf_bits elements[100];
    const nf_slice s = {&contract,          &nf_formats[nf_below(&rng, NF_DTYPE_COUNT)],
                        nf_one_in(&rng, 2), 1 + (unsigned)nf_below(&rng, 3),
                        elements,           NF_CHUNK + nf_below(&rng, 60)};
    int64_t bar = INT64_MIN, first = -1, last = -1;
    for (int64_t k = 0, x = 0; k < s.length; k++) {
      if (k == 0 || nf_one_in(&rng, 30))
        x = nf_below(&rng, 6);
      nf_store(s.format->size, elements, k, (x % 2 ? s.format->sign : 0) | (nf_bits)x / 2);
      const int64_t rank = nf_worst_rank(&s, nf_element(&s, k));
      first = rank > bar || k == 0 ? k : first;
      last = rank >= bar ? k : last;
      bar = nf_max(bar, rank);
    }
    const nf_expected e = nf_reduce(&s);
    assert_true(e.bar == bar && e.first == first && e.last == last);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_rule_passes_and_fails),
                                     cmocka_unit_test(the_sieve_changes_no_answer),
                                     cmocka_unit_test(the_sieve_tells_the_least_numbers_apart),
                                     cmocka_unit_test(only_silence_makes_a_change_unstable),
                                     cmocka_unit_test(the_reference_passes_its_own_verdict)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
