// Finds two unordered accesses to one byte, of which one changes it, unless both are strong
// (volatile, relaxed or atomic) in a scope that holds both threads. A word remembers each access
// until a later one stands for it.
#include "races.h"

#include "streams.h"

#include <string.h>

// Of the accesses to a word that differ only in their threads, it remembers this many warps'.
enum { MOST_ALIKE = 32, RECENT_READS = 4 };

static u32 launch_time, launches;
static u64 slot_offset; // keeps the shared memory of resident blocks apart
static bool has_redundant_warps, has_waited, starts_next_early, uses_host_memory;
static bool is_strict, is_exchange; // in a proof
static u32 write_kind;
static size_t first_open_range; // the ranges before it are complete

// A write is checked at the next event, since one that changed nothing counts as a read.
static struct {
  u64 address;
  u8 *at, before[16];
  u32 bytes;
  nf_access access;
} pending;

static struct {
  u64 address;
  const nf_line *place;
  nf_event when;
  u32 launch; // times start again with each call
} last_reads[NF_MAX_THREADS][RECENT_READS];
static u8 read_counts[NF_MAX_THREADS];

static u32 thread_of(const nf_access *a) { return nf_party_of(a, a->lanes).thread; }
static bool is_plain_read(const nf_access *a) { return !(a->how & (NF_WRITES | NF_STRONG)); }

// A read that bypasses the cache, or a write, cannot come before the flag that it depends on.
static u32 unordered(const nf_access *old, const nf_access *now) {
  return nf_order_unordered((nf_event){old->time, old->block, old->warp * NF_WARP}, old->lanes,
                            thread_of(now), !is_plain_read(now));
}

// A flag that is set after a fence need not be volatile where it is written.
static bool is_strong_for(const nf_access *a, const nf_access *other) {
  if (a->how & NF_STRONG)
    return !(a->how & NF_IN_BLOCK) || a->block == other->block;
  return a->message && other->how & NF_STRONG && (other->how & NF_UPDATES || !other->changes);
}

// Where lanes store together, CUDA has one of them win.
static bool store_together(const nf_access *old, const nf_access *now) {
  return (old->how & now->how & NF_WRITES) && !((old->how | now->how) & NF_UPDATES) &&
         old->place == now->place && old->block == now->block && old->warp == now->warp;
}

static bool may_conflict(const nf_access *old, const nf_access *now) {
  if (is_strict)
    return (now->changes || old->changes) && (!now->kind || now->kind != old->kind);
  const bool is_idle_store = (now->how & (NF_WRITES | NF_UPDATES)) == NF_WRITES && !now->changes;
  return (now->changes || (old->changes && !is_idle_store)) &&
         !(is_strong_for(old, now) && is_strong_for(now, old)) && !store_together(old, now);
}

// Whether the thread comes after an access that read this write's value, or wrote it again.
static bool is_observed(const nf_access *write, u32 head, const nf_access *now) {
  for (const nf_access *a = &nf_accesses[head]; a != write; a = &nf_accesses[a->next])
    if (a->bytes & write->bytes & now->bytes && (!a->changes || a->how & NF_UPDATES) &&
        unordered(a, now) != a->lanes)
      return true;
  return false;
}

// Whether the writer made the same load itself. Then the reader only repeats that load.
static bool is_redundant(const nf_access *read, const nf_access *write, u32 head) {
  if (!has_redundant_warps || read->how & NF_WRITES || read->block != write->block)
    return false;
  for (const nf_access *a = &nf_accesses[head]; a != nf_accesses; a = &nf_accesses[a->next])
    if (a->place == read->place && !(a->how & NF_WRITES) && a->block == write->block &&
        a->warp == write->warp && a->lanes & write->lanes)
      return true;
  return false;
}

static const char *hint_for(const nf_access *old, const nf_access *now) {
  nf_access strong = *now;
  strong.how |= NF_STRONG;
  return old->how & now->how & NF_STRONG ? "an atomic's scope is only its own block"
         : !unordered(old, &strong)      ? "the reader needs a fence after it has seen the flag"
                                         : NULL;
}

static void check(const nf_access *old, u32 lanes, u32 head, const nf_access *now, bool is_shared) {
  const nf_access *write = old->changes ? old : now, *other = old->changes ? now : old;
  if (!is_strict && (((old->changes || old->how & NF_UPDATES) && is_observed(old, head, now)) ||
                     is_redundant(other, write, head)))
    return;
  nf_notice_conflict((nf_conflict){nf_party_of(write, write == old ? lanes : now->lanes),
                                   nf_party_of(other, other == old ? lanes : now->lanes),
                                   old->block == now->block  ? NF_SAME_BLOCK
                                   : old->time < launch_time ? NF_OTHER_LAUNCH
                                                             : NF_OTHER_BLOCK,
                                   is_shared,
                                   !is_strict && write->how & NF_UPDATES && is_plain_read(other),
                                   is_strict ? NULL : hint_for(old, now)});
}

