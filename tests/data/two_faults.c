// A row max with the two faults that FIRST and SECOND name. Most lose elements in ways that look
// alike once they are minimized. With HIDE_FIRST, only the second shows, and only where the first
// does not.
#include <math.h>
#include <nanfuzz/target.h>
#include <stdbool.h>
#include <stdlib.h>

#define FAULTS(X)                                                                                  \
  X("first-nan", n > 1 && i == 0 && isnan(v))                                                      \
  X("last-nan-of-long", n > 1024 && i == n - 1 && isnan(v))                                        \
  X("nan-at-77", i == 77 && isnan(v))                                                              \
  X("nan-in-late-rows", row > 64 && isnan(v))                                                      \
  X("nan-in-short", n <= 512 && isnan(v))                                                          \
  X("every-nan", isnan(v))                                                                         \
  X("third", i == 2)                                                                               \
  X("odd-tail", n > 4 && i >= n - n % 4)                                                           \
  X("last-of-long", n > 300 && i == n - 1)                                                         \
  X("end-of-tile", i % 256 == 255)                                                                 \
  X("subnormals", fpclassify(v) == FP_SUBNORMAL)                                                   \
  X("infinity", v == INFINITY)                                                                     \
  X("negatives", i > 0 && v < 0)

// From 1, or 0 for none.
static int fault_named(const char *variable) {
  const char *name = getenv(variable);
  int number = 0;
#define FIND(own, condition)                                                                       \
  if (number++, name && strcmp(name, own) == 0)                                                    \
    return number;
  FAULTS(FIND)
  return 0;
}

static bool loses(int fault, int64_t row, int64_t n, int64_t i, float v) {
  int number = 0;
#define TEST(own, condition)                                                                       \
  if (++number == fault)                                                                           \
    return (condition);
  FAULTS(TEST)
  return false;
}

static float row_max(const float *x, int64_t row, int64_t n, int first, int second) {
  float best = -INFINITY;
  for (int64_t i = 0; i < n; i++)
    if ((isnan(x[i]) || x[i] > best) && !loses(first, row, n, i, x[i]) &&
        !loses(second, row, n, i, x[i]))
      best = x[i];
  return best;
}

static nf_status reduce(const nf_call *call) {
  const int first = fault_named("FIRST"), second = fault_named("SECOND");
  const bool hides_first = getenv("HIDE_FIRST");
  const float *x = call->input->data;
  float *value = call->value->data;
  for (int64_t row = 0, n = call->length; row < call->rows; row++, x += n) {
    value[row] = row_max(x, row, n, first, second);
    if (!hides_first)
      continue;
    const float right = row_max(x, row, n, 0, 0), alone = row_max(x, row, n, first, 0);
    if (alone != right && !(isnan(alone) && isnan(right)))
      value[row] = right;
  }
  return NF_OK;
}

static const nf_target targets[] = {
    {.name = "both", .reduce = reduce, .ops = NF_OP_MAX, .dtypes = NF_DTYPE_F32}};

NF_PLUGIN(targets)
