#include "integers.h"

u64 nf_ptx_brev(u64 a, int width) {
  u64 reversed = 0;
  for (int i = 0; i < width; i++)
    reversed = reversed << 1 | ((a >> i) & 1);
  return reversed;
}

static u64 ones(u32 count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

// In the 32-bit forms, only the low byte of a position or a length counts.
static u32 field_size(u32 size, int width) { return width == 32 ? size & 0xff : size; }

u64 nf_ptx_bfe(u64 a, u32 position, u32 length, int width, bool is_signed) {
  position = field_size(position, width);
  length = field_size(length, width);
  const u32 room = position < (u32)width ? (u32)width - position : 0;
  const u32 taken = length < room ? length : room;
  const u32 top = taken ? position + taken - 1 : (u32)width - 1;
  const u64 field = taken ? (a >> position) & ones(taken) : 0;
  return is_signed && length && (a >> top) & 1 ? field | ~ones(taken) : field;
}

u64 nf_ptx_bfi(u64 field, u64 base, u32 position, u32 length, int width) {
  position = field_size(position, width);
  if (position >= (u32)width)
    return base;
  const u64 mask = ones(field_size(length, width)) << position;
  return (base & ~mask) | (field << position & mask);
}

u32 nf_ptx_bfind(u64 a, int width, bool is_signed, bool as_shift) {
  a = (is_signed && (a >> (width - 1)) & 1 ? ~a : a) & ones((u32)width);
  if (!a)
    return ~0U;
  const int highest = 63 - __builtin_clzll(a);
  return (u32)(as_shift ? width - 1 - highest : highest);
}

u32 nf_ptx_fns(u32 mask, u32 base, s32 offset) {
  if (offset == INT32_MIN)
    return 0;
  if (offset == 0)
    return base < 32 && (mask >> base) & 1 ? base : ~0U;
  const u32 step = offset > 0 ? 1 : ~0U;
  for (u32 at = base, left = (u32)offset * step; at < 32; at += step)
    if ((mask >> at) & 1 && --left == 0)
      return at;
  return ~0U;
}

u32 nf_ptx_bmsk(u32 position, u32 length) { return (u32)(ones(length) << position); }

static s32 part(u32 word, int which, int width, bool is_signed) {
  return (s32)nf_ptx_bfe(word, (u32)(which * width), (u32)width, 32, is_signed);
}

u32 nf_ptx_dot(u32 a, u32 b, int count, bool a_is_signed, bool b_is_signed) {
  s32 sum = 0;
  for (int i = 0; i < count; i++)
    sum += part(a, i, 32 / count, a_is_signed) * part(b, i, 8, b_is_signed);
  return (u32)sum;
}

u32 nf_ptx_halves(char op, u32 a, u32 b, bool is_signed, bool relu) {
  u32 result = 0;
  for (int i = 0; i < 2; i++) {
    const s32 x = part(a, i, 16, is_signed), y = part(b, i, 16, is_signed);
    const s32 z = op == '+' ? x + y : (x < y) == (op == '<') ? x : y;
    result |= (u32)(u16)(relu && z < 0 ? 0 : z) << 16 * i;
  }
  return result;
}
