// What a thread does with others: warp operations, barriers and waits.
#include "../internal.h"
#include "races.h"

#define EACH_LANE(lane, lanes)                                                                     \
  for (u32 rest_##lane = (lanes), lane; /* NOLINT(bugprone-macro-parentheses): a name */           \
       rest_##lane && ((lane) = (u32)__builtin_ctz(rest_##lane), true);                            \
       rest_##lane &= rest_##lane - 1)

static void pass_shuffles(void *const data[NF_WARP], unsigned lanes) {
  const u32 undefined = 0x01010101U * nf_undefined_byte();
  const u32 count = ((const nf_shuffles *)data[__builtin_ctz(lanes)])->count;
  EACH_LANE(lane, lanes) {
    nf_shuffles *own = data[lane];
    if (own->count != count)
      nf_runner_unmodelled("lanes that meet in shuffles of different code");
    for (u32 i = 0; i < count; i++) {
      const u32 source = own->items[i].source;
      own->items[i].received =
          (lanes >> source) & 1 ? ((const nf_shuffles *)data[source])->items[i].given : undefined;
    }
  }
}

void nf_ptx_shuffle(nf_shuffles *s) {
  bool has_one_mask = true;
  for (u32 i = 1; i < s->count; i++)
    has_one_mask &= s->items[i].mask == s->items[0].mask;
  if (has_one_mask) {
    nf_block_sync_warp(s->items[0].mask, pass_shuffles, s);
    return;
  }
  for (u32 i = 0; i < s->count; i++) {
    nf_shuffles alone = {1, {s->items[i]}};
    nf_ptx_shuffle(&alone);
    s->items[i] = alone.items[0];
  }
}

typedef struct {
  s64 given;
  nf_redux op;
  u32 received;
} operand;

static void reduce_values(void *const data[NF_WARP], unsigned lanes) {
  const operand *first = data[__builtin_ctz(lanes)];
  s64 all = first->given;
  EACH_LANE(lane, lanes & (lanes - 1)) {
    const s64 one = ((const operand *)data[lane])->given;
    const s64 by_op[] = {
        all + one, one < all ? one : all, one > all ? one : all, all & one, all | one, all ^ one};
    all = by_op[first->op];
  }
  EACH_LANE(lane, lanes) { ((operand *)data[lane])->received = (u32)all; }
}

u32 nf_ptx_redux(u32 mask, nf_redux op, s64 value) {
  operand own = {value, op};
  nf_block_sync_warp(mask, reduce_values, &own);
  return own.received;
}

static void match_values(void *const data[NF_WARP], unsigned lanes) {
  while (lanes) {
    const s64 value = ((const operand *)data[__builtin_ctz(lanes)])->given;
    u32 same = 0;
    EACH_LANE(lane, lanes) { same |= (u32)(((const operand *)data[lane])->given == value) << lane; }
    EACH_LANE(lane, same) { ((operand *)data[lane])->received = same; }
    lanes &= ~same;
  }
}

u32 nf_ptx_match(u32 mask, u64 value) {
  operand own = {(s64)value};
  nf_block_sync_warp(mask, match_values, &own);
  return own.received;
}

u32 nf_ptx_match_all(u32 mask, u64 value) {
  const u32 same = nf_ptx_match(mask, value);
  return same == nf_runner_ballot(mask, true) ? same : 0;
}

// Nothing promises that lanes meet, so a proof does not count on it.
u32 nf_ptx_converge(u32 place) { return nf_ptx_is_proving() ? 0 : nf_block_converge(place); }

u32 nf_ptx_barrier(nf_barrier kind, u32 id, u32 count, bool predicate, bool is_aligned,
                   const nf_line *place) {
  if (id >= NF_NAMED_BARRIERS || count % NF_WARP || count > NF_MAX_THREADS ||
      (kind == NF_BARRIER_arrive && !count))
    nf_ptx_fault("illegal instruction: a barrier's number is over 15, or its count is not of whole "
                 "warps",
                 place);
  const int votes =
      nf_block_barrier(id, (int)count, kind != NF_BARRIER_arrive,
                       predicate != (kind == NF_BARRIER_and), is_aligned ? place : NULL);
  return kind == NF_BARRIER_and ? !votes : kind == NF_BARRIER_or ? votes != 0 : (u32)votes;
}

// Brent's cycle detection: the read to watch for is replaced at each power of two.
void nf_ptx_check_spin(nf_thread *t, u64 address, u64 value) {
  if (t->spin_reads && address == t->watched && value == t->watched_value) {
    nf_block_poll(!NF_IS_IN(NF_shared, address));
    return;
  }
  t->spin_reads++;
  if (!(t->spin_reads & (t->spin_reads - 1))) {
    t->watched = address;
    t->watched_value = value;
  }
}

// A fence that names neither direction has both.
void nf_ptx_fence(nf_thread *t, u32 how) {
  if (t->regions != nf_ptx_regions)
    nf_races_fence(t, how & (NF_RELEASES | NF_ACQUIRES) ? how : how | NF_RELEASES | NF_ACQUIRES);
  nf_ptx_check_spin(t, 0, 0);
}

void nf_ptx_depend(nf_thread *t, bool waits) {
  if (t->regions != nf_ptx_regions)
    nf_races_depend(t, waits);
}

void nf_ptx_after_atomic(nf_thread *t, u64 address, u64 value, bool may_spin) {
  if (may_spin)
    nf_ptx_check_spin(t, address, value);
  nf_runner_yield();
}

u64 nf_ptx_clock(void) {
  static u64 now;
  return now += 1000;
}
