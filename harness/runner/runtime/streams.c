// Each stream has a vector clock: for every stream, the latest work that it comes after.
#include "streams.h"

#include "../internal.h"

#include <stdlib.h>
#include <string.h>

// Beyond this many at work at once, streams share a clock.
enum { SLOTS = 256 };

typedef struct {
  u32 of[SLOTS];
} vector_clock;

typedef struct {
  vector_clock now;
  vector_clock early; // what a kernel that overlaps the latest one still comes after
  bool is_blocking, ends_in_kernel;
} slot;

typedef struct {
  u32 time, slot;
} work;

nf_stream nf_ptx_legacy_stream = {.is_blocking = true};

static slot slots[SLOTS], *running;
static u32 epoch = 1, streams_seen, used;
static vector_clock host, at_start, after_wait;
static bool is_alone;
static work *works;
static size_t work_count, work_room;

static void join(u32 *into, const u32 *from, u32 count) {
  for (u32 i = 0; i < count; i++)
    into[i] = from[i] > into[i] ? from[i] : into[i];
}

static bool is_after_all(const vector_clock *clock) {
  for (u32 i = 0; i < used; i++)
    if (clock->of[i] < slots[i].now.of[i])
      return false;
  return true;
}

void nf_streams_reset(void) {
  memset(&host, 0, used * sizeof *host.of);
  epoch++;
  work_count = streams_seen = used = 0;
}

bool nf_streams_are_idle(void) { return is_after_all(&host); }
bool nf_streams_is_alone(void) { return is_alone; }

static slot *slot_of(nf_stream *stream) {
  if (stream->epoch != epoch) {
    stream->epoch = epoch;
    stream->slot = streams_seen++ % SLOTS;
    if (used < SLOTS)
      slots[used++] = (slot){0};
    slots[stream->slot].is_blocking |= stream->is_blocking;
  }
  return &slots[stream->slot];
}

static void come_after(slot *s, const u32 *clock, u32 count) {
  join(s->now.of, clock, count);
  join(s->early.of, clock, count);
}

// What is queued comes after the host's waits. The legacy stream and the blocking ones also wait
// for each other.
static slot *catch_up(nf_stream *stream) {
  const slot *legacy = slot_of(&nf_ptx_legacy_stream);
  slot *s = slot_of(stream);
  come_after(s, host.of, used);
  for (const slot *other = slots; other < slots + used && s->is_blocking; other++)
    if (other != s && other->is_blocking && (s == legacy || other == legacy))
      come_after(s, other->now.of, used);
  return s;
}

void nf_streams_begin(nf_stream *stream, u32 time, bool is_kernel, bool may_overlap) {
  running = catch_up(stream);
  after_wait = running->now;
  at_start = running->early = may_overlap && running->ends_in_kernel ? running->early : after_wait;
  is_alone = is_after_all(&at_start);
  running->now.of[running - slots] = time;
  running->ends_in_kernel = is_kernel;
  if (work_count == work_room)
    works = nf_require(realloc(works, (work_room = 2 * work_room + 64) * sizeof *works));
  works[work_count++] = (work){time, (u32)(running - slots)};
}

void nf_streams_pass_on_wait(void) { running->early = after_wait; }

void nf_streams_record(nf_stream *stream, nf_marker *marker) {
  const slot *s = catch_up(stream);
  u32 *clock = nf_require(realloc(marker->clock, used * sizeof(u32)));
  *marker = (nf_marker){epoch, used, memcpy(clock, s->now.of, used * sizeof(u32))};
}

void nf_streams_wait_for_marker(nf_stream *stream, const nf_marker *marker) {
  if (marker->epoch == epoch && stream)
    come_after(catch_up(stream), marker->clock, marker->count);
  else if (marker->epoch == epoch)
    join(host.of, marker->clock, marker->count);
}

void nf_streams_wait_on_host(nf_stream *stream) {
  const slot *only = stream ? catch_up(stream) : NULL;
  for (const slot *s = slots; s < slots + used; s++)
    if (!only || s == only)
      join(host.of, s->now.of, used);
}

static const work *work_at(u32 time) {
  size_t low = 0;
  for (size_t high = work_count; high - low > 1;)
    *(works[(low + high) / 2].time <= time ? &low : &high) = (low + high) / 2;
  return &works[low];
}

void nf_streams_observe_on_host(u32 time) {
  const work *w = work_at(time);
  join(&host.of[w->slot], &w->time, 1);
}

bool nf_streams_is_complete(u32 time, nf_viewpoint from) {
  if (from != NF_ON_HOST && is_alone)
    return true;
  const work *w = work_at(time);
  const vector_clock *clock = from == NF_ON_HOST    ? &host
                              : from == NF_AT_START ? &at_start
                                                    : &after_wait;
  return clock->of[w->slot] >= w->time;
}
