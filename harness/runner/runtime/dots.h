// The arithmetic of a tensor core, bit for bit as an H100 does it.
#ifndef NF_PTX_DOTS_H
#define NF_PTX_DOTS_H

#include "integers.h"

// As PTX spells them. The integers come last.
// clang-format off
#define NF_EACH_ELEMENT(X)                                                                         \
  X(f16, 16) X(bf16, 16) X(tf32, 32) X(f32, 32) X(e4m3, 8) X(e5m2, 8) X(f64, 64) X(s4, 4)          \
  X(u4, 4) X(s8, 8) X(u8, 8) X(s32, 32)
// clang-format on

#define NF_ELEMENT(name, bits) NF_ELEMENT_##name,
typedef enum { NF_EACH_ELEMENT(NF_ELEMENT) } nf_element_type;
#undef NF_ELEMENT

static inline u32 nf_element_bits(nf_element_type type) {
#define NF_ELEMENT(name, bits) bits,
  static const u8 all[] = {NF_EACH_ELEMENT(NF_ELEMENT)};
#undef NF_ELEMENT
  return all[type];
}

enum { NF_MOST_ROWS = 32, NF_MOST_COLUMNS = 256, NF_MOST_DEPTH = 64 };

// A product of `m` by `k` elements and `k` by `n`, which is added to `m` by `n` sums.
typedef struct {
  u32 m, n, k;
  nf_element_type a, b, sum;
  bool saturates;
  bool is_of_warpgroup; // wgmma, which alone has hardware for 8-bit floats
  bool is_negated;
  bool takes_two_steps; // each half of the depth is added and rounded by itself
} nf_product;

// `a` and `sums` are by rows, and `b` is by columns.
void nf_multiply(const nf_product *p, const u64 *a, const u64 *b, u64 *sums);
// Whether any product so far has been of tf32.
extern bool nf_has_multiplied_tf32;
double nf_element_value(nf_element_type type, u64 bits);

#endif
