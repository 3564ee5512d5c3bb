// The checksum of all that follows the outputs in a frame: the sum of its 4-byte words, each with
// an odd weight. The poison adds nothing, and no change of one word is missed.
#ifndef NF_CHECKSUM_H
#define NF_CHECKSUM_H

#include "harness/execute/device/site.h"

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

// Eight bytes of one element.
NF_ALWAYS_INLINE uint64_t nf_widen(int size, nf_bits x) {
  for (int bits = 8 * size; bits < 64; bits *= 2)
    x |= x << bits;
  return x;
}
NF_ALWAYS_INLINE uint64_t nf_wide_poison(const nf_site *s) {
  return nf_widen(s->format.size, s->poison);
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

typedef uint64_t nf_pack __attribute__((vector_size(16)));

// Here the address counts packs.
NF_ALWAYS_INLINE uint64_t nf_weigh_pack(nf_pack change, int64_t address) {
  return nf_weigh(8, change[0], 2 * address) + nf_weigh(8, change[1], 2 * address + 1);
}

enum { NF_READ_PARTS = 4 };

// Reads those parts of the thread's share.
NF_ALWAYS_INLINE uint64_t nf_read_all(const nf_site *s, int from, int to) {
  enum { AHEAD = 8, SPAN = AHEAD * NF_BLOCK_THREADS };
  const nf_task *t = s->task;
  const nf_pack *packs = (const nf_pack *)s->input;
  const uint64_t poison = nf_wide_poison(s);
  const int64_t start = (t->outputs_end - t->input) / 16, end = (t->frame_bytes - t->input) / 16,
                spans = (end - start) / SPAN;
  const uint32_t blocks = (uint32_t)(s->threads / NF_BLOCK_THREADS),
                 block = (uint32_t)(s->thread / NF_BLOCK_THREADS),
                 rounds = ((uint32_t)spans + blocks - 1 - block) / blocks;
  uint64_t sum = 0;
#pragma nounroll
  for (uint32_t round = rounds * from / NF_READ_PARTS; round < rounds * to / NF_READ_PARTS;
       round++) {
    const int64_t span = round * blocks + block,
                  i = start + span * SPAN + s->thread % NF_BLOCK_THREADS;
    nf_pack ahead[AHEAD];
#pragma unroll
    for (int64_t k = 0; k < AHEAD; k++)
      ahead[k] = packs[i + k * NF_BLOCK_THREADS];
#pragma unroll
    for (int64_t k = 0; k < AHEAD; k++)
      sum += nf_weigh_pack(ahead[k] ^ poison, i + k * NF_BLOCK_THREADS);
  }
#pragma unroll 2
  for (int64_t i = start + spans * SPAN + s->thread; to == NF_READ_PARTS && i < end;
       i += s->threads)
    sum += nf_weigh_pack(packs[i] ^ poison, i);
  return sum;
}

#endif
