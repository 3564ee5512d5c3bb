// Finds two unordered accesses to one byte, of which one changes it and one is not strong
// (volatile, relaxed or atomic). Each word remembers its last write, and two reads since.
#include "races.h"

#include "../internal.h"
#include "device.h"
#include "order.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Once a launch has touched MOST_PAGES pages, further pages go unchecked.
enum { PAGE_BYTES = 256, MOST_PAGES = 1 << 14, BUCKETS = 2 * MOST_PAGES, MOST_NOTED = 32 };

typedef struct {
  const nf_line *place;
  nf_event when; // all zeros for none
  u8 bytes, how; // `bytes` has a bit for each byte of the word
  bool is_fenced, is_a_read;
} record;

typedef struct {
  record write, reads[2];
  nf_event_set released;
} word;

typedef struct {
  uintptr_t number;
  u32 bucket;
  word words[PAGE_BYTES / 4];
} page;

typedef struct {
  record write, other;
  bool is_shared, spans_blocks;
} conflict;

static nf_race_watch watch;
static bool is_on;
static nf_race found;
static page *pages;
static u16 buckets[BUCKETS]; // pages, from 1
static int page_count;

// A write is checked at the next event, since one that changed nothing counts as a read.
static struct {
  u8 *at, before[16];
  u32 bytes;
  record record;
  bool is_shared;
} pending;

static conflict conflicts[MOST_NOTED];
static int conflict_count;
// Lines that read a cell just before an atomic on it, as the usual loop around atomicCAS does.
static const nf_line *cas_reads[MOST_NOTED];
static int cas_read_count;
static struct {
  const u8 *at;
  const nf_line *place;
  nf_event when;
} last_reads[NF_MAX_THREADS][4];
static u8 read_counts[NF_MAX_THREADS];

static word *word_at(const u8 *at) {
  const uintptr_t number = (uintptr_t)at / PAGE_BYTES;
  u32 bucket = (u32)(number * 0x9e3779b97f4a7c15U >> 40) % BUCKETS;
  while (buckets[bucket] && pages[buckets[bucket] - 1].number != number)
    bucket = (bucket + 1) % BUCKETS;
  if (!buckets[bucket]) {
    if (page_count == MOST_PAGES)
      return NULL;
    page *p = memset(&pages[page_count], 0, sizeof *p);
    p->number = number;
    p->bucket = bucket;
    buckets[bucket] = (u16)++page_count;
  }
  return &pages[buckets[bucket] - 1].words[(uintptr_t)at % PAGE_BYTES / 4];
}

static bool is_same_line(const nf_line *a, const nf_line *b) {
  return a == b || (a && b && a->number == b->number && strcmp(a->path, b->path) == 0);
}

// A block's shared memory may lie where that of an earlier one did.
static bool is_live(const record *earlier, const record *now, bool is_shared) {
  return earlier->when.block && (!is_shared || earlier->when.block == now->when.block);
}

static void check(const record *earlier, const record *now, bool is_shared) {
  const record *write = earlier->how & NF_WRITES ? earlier : now,
               *other = write == now ? earlier : now;
  // A flag that is set after a fence need not be volatile where it is written.
  const bool is_strong = write->how & NF_STRONG || (write->is_fenced && !(other->how & NF_WRITES));
  if (!is_live(earlier, now, is_shared) || !(earlier->bytes & now->bytes) ||
      (is_strong && other->how & NF_STRONG) || nf_order_is_before(earlier->when, now->when.thread))
    return;
  for (const conflict *s = conflicts; s < conflicts + conflict_count; s++)
    if (s->write.place == write->place && s->other.place == other->place &&
        s->write.how == write->how && s->other.how == other->how)
      return;
  if (conflict_count < MOST_NOTED)
    conflicts[conflict_count++] =
        (conflict){*write, *other, is_shared, earlier->when.block != now->when.block};
}

static int distance(const record *earlier, const record *now, bool is_shared) {
  if (!is_live(earlier, now, is_shared) ||
      (earlier->when.block == now->when.block && !nf_order_is_recent(earlier->when)))
    return 0;
  return earlier->when.block != now->when.block ? 3
         : earlier->when.thread / NF_WARP != now->when.thread / NF_WARP
             ? 2
             : earlier->when.thread != now->when.thread;
}

// Of the earlier reads, this keeps the one least likely to be ordered. It prefers a true read to a
// store that changed nothing, even a later one of the same thread.
static void add_read(word *w, const record *now, bool is_shared) {
  const record *last = &w->reads[0];
  const int far = distance(last, now, is_shared), farther = distance(&w->reads[1], now, is_shared);
  if (!now->is_a_read && !(now->how & NF_UPDATES) && last->is_a_read && !far &&
      nf_order_is_recent(last->when))
    return;
  if (far > farther || (far && far == farther && last->is_a_read && !w->reads[1].is_a_read))
    w->reads[1] = *last;
  w->reads[0] = *now;
}

// Where lanes store together, CUDA has one of them win.
static bool store_together(const record *earlier, const record *now, bool is_shared) {
  return !earlier->is_a_read && !(now->how & NF_UPDATES) && earlier->place == now->place &&
         distance(earlier, now, is_shared) == 1 &&
         !nf_order_is_before(earlier->when, now->when.thread);
}

