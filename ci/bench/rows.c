// Faults as plain C row functions for maxloc, to time fuzzers on. `right` has none.
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
  float value;
  int64_t index;
} best;

static uint32_t bits(float x) {
  uint32_t b;
  memcpy(&b, &x, sizeof b);
  return b;
}

static bool beats(float a, float b) { return !isnan(b) && !(a <= b); }

static best scan(const float *x, int64_t from, int64_t to) {
  best b = {x[from], from};
  for (int64_t i = from + 1; i < to; i++)
    if (beats(x[i], b.value))
      b = (best){x[i], i};
  return b;
}

// The body gives the result of one row.
#define ROWS(name)                                                                                 \
  static best name##_row(const float *x, int64_t n, int64_t row, int64_t rows);                    \
  void name(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {               \
    for (int64_t row = 0; row < rows; row++) {                                                     \
      best b = name##_row(x + row * n, n, row, rows);                                              \
      value[row] = b.value;                                                                        \
      index[row] = b.index;                                                                        \
    }                                                                                              \
  }                                                                                                \
  static best name##_row(const float *x, int64_t n, __attribute__((unused)) int64_t row,           \
                         __attribute__((unused)) int64_t rows)

// Element i replaces the best so far, b, where `condition` holds.
#define TAKES_IF(name, condition)                                                                  \
  ROWS(name) {                                                                                     \
    best b = {x[0], 0};                                                                            \
    for (int64_t i = 1; i < n; i++)                                                                \
      if (condition)                                                                               \
        b = (best){x[i], i};                                                                       \
    return b;                                                                                      \
  }
#define BEATS beats(x[i], b.value)

// The true result, b, is replaced where `condition` holds.
#define ENDS_WITH(name, condition, ...)                                                            \
  ROWS(name) {                                                                                     \
    best b = scan(x, 0, n);                                                                        \
    return (condition) ? (best){__VA_ARGS__} : b;                                                  \
  }

ROWS(right) { return scan(x, 0, n); }

TAKES_IF(bare_compare, x[i] > b.value)
TAKES_IF(nan_overwritten, !(b.value >= x[i]))
TAKES_IF(nan_in_tail, BEATS && !(isnan(x[i]) && n >= 512 && i >= n / 4 * 4))
TAKES_IF(nan_in_last_lane, BEATS && !(isnan(x[i]) && i % 32 == 31 && i > 1024))
TAKES_IF(negative_nan, BEATS && !(isnan(x[i]) && signbit(x[i])))
TAKES_IF(low_payload_nan, BEATS && !(isnan(x[i]) && (bits(x[i]) & 0x7f0000) == 0))
TAKES_IF(later_nan_across_blocks, BEATS || (isnan(x[i]) && i / 4096 != b.index / 4096))
TAKES_IF(last_tie, BEATS || x[i] == b.value)
TAKES_IF(tie_in_one_thread, BEATS || (x[i] == b.value && i - b.index == 256))
TAKES_IF(tie_across_blocks, BEATS || (x[i] == b.value && i / 65536 != b.index / 65536))
TAKES_IF(zeros_ordered, BEATS || (bits(x[i]) == 0 && bits(b.value) == 0x80000000))
TAKES_IF(flushes_subnormals, BEATS && !(fabsf(x[i]) < FLT_MIN && fabsf(b.value) < FLT_MIN))
TAKES_IF(half_precision_merge,
         BEATS && !(i / 1024 != b.index / 1024 && bits(x[i]) >> 13 == bits(b.value) >> 13))
TAKES_IF(nan_after_inf, BEATS && !(b.value == INFINITY && i - b.index == 16))
TAKES_IF(whole_tiles, BEATS && !(n % 352 == 0 && i == n - 1))
TAKES_IF(one_past_a_tile, BEATS && !(n > 6144 && n % 3072 == 1 && i == n - 1))
TAKES_IF(one_length, BEATS && !(n == 768 && i >= 736))
TAKES_IF(first_of_second_block, BEATS && !(n > 10000 && i == 8192))
TAKES_IF(unaligned_head, BEATS && !(n > 2048 && i < 3 && (uintptr_t)x % 16 == 4))
TAKES_IF(large_total, BEATS && !(rows * n > 3000000 && n % 2 && i == n - 1))
TAKES_IF(row_limit, BEATS &&row < 65535)

ENDS_WITH(starts_from_zero, b.value < 0, 0, 0)
ENDS_WITH(finite_seed, b.value < -FLT_MAX, -FLT_MAX, 1)
ENDS_WITH(idle_lanes_zero, b.value<0 && n> 256 && n % 32, 0, 0)
ENDS_WITH(padded_pieces, n > 4096 && n <= 6144 && b.value == -INFINITY, b.value, 6144)
ENDS_WITH(short_index, b.index > UINT16_MAX, b.value, (uint16_t)b.index)
ENDS_WITH(split_forgets_base, b.index >= 1 << 20, b.value, b.index % (1 << 20))
ENDS_WITH(float_index, b.index > 1 << 24, b.value, (int64_t)(float)b.index)
