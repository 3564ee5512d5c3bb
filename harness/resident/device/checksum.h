// The checksum of all that follows the outputs in a frame: the sum of its 4-byte words, each with
// an odd weight. The poison adds nothing, and no change of one word is missed.
#ifndef NF_CHECKSUM_H
#define NF_CHECKSUM_H

#include "harness/resident/device/site.h"

// What some bytes add, once the poison is taken out of them. `address` counts from the input.
NF_ALWAYS_INLINE uint64_t nf_weigh(int size, nf_bits change, int64_t address) {
  const uint32_t factor = 0x9e3779b2, each = size < 4 ? 4 / size : 1,
                 word = size < 4 ? (uint32_t)(address >> (size == 1 ? 2 : 1))
                                 : (uint32_t)address * (size / 4),
                 weight = word * factor + 0x2545f491;
  return (uint64_t)((uint32_t)change << (uint32_t)address % each * 8 * size) * weight +
         (size == 8 ? (change >> 32) * (uint32_t)(weight + factor) : 0);
}

NF_ALWAYS_INLINE uint64_t nf_checksum_of(int size, const nf_site *s, nf_bits x, int64_t address) {
  return nf_weigh(size, x ^ s->poison, address);
}

// Eight bytes of the poison.
NF_ALWAYS_INLINE uint64_t nf_wide_poison(const nf_site *s) {
  uint64_t wide = s->poison;
  for (int bits = 8 * s->format.size; bits < 64; bits *= 2)
    wide |= wide << bits;
  return wide;
}

// The margin is the extras, the input and its pads, but for the solid part.
NF_ALWAYS_INLINE int64_t nf_margin_count(int size, const nf_task *t) {
  return (t->frame_bytes - t->outputs_end - (t->solid_end - t->solid)) / size;
}
NF_ALWAYS_INLINE int64_t nf_margin_address(int size, const nf_task *t, int64_t number) {
  const int64_t at = t->outputs_end + number * size;
  return (at + (at < t->solid ? 0 : t->solid_end - t->solid) - t->input) / size;
}

// Each of these is the thread's share.
NF_ALWAYS_INLINE uint64_t nf_read_margin(int size, const nf_site *s) {
  uint64_t sum = 0;
#pragma nounroll
  for (int64_t i = s->thread, count = nf_margin_count(size, s->task); i < count; i += s->threads) {
    const int64_t address = nf_margin_address(size, s->task, i);
    sum += nf_checksum_of(size, s, nf_load(size, s->input, address), address);
  }
  return sum;
}

NF_ALWAYS_INLINE uint64_t nf_read_all(const nf_site *s) {
  enum { AHEAD = 8 };
  typedef uint64_t pack __attribute__((vector_size(16)));
  const uint64_t poison = nf_wide_poison(s);
  const int64_t end = (s->task->frame_bytes - s->task->input) / 16;
  const pack *packs = (const pack *)s->input;
  int64_t i = (s->task->outputs_end - s->task->input) / 16 + s->thread;
  uint64_t sum = 0;
#pragma nounroll
  while (i + (AHEAD - 1) * s->threads < end) {
    pack ahead[AHEAD];
#pragma unroll
    for (int k = 0; k < AHEAD; k++)
      ahead[k] = packs[i + k * s->threads];
#pragma unroll
    for (int k = 0; k < AHEAD; k++, i += s->threads)
      sum +=
          nf_weigh(8, ahead[k][0] ^ poison, 2 * i) + nf_weigh(8, ahead[k][1] ^ poison, 2 * i + 1);
  }
#pragma unroll 2
  for (; i < end; i += s->threads)
    sum += nf_weigh(8, packs[i][0] ^ poison, 2 * i) + nf_weigh(8, packs[i][1] ^ poison, 2 * i + 1);
  return sum;
}

#endif
