// Asynchronous copies, and the barriers in shared memory that wait for them.
#include "../internal.h"
#include "kernel.h"

#include <stdlib.h>
#include <string.h>

static void copy(nf_thread *t, u8 *to, const u8 *from, u32 bytes, const nf_line *place) {
  memcpy(to, from, bytes);
  if (nf_ptx_tracer)
    nf_ptx_tracer->copy(t, to, from, bytes, place);
}

static void finish_small(nf_thread *t, const nf_copy *c) {
  const u8 *from[16];
  if (!c->bytes || c->bytes > 16)
    nf_ptx_fault("illegal instruction: cp.async takes 4, 8 or 16 bytes", c->place);
  const u32 unit = c->filled == c->bytes || c->from % c->bytes ? c->bytes : 1;
  const u32 filled = c->filled < c->bytes ? c->filled : c->bytes;
  for (u32 i = 0; i < filled; i += unit)
    from[i] = nf_at(t, c->from + i, unit, false, c->place);
  u8 *to = memset(nf_at(t, c->to, c->bytes, true, c->place), 0, c->bytes);
  nf_ptx_note_overwrite(to, c->bytes, true);
  for (u32 i = 0; i < filled; i += unit)
    copy(t, to + i, from[i], unit, c->place);
}

// What lies outside the tensor is filled in a load, and left out of a store.
static void finish_box(nf_thread *t, const nf_copy *c) {
  const nf_tensor_map map = nf_read_tensor_map(t, c->box, c->place);
  const bool loads = c->to;
  const u32 size = nf_map_element_size(&map);
  const u16 fill = map.fills_with_nan ? 0x7ff7 : 0;
  for (u32 offset = 0, bytes; offset < c->bytes; offset += bytes) {
    const u64 global = nf_address_in_box(&map, &c->box, offset),
              shared = nf_place_of_box(&map, loads ? c->to : c->from, offset);
    const bool is_whole = offset % 16 == 0 && global && global % 16 == 0 &&
                          nf_address_in_box(&map, &c->box, offset + 16 - size);
    bytes = is_whole ? 16 : size;
    if (global) {
      const u8 *source = nf_at(t, loads ? global : shared, bytes, false, c->place);
      copy(t, nf_at(t, loads ? shared : global, bytes, true, c->place), source, bytes, c->place);
    } else if (loads) {
      memcpy(nf_at(t, shared, size, true, c->place), (u16[]){fill, fill, fill, fill}, size);
    }
  }
}

static void finish_bulk(nf_thread *t, const nf_copy *c) {
  if (c->box.map) {
    finish_box(t, c);
    return;
  }
  for (u32 i = 0; i < c->bytes; i += 16) {
    const u8 *source = nf_at(t, c->from + i, 16, false, c->place);
    copy(t, nf_at(t, c->to + i, 16, true, c->place), source, 16, c->place);
  }
}

static void finish_oldest(nf_thread *t, bool is_bulk) {
  nf_copies *copies = &t->copies[is_bulk];
  (is_bulk ? finish_bulk : finish_small)(t, &copies->items[copies->done++ % NF_MOST_COPIES]);
}

// A copy is made as late as it may be, so that a missing wait shows.
static void defer(nf_thread *t, bool is_bulk, nf_copy c) {
  nf_copies *copies = &t->copies[is_bulk];
  if (copies->count - copies->done == NF_MOST_COPIES)
    finish_oldest(t, is_bulk);
  c.group = copies->groups;
  copies->items[copies->count++ % NF_MOST_COPIES] = c;
}

void nf_ptx_copy_async(nf_thread *t, u64 to, u64 from, u32 bytes, u32 filled,
                       const nf_line *place) {
  defer(t, false, (nf_copy){to, from, bytes, filled, 0, place});
}

void nf_ptx_wait_copies(nf_thread *t, bool are_bulk, s32 groups) {
  const nf_copies *copies = &t->copies[are_bulk];
  while (copies->done < copies->count &&
         (s32)(copies->groups - copies->items[copies->done % NF_MOST_COPIES].group) > groups)
    finish_oldest(t, are_bulk);
}

