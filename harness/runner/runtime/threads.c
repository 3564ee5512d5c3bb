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
    nf_block_meet(s->items[0].mask, pass_shuffles, s);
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
} share;

static void reduce_shares(void *const data[NF_WARP], unsigned lanes) {
  const share *first = data[__builtin_ctz(lanes)];
  s64 all = first->given;
  EACH_LANE(lane, lanes & (lanes - 1)) {
    const s64 one = ((const share *)data[lane])->given;
    const s64 by_op[] = {
        all + one, one < all ? one : all, one > all ? one : all, all & one, all | one, all ^ one};
    all = by_op[first->op];
  }
  EACH_LANE(lane, lanes) { ((share *)data[lane])->received = (u32)all; }
}

u32 nf_ptx_redux(u32 mask, nf_redux op, s64 value) {
  share own = {value, op};
  nf_block_meet(mask, reduce_shares, &own);
  return own.received;
}

static void match_shares(void *const data[NF_WARP], unsigned lanes) {
  while (lanes) {
    const s64 value = ((const share *)data[__builtin_ctz(lanes)])->given;
    u32 same = 0;
    EACH_LANE(lane, lanes) { same |= (u32)(((const share *)data[lane])->given == value) << lane; }
    EACH_LANE(lane, same) { ((share *)data[lane])->received = same; }
    lanes &= ~same;
  }
}

u32 nf_ptx_match(u32 mask, u64 value) {
  share own = {(s64)value};
  nf_block_meet(mask, match_shares, &own);
  return own.received;
}

u32 nf_ptx_match_all(u32 mask, u64 value) {
  const u32 same = nf_ptx_match(mask, value);
  return same == nf_runner_ballot(mask, true) ? same : 0;
}

u32 nf_ptx_converge(u32 place) { return nf_block_converge(place); }

u32 nf_ptx_barrier(nf_barrier kind, u32 id, u32 count, bool predicate, const nf_line *place) {
  if (id >= NF_BARRIERS || count % NF_WARP || count > NF_MAX_THREADS ||
      (kind == NF_BARRIER_arrive && !count))
    nf_ptx_fault("illegal instruction: a barrier's number is over 15, or its count is not of whole "
                 "warps",
                 place);
  const int votes = nf_block_barrier(id, (int)count, kind != NF_BARRIER_arrive,
                                     predicate != (kind == NF_BARRIER_and));
  return kind == NF_BARRIER_and ? !votes : kind == NF_BARRIER_or ? votes != 0 : (u32)votes;
}

// Brent's way to find a cycle: the look that is watched for changes at each power of two.
void nf_ptx_look(nf_thread *t, u64 address, u64 value) {
  if (t->looks && address == t->watched && value == t->watched_value) {
    nf_block_poll(!NF_IS_IN(NF_shared, address));
    return;
  }
  t->looks++;
  if (!(t->looks & (t->looks - 1))) {
    t->watched = address;
    t->watched_value = value;
  }
}

void nf_ptx_fence(nf_thread *t, bool is_in_block) {
  if (t->regions != nf_ptx_regions)
    nf_races_fence(t, is_in_block);
  nf_ptx_look(t, 0, 0);
}

void nf_ptx_after_atomic(nf_thread *t, u64 address, u64 value, bool is_a_look) {
  if (is_a_look)
    nf_ptx_look(t, address, value);
  nf_runner_yield();
}

u64 nf_ptx_clock(void) {
  static u64 now;
  return now += 1000;
}