static int strength(const nf_access *a) {
  return !(a->how & NF_STRONG) ? 0 : a->how & NF_IN_BLOCK ? 1 : 2;
}

// Whether any later access that races with `old` must race with `now` too.
static bool stands_for(const nf_access *now, const nf_access *old) {
  if (is_strict)
    return now->kind == old->kind && now->changes >= old->changes && !unordered(old, now);
  if (has_redundant_warps && now->changes && is_plain_read(old) && old->block == now->block)
    return false;
  if (now->changes && (!strength(now) || (now->how & NF_UPDATES && old->how & NF_WRITES &&
                                          strength(old) >= strength(now))))
    return true;
  return strength(now) <= strength(old) &&
         (now->changes || (!old->changes && !((now->how ^ old->how) & NF_WRITES))) &&
         !unordered(old, now);
}

static bool is_alike(const nf_access *a, const nf_access *b) {
  return a->how == b->how && a->bytes == b->bytes && a->changes == b->changes &&
         a->place == b->place && a->kind == b->kind;
}

static bool is_of_same_step(const nf_access *a, const nf_access *b) {
  return a->time == b->time && a->block == b->block && a->warp == b->warp && is_alike(a, b);
}

// Takes in the accesses that `now` stands for, and those that its warp made with it.
static void remember(u32 *head, nf_access now) {
  u32 *older_half[MOST_ALIKE / 2], alike = 0, lanes = 0;
  for (u32 *link = head; *link;) {
    nf_access *old = &nf_accesses[*link];
    if (is_of_same_step(old, &now)) {
      lanes |= old->lanes;
      old->bytes = 0;
    } else if (old->bytes & now.bytes && stands_for(&now, old)) {
      old->bytes &= (u8)~now.bytes;
    } else if (!is_strict && is_alike(old, &now) && alike < MOST_ALIKE &&
               alike++ >= MOST_ALIKE / 2) {
      older_half[alike - 1 - MOST_ALIKE / 2] = link;
    }
    if (old->bytes)
      link = &old->next;
    else
      nf_shadow_drop(link);
  }
  if (alike == MOST_ALIKE)
    nf_shadow_drop(older_half[(7 * now.time + 3 * now.block + now.warp) % (MOST_ALIKE / 2)]);
  now.lanes |= lanes;
  nf_shadow_push(head, now);
}

static nf_message latest_message(u32 head, u8 bytes) {
  for (const nf_access *a = &nf_accesses[head]; a != nf_accesses; a = &nf_accesses[a->next])
    if (a->how & NF_WRITES && a->bytes & bytes)
      return a->message;
  return 0;
}

static void access_word(u64 address, nf_access now) {
  const bool is_shared = NF_IS_IN(NF_shared, address);
  u32 *head = nf_shadow_word(address + (is_shared ? slot_offset : 0));
  // A block's shared memory may lie where that of an earlier one did.
  while (is_shared && *head && nf_accesses[*head].block != now.block)
    nf_shadow_drop(head);
  nf_access *latest = &nf_accesses[*head];
  if (*head && latest->is_safe && is_of_same_step(latest, &now)) {
    latest->lanes |= now.lanes;
    return;
  }
  now.is_safe = is_plain_read(&now);
  const bool reads_flag = now.how & NF_UPDATES || (now.how & (NF_WRITES | NF_STRONG)) == NF_STRONG,
             keeps_message = now.how & NF_UPDATES || (now.how & NF_WRITES && !now.changes);
  const nf_message earlier = reads_flag || keeps_message ? latest_message(*head, now.bytes) : 0;
  if (reads_flag && earlier && !is_strict)
    nf_order_receive(thread_of(&now), now.how, earlier);
  if (now.how & NF_WRITES)
    now.message = nf_order_send(thread_of(&now), now.how, earlier);
  for (const nf_access *a = &nf_accesses[*head]; a != nf_accesses; a = &nf_accesses[a->next]) {
    const u32 lanes = a->bytes & now.bytes && may_conflict(a, &now) ? unordered(a, &now) : 0;
    if (lanes)
      check(a, lanes, *head, &now, is_shared);
    now.is_safe &= !a->changes || nf_order_is_before_block((nf_event){a->time, a->block});
  }
  remember(head, now);
}

static void check_ranges(u64 address, u32 bytes, const nf_access *now) {
  for (const nf_range_access *r = nf_ranges + first_open_range; r < nf_ranges + nf_range_count;
       r++) {
    if (address >= r->end || address + bytes <= r->start || !(r->writes || now->changes) ||
        !nf_order_unordered((nf_event){r->time}, 1, thread_of(now), false))
      continue;
    const nf_party parties[] = {nf_party_of_range(r), nf_party_of(now, now->lanes)};
    nf_notice_conflict((nf_conflict){parties[now->changes], parties[!now->changes]});
  }
}

