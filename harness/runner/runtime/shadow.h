// What the race check remembers of memory: the accesses to each word, and the ranges of copies.
#ifndef NF_PTX_SHADOW_H
#define NF_PTX_SHADOW_H

#include "order.h"
#include "unit.h"

// One instruction's access to a word, by some lanes of one warp.
typedef struct {
  const nf_line *place;
  u32 time, block, lanes;
  u32 next; // the access before it
  nf_message message;
  u32 kind; // of a write in a proof: see nf_races_next_write
  u8 warp, how;
  u8 bytes;         // a bit for each byte of the word
  bool changes : 1; // it wrote another value than was there
  bool is_safe : 1; // it is a plain read, and every thread of its block comes after all writes
} nf_access;

// The bytes that a copy, a fill or a release of memory reads or writes.
typedef struct {
  u64 start, end;
  u32 time;
  bool writes;
  const char *what;
  uintptr_t caller; // where the host's code asked for it
} nf_range_access;

extern nf_access *nf_accesses; // number 0 ends a list
extern nf_range_access *nf_ranges;
extern size_t nf_range_count;

void nf_shadow_reset(void);
// The head of the list of the word at this address, latest first.
u32 *nf_shadow_word(u64 address);
// The same, or NULL if nothing near it has been accessed.
const u32 *nf_shadow_find(u64 address);
void nf_shadow_push(u32 *head, nf_access access);
// Removes the access that `link` points to.
void nf_shadow_drop(u32 *link);
void nf_shadow_add_range(nf_range_access range);

#endif
