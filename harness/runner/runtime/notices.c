#include "notices.h"

#include "../internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NOTED = 32, NEARBY_LINES = 3 };

static nf_watch watch;
static nf_conflict conflicts[MOST_NOTED];
static const nf_line *retry_reads[MOST_NOTED];
static nf_notice notices[MOST_NOTED];
static int conflict_count, retry_count, notice_count;

void nf_notices_begin(const nf_watch *asked) {
  watch = *asked;
  conflict_count = retry_count = notice_count = 0;
}

static bool is_within(const nf_line *a, const nf_line *b, u32 lines) {
  return a == b ||
         (a && b && a->number - b->number + lines <= 2 * lines && strcmp(a->path, b->path) == 0);
}

static bool is_same_party(const nf_party *a, const nf_party *b) {
  return a->place == b->place && a->caller == b->caller && a->is_read == b->is_read;
}

static bool is_retry_read(const nf_line *place) {
  for (int i = 0; i < retry_count; i++)
    if (is_within(retry_reads[i], place, 0))
      return true;
  return false;
}

void nf_notice_retry_loop(const nf_line *place) {
  if (retry_count < MOST_NOTED && !is_retry_read(place))
    retry_reads[retry_count++] = place;
}

void nf_notice_conflict(nf_conflict c) {
  for (const nf_conflict *known = conflicts; known < conflicts + conflict_count; known++)
    if (is_same_party(&known->write, &c.write) && is_same_party(&known->other, &c.other) &&
        known->is_with_atomic == c.is_with_atomic)
      return;
  if (conflict_count < MOST_NOTED && !(c.is_with_atomic && is_retry_read(c.other.place)))
    conflicts[conflict_count++] = c;
}

static const nf_line *place_of(nf_party p) {
  return p.who && watch.host_line ? watch.host_line(p.caller) : p.place;
}

static u32 number_of(const nf_line *place) { return place ? place->number : 0; }

// A notice at the same place as an earlier one is left out. The rest are kept in order of lines.
static nf_notice *add(bool is_race, const nf_line *place, const nf_line *other) {
  for (const nf_notice *n = notices; n < notices + notice_count; n++)
    if (n->is_race == is_race && is_within(n->place, place, 0))
      return NULL;
  if (notice_count == MOST_NOTED)
    return NULL;
  nf_notice *n = &notices[notice_count++];
  for (; n > notices && number_of(n[-1].place) > number_of(place); n--)
    *n = n[-1];
  *n = (nf_notice){is_race, place, other};
  return n;
}

static nf_line_name name_party(nf_party p) {
  nf_line_name name;
  if (p.who)
    snprintf(name.text, sizeof name.text, "%s", p.who);
  else
    snprintf(name.text, sizeof name.text, "thread %u", p.thread);
  return name;
}

static void describe(const nf_conflict *c) {
  static const char *const distances[] = {"", " of another block", " of another launch"};
  nf_notice *n = add(true, place_of(c->write), place_of(c->other));
  if (n)
    snprintf(n->text, sizeof n->text,
             "a race, on the write%s%.100s\n%.20s wrote %s memory that %.20s%s %s%s%.100s, and "
             "nothing orders the two%s%.80s",
             n->place ? " at " : "", nf_ptx_name_line(n->place).text, name_party(c->write).text,
             c->is_shared ? "shared" : "global", name_party(c->other).text,
             c->write.who || c->other.who ? "" : distances[c->distance],
             c->other.is_read ? "read" : "wrote", n->other ? " at " : "",
             nf_ptx_name_line(n->other).text, c->hint ? "; " : "", c->hint ? c->hint : "");
}

void nf_notice_divergence(const nf_line *barrier, const nf_line *other) {
  const bool is_first = number_of(barrier) <= number_of(other);
  nf_notice *n = add(true, is_first ? barrier : other, is_first ? other : barrier);
  if (n)
    snprintf(n->text, sizeof n->text,
             "a barrier in divergent code, at %.100s\nsome threads wait at this barrier while "
             "others wait at %.100s, but all must come to the same one",
             nf_ptx_name_line(n->place).text, nf_ptx_name_line(n->other).text);
}

void nf_notice_read(nf_party reader, const char *what) {
  nf_notice *n = add(false, place_of(reader), NULL);
  if (n)
    snprintf(n->text, sizeof n->text, "a read outside a tensor%s%.100s\n%.20s read %.160s",
             n->place ? ", at " : "", nf_ptx_name_line(n->place).text, name_party(reader).text,
             what);
}

void nf_notices_settle(void) {
  for (const nf_conflict *c = conflicts; c < conflicts + conflict_count; c++)
    if (!c->is_with_atomic || !is_retry_read(c->other.place))
      describe(c);
  conflict_count = 0;
  for (const nf_notice *n = notices; n < notices + notice_count; n++)
    if (n->is_race ? watch.stops_at_races : watch.stops_at_reads)
      nf_runner_fault(n->text);
}

// One missing barrier or bound shows on neighbouring lines, or on several writes with one read.
static bool is_same_fault(const nf_notice *a, const nf_notice *b) {
  return a->is_race == b->is_race && (is_within(a->place, b->place, NEARBY_LINES) ||
                                      (a->other && is_within(a->other, b->other, NEARBY_LINES)));
}

int nf_ptx_notices(const nf_notice **found, int most) {
  nf_notices_settle();
  int count = 0;
  for (const nf_notice *n = notices; n < notices + notice_count && count < most; n++) {
    bool is_new = true;
    for (const nf_notice *earlier = notices; earlier < n; earlier++)
      is_new &= !is_same_fault(earlier, n);
    if (is_new)
      found[count++] = n;
  }
  return count;
}
