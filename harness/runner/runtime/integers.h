// PTX's integer instructions, where C has no operator for them or another idea of the result.
#ifndef NF_PTX_INTEGERS_H
#define NF_PTX_INTEGERS_H

#include <stdbool.h>
#include <stdint.h>

// PTX's own names. A float is held as its bits.
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef unsigned __int128 u128;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;
typedef __int128 s128;

#define NF_INLINE static inline __attribute__((always_inline, unused))

NF_INLINE s128 nf_clamp(s128 x, int width, bool is_signed) {
  const s128 most = ((s128)1 << (width - is_signed)) - 1, least = is_signed ? -most - 1 : 0;
  return x < least ? least : x > most ? most : x;
}

NF_INLINE u32 nf_low_bits(u32 count) { return count >= 32 ? ~0U : (1U << count) - 1; }

// Division by zero is unspecified. These are a GPU's results. Inlined, they are slow to compile.
#define NF_NOINLINE static __attribute__((noinline, const, unused))
NF_NOINLINE s64 nf_signed_div(s64 a, s64 b) {
  return b == 0 ? -1 : b == -1 ? (s64)(0 - (u64)a) : a / b;
}
NF_NOINLINE s64 nf_signed_rem(s64 a, s64 b) { return b == 0 ? -1 : b == -1 ? 0 : a % b; }
NF_NOINLINE u64 nf_unsigned_div(u64 a, u64 b) { return b == 0 ? UINT64_MAX : a / b; }
NF_NOINLINE u64 nf_unsigned_rem(u64 a, u64 b) { return b == 0 ? UINT64_MAX : a % b; }

// a + b + in, and its carry. A subtraction adds the complement, and 1 for no borrow.
NF_INLINE u64 nf_carry(bool *out, u64 a, u64 b, bool in, int width) {
  const u128 sum = width == 32 ? (u128)(u32)a + (u32)b + in : (u128)a + b + in;
  *out = sum >> width;
  return (u64)sum;
}

NF_INLINE s64 nf_low_24(u32 x, bool is_signed) {
  return is_signed ? (s32)(x << 8) >> 8 : (s64)(x & 0xffffff);
}

NF_INLINE u32 nf_funnel_l(u32 low, u32 high, u32 by) {
  return (u32)(((u64)high << 32 | low) << by >> 32);
}
NF_INLINE u32 nf_funnel_r(u32 low, u32 high, u32 by) {
  return (u32)(((u64)high << 32 | low) >> by);
}
NF_INLINE u32 nf_clamp_shift(u32 by) { return by > 32 ? 32 : by; }
NF_INLINE u32 nf_wrap_shift(u32 by) { return by % 32; }

NF_INLINE u32 nf_lop3(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
  for (int i = 0; i < 8; i++)
    result |= (table >> i) & 1 ? (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c) : 0;
  return result;
}

NF_INLINE u32 nf_prmt(u32 a, u32 b, u32 selectors) {
  u32 result = 0;
  for (int i = 0; i < 4; i++, selectors >>= 4) {
    const u8 byte = (u8)(((u64)b << 32 | a) >> 8 * (selectors & 7));
    result |= (u32)(selectors & 8 ? (u8)((s8)byte >> 7) : byte) << 8 * i;
  }
  return result;
}

// The selectors of each mode of prmt, for 3, 2, 1 and 0.
#define NF_f4e 0x6543543243213210U
#define NF_b4e 0x0123701267015670U
#define NF_rc8 0x3333222211110000U
#define NF_ecl 0x3333322232113210U
#define NF_ecr 0x3210221011100000U
#define NF_rc16 0x3232101032321010U

// integers.c
u64 nf_ptx_brev(u64 a, int width);
u64 nf_ptx_bfe(u64 a, u32 position, u32 length, int width, bool is_signed);
u64 nf_ptx_bfi(u64 field, u64 base, u32 position, u32 length, int width);
u32 nf_ptx_bfind(u64 a, int width, bool is_signed, bool as_shift);
u32 nf_ptx_fns(u32 mask, u32 base, s32 offset);
u32 nf_ptx_bmsk(u32 position, u32 length);
// The dot product of the `count` parts of a with as many bytes of b.
u32 nf_ptx_dot(u32 a, u32 b, int count, bool a_is_signed, bool b_is_signed);
// On both halves: '+', '<' for min or '>' for max.
u32 nf_ptx_halves(char op, u32 a, u32 b, bool is_signed, bool relu);

#endif