static void add_write(word *w, record now, bool changes, bool is_shared) {
  const u32 thread = now.when.thread;
  if (!is_live(&w->write, &now, is_shared) && !is_live(&w->reads[0], &now, is_shared))
    w->released = 0;
  changes &= !store_together(&w->write, &now, is_shared);
  if (now.how & NF_UPDATES)
    nf_order_acquire(thread, w->released);
  if (changes || now.how & NF_UPDATES)
    check(&w->write, &now, is_shared);
  w->released =
      nf_order_join(now.how & NF_UPDATES || !changes ? w->released : 0, nf_order_released(thread));
  if (changes) {
    // A store that changed nothing is among the reads.
    for (const record *read = w->reads; read < w->reads + 2; read++)
      if (!store_together(read, &now, is_shared))
        check(read, &now, is_shared);
    if (!(now.how & NF_STRONG))
      w->reads[0] = w->reads[1] = (record){0};
    w->write = now;
    return;
  }
  // Where two threads wrote one value, a reader may count on either.
  if (!(now.how & NF_UPDATES) && is_live(&w->write, &now, is_shared) &&
      !nf_order_is_before(w->write.when, thread))
    w->write = (record){0};
  now.how &= ~NF_WRITES;
  add_read(w, &now, is_shared);
}

static u8 bytes_of(const u8 *at, u32 bytes) {
  return bytes >= 4 ? 15 : (u8)(((1U << bytes) - 1) << (uintptr_t)at % 4);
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
  const bool changes = pending.bytes && !is_same_value(pending.before, pending.at, pending.bytes);
  for (u32 i = 0; i < pending.bytes; i += 4) {
    word *w = word_at(pending.at + i);
    if (w)
      add_write(w, pending.record, changes, pending.is_shared);
  }
  pending.bytes = 0;
}

static void note_cas_reads(const u8 *at, u32 thread) {
  for (int i = 0; i < 4; i++) {
    bool is_new = last_reads[thread][i].at == at && nf_order_is_recent(last_reads[thread][i].when);
    for (int k = 0; is_new && k < cas_read_count; k++)
      is_new = !is_same_line(cas_reads[k], last_reads[thread][i].place);
    if (is_new && cas_read_count < MOST_NOTED)
      cas_reads[cas_read_count++] = last_reads[thread][i].place;
  }
}

void nf_races_access(const nf_thread *t, u8 *at, u32 bytes, u32 how, bool is_shared,
                     const nf_line *place) {
  const u32 thread = t->warp * NF_WARP + t->lane;
  if (!(how & NF_WRITES) && (uintptr_t)at - (uintptr_t)watch.constant < watch.constant_bytes)
    return;
  flush_pending();
  if (how & NF_RELEASES)
    nf_order_fence(thread, how & NF_IN_BLOCK);
  const record now = {place,   nf_order_now(thread),           bytes_of(at, bytes),
                      (u8)how, nf_order_released(thread) != 0, !(how & NF_WRITES)};
  if (how & NF_WRITES) {
    if (how & NF_UPDATES)
      note_cas_reads(at, thread);
    pending.at = at;
    pending.bytes = bytes;
    pending.record = now;
    pending.is_shared = is_shared;
    memcpy(pending.before, at, bytes);
    return;
  }
  last_reads[thread][read_counts[thread] % 4].at = at;
  last_reads[thread][read_counts[thread] % 4].place = place;
  last_reads[thread][read_counts[thread]++ % 4].when = now.when;
  for (u32 i = 0; i < bytes; i += 4) {
    word *w = word_at(at + i);
    if (!w)
      continue;
    if (how & NF_STRONG)
      nf_order_acquire(thread, w->released);
    check(&w->write, &now, is_shared);
    add_read(w, &now, is_shared);
  }
}

void nf_races_fence(const nf_thread *t, bool is_in_block) {
  flush_pending();
  nf_order_fence(t->warp * NF_WARP + t->lane, is_in_block);
}

static void on_sync(unsigned warp, unsigned lanes) {
  flush_pending();
  nf_order_sync(warp, lanes);
}

void nf_races_enter(int slot, bool is_new) {
  if (!is_on)
    return;
  flush_pending();
  nf_order_enter(slot, is_new);
}

bool nf_races_begin_launch(void) {
  if (!is_on)
    return false;
  while (page_count)
    buckets[pages[--page_count].bucket] = 0;
  conflict_count = cas_read_count = 0;
  nf_order_reset();
  return true;
}

static bool is_cas_read(const conflict *s) {
  bool is_listed = false;
  for (int i = 0; i < cas_read_count; i++)
    is_listed |= is_same_line(cas_reads[i], s->other.place);
  return is_listed && s->write.how & NF_UPDATES && !(s->other.how & NF_WRITES);
}

static void describe(const conflict *s) {
  found = (nf_race){s->write.place, s->other.place};
  snprintf(
      found.text, sizeof found.text,
      "a race, on the write at %.100s\nthread %d wrote %s memory that thread %d%s %s at %.100s, "
      "and nothing orders the two",
      nf_ptx_name_line(s->write.place).text, s->write.when.thread,
      s->is_shared ? "shared" : "global", s->other.when.thread,
      s->spans_blocks ? " of another block" : "", s->other.is_a_read ? "read" : "wrote",
      nf_ptx_name_line(s->other.place).text);
}

static u32 number_of(const nf_line *place) { return place ? place->number : 0; }

void nf_races_end_launch(void) {
  if (!is_on)
    return;
  flush_pending();
  for (const conflict *s = conflicts; s < conflicts + conflict_count; s++)
    if (!is_cas_read(s) && (!*found.text || number_of(s->write.place) < number_of(found.write)))
      describe(s);
  if (*found.text && watch.stops)
    nf_runner_fault(found.text);
}

void nf_ptx_watch_races(const nf_race_watch *asked) {
  is_on = asked != NULL;
  watch = asked ? *asked : watch;
  *found.text = '\0';
  if (is_on && !pages)
    pages = nf_require(calloc(MOST_PAGES, sizeof *pages));
  nf_block_on_sync = is_on ? on_sync : NULL;
}

const nf_race *nf_ptx_race(void) { return *found.text ? &found : NULL; }
