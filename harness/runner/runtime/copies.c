// Asynchronous copies, and the barriers in shared memory that wait for them.
#include "../internal.h"
#include "kernel.h"

#include <string.h>

enum { MOST_COPIES = sizeof((nf_copies){0}.items) / sizeof(nf_copy) };

static void copy(nf_thread *t, u8 *to, const u8 *from, u32 bytes, const nf_line *place) {
  memcpy(to, from, bytes);
  if (nf_ptx_tracer)
    nf_ptx_tracer->copy(t, to, from, bytes, place);
}

static void finish_oldest(nf_thread *t) {
  const nf_copy *c = &t->copies->items[t->copies->done++ % MOST_COPIES];
  const u8 *from[16];
  if (!c->bytes || c->bytes > 16)
    nf_ptx_fault("illegal instruction: cp.async takes 4, 8 or 16 bytes", c->place);
  const u32 unit = c->filled == c->bytes || c->from % c->bytes ? c->bytes : 1;
  const u32 filled = c->filled < c->bytes ? c->filled : c->bytes;
  for (u32 i = 0; i < filled; i += unit)
    from[i] = nf_at(t, c->from + i, unit, false, c->place);
  u8 *to = memset(nf_at(t, c->to, c->bytes, true, c->place), 0, c->bytes);
  for (u32 i = 0; i < filled; i += unit)
    copy(t, to + i, from[i], unit, c->place);
}

// A copy is made as late as it may be, so that a missing wait shows.
void nf_ptx_copy_async(nf_thread *t, u64 to, u64 from, u32 bytes, u32 filled,
                       const nf_line *place) {
  nf_copies *copies = t->copies;
  if (copies->count - copies->done == MOST_COPIES)
    finish_oldest(t);
  copies->items[copies->count++ % MOST_COPIES] =
      (nf_copy){to, from, bytes, filled, copies->groups, place};
}

void nf_ptx_wait_copies(nf_thread *t, s32 groups) {
  const nf_copies *copies = t->copies;
  while (copies->done < copies->count &&
         (s32)(copies->groups - copies->items[copies->done % MOST_COPIES].group) > groups)
    finish_oldest(t);
}

// An mbarrier's 64 bits are opaque to a kernel, so any layout will do.
typedef struct {
  u64 phase : 1, expected : 20, pending : 20;
  s64 bytes : 23;
} mbarrier;

static mbarrier *mbarrier_at(nf_thread *t, u64 address, const nf_line *place) {
  return (mbarrier *)nf_at(t, address, sizeof(mbarrier),
                           NF_WRITES | NF_STRONG | NF_UPDATES | NF_RELEASES | NF_IN_BLOCK, place);
}

void nf_ptx_mbarrier_init(nf_thread *t, u64 address, u32 count, const nf_line *place) {
  *mbarrier_at(t, address, place) = (mbarrier){0, count, count, 0};
}

u64 nf_ptx_mbarrier_arrive(nf_thread *t, u64 address, s32 bytes, u32 count, bool drops,
                           const nf_line *place) {
  mbarrier *b = mbarrier_at(t, address, place);
  const u64 phase = b->phase;
  b->bytes += bytes;
  b->expected -= drops ? count : 0;
  b->pending -= count;
  if (!b->pending && !b->bytes)
    *b = (mbarrier){!phase, b->expected, b->expected, 0};
  return phase;
}

bool nf_ptx_mbarrier_test(nf_thread *t, u64 address, u64 phase, const nf_line *place) {
  const bool is_over = mbarrier_at(t, address, place)->phase != (phase & 1);
  if (!is_over)
    nf_block_poll(false);
  return is_over;
}

void nf_ptx_copy_bulk(nf_thread *t, u64 to, u64 from, u32 bytes, u64 barrier,
                      const nf_line *place) {
  if (bytes % 16)
    nf_ptx_fault("illegal instruction: a bulk copy's size is no multiple of 16", place);
  for (u32 i = 0; i < bytes; i += 16) {
    const u8 *source = nf_at(t, from + i, 16, false, place);
    copy(t, nf_at(t, to + i, 16, true, place), source, 16, place);
  }
  if (barrier)
    nf_ptx_mbarrier_arrive(t, barrier, -(s32)bytes, 0, false, place);
}
