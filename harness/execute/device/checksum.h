// The checksum of a call's inputs and their padding: the sum of their 4-byte words, each with an
// odd weight. The poison (the padding's value) adds nothing, and no change of one word is missed.
#ifndef NF_CHECKSUM_H
#define NF_CHECKSUM_H

#include "harness/execute/device/thread_state.h"

// What an element adds. `change` is its XOR with the poison; `address` counts elements from x.
NF_ALWAYS_INLINE uint64_t nf_checksum_term(int size, nf_bits change, int64_t address) {
  const uint32_t factor = 0x9e3779b2, each = size < 4 ? 4 / size : 1,
                 word = size < 4 ? (uint32_t)(address >> (size == 1 ? 2 : 1))
                                 : (uint32_t)address * (size / 4),
                 weight = word * factor + 0x2545f491;
  return (uint64_t)((uint32_t)change << (uint32_t)address % each * 8 * size) * weight +
         (size == 8 ? (change >> 32) * (uint32_t)(weight + factor) : 0);
}

NF_ALWAYS_INLINE uint64_t nf_checksum_of(int size, const nf_thread_state *s, nf_bits x,
                                         int64_t address) {
  return nf_checksum_term(size, x ^ s->poison, address);
}

// Repeats an element to fill eight bytes.
NF_ALWAYS_INLINE uint64_t nf_widen(int size, nf_bits x) {
  for (int bits = 8 * size; bits < 64; bits *= 2)
    x |= x << bits;
  return x;
}
NF_ALWAYS_INLINE uint64_t nf_wide_poison(const nf_thread_state *s) {
  return nf_widen(s->format.size, s->poison);
}

// The margin is all that follows the outputs in a frame, except the gapless part of the input.
NF_ALWAYS_INLINE int64_t nf_margin_count(int size, const nf_task *t) {
  return (t->frame_bytes - t->outputs_end - (t->dense_end - t->dense)) / size;
}
NF_ALWAYS_INLINE int64_t nf_margin_address(int size, const nf_task *t, int64_t number) {
  const int64_t at = t->outputs_end + number * size;
  return (at + (at < t->dense ? 0 : t->dense_end - t->dense) - t->input) / size;
}

// Returns this thread's part of the margin's checksum.
NF_ALWAYS_INLINE uint64_t nf_read_margin(int size, const nf_thread_state *s) {
  uint64_t sum = 0;
#pragma nounroll
  for (int64_t i = s->thread, count = nf_margin_count(size, s->task); i < count; i += s->threads) {
    const int64_t address = nf_margin_address(size, s->task, i);
    sum += nf_checksum_of(size, s, nf_load(size, s->input, address), address);
  }
  return sum;
}

typedef uint64_t nf_pack __attribute__((vector_size(16)));

// Here the address counts 16-byte packs.
NF_ALWAYS_INLINE uint64_t nf_checksum_pack(nf_pack change, int64_t address) {
  return nf_checksum_term(8, change[0], 2 * address) +
         nf_checksum_term(8, change[1], 2 * address + 1);
}

enum { NF_READ_PARTS = 4 };

// Returns the checksum of parts `from` to `to`, of NF_READ_PARTS, of this thread's share.
NF_ALWAYS_INLINE uint64_t nf_read_all(const nf_thread_state *s, int from, int to) {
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
      sum += nf_checksum_pack(ahead[k] ^ poison, i + k * NF_BLOCK_THREADS);
  }
#pragma unroll 2
  for (int64_t i = start + spans * SPAN + s->thread; to == NF_READ_PARTS && i < end;
       i += s->threads)
    sum += nf_checksum_pack(packs[i] ^ poison, i);
  return sum;
}

#endif