static void access_bytes(u64 address, u32 bytes, const nf_access *now) {
  if (first_open_range < nf_range_count)
    check_ranges(address, bytes, now);
  for (u32 i = 0; i < bytes; i += 4)
    access_word(address + i, *now);
}

// As floats of that size, two zeros or two NaNs are one value too.
static bool is_same_value(const u8 *before, const u8 *after, u32 bytes) {
  u64 a = 0, b = 0;
  if (bytes < 2 || bytes > 8)
    return memcmp(before, after, bytes) == 0;
  memcpy(&a, before, bytes);
  memcpy(&b, after, bytes);
  const u64 magnitude = ~0ULL >> (65 - 8 * bytes), infinity = bytes == 2   ? 0x7f80
                                                              : bytes == 4 ? 0x7f800000
                                                                           : 0x7ffULL << 52;
  return a == b || !((a | b) & magnitude) ||
         ((a & magnitude) > infinity && (b & magnitude) > infinity);
}

static void flush_pending(void) {
  if (!pending.bytes)
    return;
  pending.access.changes = is_strict || !is_same_value(pending.before, pending.at, pending.bytes);
  access_bytes(pending.address, pending.bytes, &pending.access);
  pending.bytes = 0;
}

void nf_races_access(const nf_thread *t, u64 address, u8 *at, u32 bytes, u32 how,
                     const nf_line *place) {
  const u32 thread = t->warp * NF_WARP + t->lane;
  flush_pending();
  uses_host_memory |= address < NF_shared;
  const nf_event when = nf_order_now(thread);
  const nf_access now = {place,
                         when.time,
                         when.block,
                         1U << t->lane,
                         .warp = (u8)t->warp,
                         (u8)how,
                         bytes >= 4 ? 15 : (u8)(((1U << bytes) - 1) << address % 4)};
  if (!(how & NF_WRITES)) {
    last_reads[thread][read_counts[thread]++ % RECENT_READS] =
        (__typeof__(**last_reads)){address, place, when, launches};
    access_bytes(address, bytes, &now);
    return;
  }
  for (int i = 0; how & NF_UPDATES && i < RECENT_READS; i++)
    if (last_reads[thread][i].address == address && last_reads[thread][i].launch == launches &&
        nf_order_is_recent(last_reads[thread][i].when))
      nf_notice_retry_loop(last_reads[thread][i].place);
  pending.address = address;
  pending.at = at;
  pending.bytes = bytes;
  pending.access = now;
  pending.access.kind = write_kind;
  write_kind = 0;
  memcpy(pending.before, at, bytes);
}

void nf_races_fence(const nf_thread *t, u32 how) {
  flush_pending();
  nf_order_fence(t->warp * NF_WARP + t->lane, how);
}

void nf_races_depend(const nf_thread *t, bool waits) {
  const u32 thread = t->warp * NF_WARP + t->lane;
  flush_pending();
  has_waited |= waits;
  if (waits)
    nf_order_wait_for_kernel(thread);
  else
    starts_next_early |= !nf_order_has_waited(thread);
}

void nf_races_next_write(u32 kind) { write_kind = kind; }
void nf_races_next_sync_is_exchange(void) { is_exchange = true; }

static void on_sync_warp(unsigned warp, unsigned lanes) {
  flush_pending();
  if (!is_exchange)
    nf_order_sync_warp(warp, lanes);
  is_exchange = false;
}

static void on_arrive(unsigned barrier, unsigned warp, bool waits) {
  flush_pending();
  nf_order_arrive(barrier, warp, waits);
}

static void on_open(unsigned barrier, bool is_for_all) {
  flush_pending();
  nf_order_open(barrier, is_for_all);
}

static void on_diverge(const void *site, const void *other) { nf_notice_divergence(site, other); }

void nf_races_enter(int slot, bool is_new) {
  flush_pending();
  slot_offset = (u64)slot << 19;
  nf_order_enter(slot, is_new);
}

void nf_races_begin_launch(u32 time, bool has_redundant, bool is_for_proof) {
  static const nf_sync_hooks hooks = {on_sync_warp, on_arrive, on_open, on_diverge};
  nf_block_hooks = &hooks;
  launch_time = time;
  launches++;
  is_strict = is_for_proof;
  has_redundant_warps = has_redundant;
  has_waited = starts_next_early = uses_host_memory = false;
  first_open_range = nf_streams_is_alone() ? nf_range_count : 0;
  while (first_open_range < nf_range_count &&
         nf_streams_is_complete(nf_ranges[first_open_range].time, NF_AT_START))
    first_open_range++;
}

bool nf_races_end_launch(void) {
  flush_pending();
  nf_block_hooks = NULL;
  if (has_waited && !starts_next_early)
    nf_streams_pass_on_wait();
  return uses_host_memory;
}