// An mbarrier's 64 bits are opaque to a kernel, so any layout will do.
typedef struct {
  u64 phase : 1, expected : 20, pending : 20;
  s64 bytes : 23;
} mbarrier;

enum { LOOKS = NF_STRONG | NF_IN_BLOCK, ARRIVES = LOOKS | NF_WRITES | NF_UPDATES | NF_RELEASES };

// Bulk copies that are made when a thread next tests their barrier.
static struct awaited {
  const mbarrier *barrier;
  nf_copy copy;
} * awaited;
static size_t awaited_count, awaited_room;

static mbarrier *mbarrier_at(nf_thread *t, u64 address, u32 how, const nf_line *place) {
  return (mbarrier *)nf_at(t, address, sizeof(mbarrier), how, place);
}

static bool take_awaited(const mbarrier *b, nf_copy *c) {
  for (size_t i = 0; i < awaited_count; i++) {
    if (awaited[i].barrier == b) {
      *c = awaited[i].copy;
      awaited[i] = awaited[--awaited_count];
      return true;
    }
  }
  return false;
}

void nf_ptx_mbarrier_init(nf_thread *t, u64 address, u32 count, const nf_line *place) {
  mbarrier *b = mbarrier_at(t, address, NF_WRITES, place);
  *b = (mbarrier){0, count, count, 0};
  while (take_awaited(b, &(nf_copy){0})) // an earlier block left them
    continue;
}

u64 nf_ptx_mbarrier_arrive(nf_thread *t, u64 address, s32 bytes, u32 count, bool drops,
                           const nf_line *place) {
  mbarrier *b = mbarrier_at(t, address, ARRIVES, place);
  const u64 phase = b->phase;
  b->bytes += bytes;
  b->expected -= drops ? count : 0;
  b->pending -= count;
  if (!b->pending && !b->bytes)
    *b = (mbarrier){!phase, b->expected, b->expected, 0};
  return phase;
}

bool nf_ptx_mbarrier_test(nf_thread *t, u64 address, u64 phase, const nf_line *place) {
  const mbarrier *b = mbarrier_at(t, address, LOOKS, place);
  for (nf_copy c; b->phase == (phase & 1) && take_awaited(b, &c);) {
    mbarrier_at(t, address, LOOKS | NF_ACQUIRES, place); // it comes after the thread that asked
    finish_bulk(t, &c);
    nf_ptx_mbarrier_arrive(t, address, -(s32)c.bytes, 0, false, place);
  }
  const bool is_over = b->phase != (phase & 1);
  if (is_over)
    mbarrier_at(t, address, LOOKS | NF_ACQUIRES, place);
  else
    nf_block_poll(false);
  return is_over;
}

static void start_bulk(nf_thread *t, nf_copy c, u64 barrier) {
  if (!barrier) {
    defer(t, true, c);
    return;
  }
  if (awaited_count == awaited_room)
    awaited =
        nf_require(realloc(awaited, (awaited_room = 2 * awaited_room + 16) * sizeof *awaited));
  awaited[awaited_count++] = (struct awaited){mbarrier_at(t, barrier, ARRIVES, c.place), c};
}

void nf_ptx_copy_bulk(nf_thread *t, u64 to, u64 from, u32 bytes, u64 barrier,
                      const nf_line *place) {
  if (bytes % 16)
    nf_ptx_fault("illegal instruction: a bulk copy's size is no multiple of 16", place);
  start_bulk(t, (nf_copy){to, from, bytes, bytes, 0, place}, barrier);
}

void nf_ptx_copy_box(nf_thread *t, u64 shared, nf_box box, u64 barrier, const nf_line *place) {
  const nf_tensor_map map = nf_read_tensor_map(t, box, place);
  if (shared % 128)
    nf_ptx_fault("misaligned address: a box in shared memory starts on 128 bytes", place);
  start_bulk(
      t,
      (nf_copy){barrier ? shared : 0, barrier ? 0 : shared, nf_box_bytes(&map), 0, 0, place, box},
      barrier);
}
