#include "shadow.h"

#include <stdlib.h>

// The limits come to about 3 GiB, of which only what is used takes memory.
enum { PAGE_BYTES = 256, MOST_PAGES = 1 << 21, BUCKETS = 1 << 18, MOST_ACCESSES = 80 << 20 };

typedef struct {
  u64 number;
  u32 next; // in its bucket
  u32 words[PAGE_BYTES / 4];
} page;

nf_access *nf_accesses;
nf_range_access *nf_ranges;
size_t nf_range_count;

static page *pages, *last; // page 0 ends a bucket
static u32 buckets[BUCKETS], page_count, access_count, unused;
static size_t range_room;

static u32 *bucket_of(u64 number) {
  return &buckets[(number + (number >> 16) * 0x9e3779b1U + (number >> 32) * 977) % BUCKETS];
}

void nf_shadow_reset(void) {
  for (u32 i = 1; i < page_count; i++)
    *bucket_of(pages[i].number) = 0;
  nf_reserve(&pages, MOST_PAGES * sizeof *pages, page_count * sizeof *pages);
  nf_reserve(&nf_accesses, MOST_ACCESSES * sizeof(nf_access), access_count * sizeof(nf_access));
  last = pages;
  page_count = access_count = 1;
  nf_range_count = unused = 0;
}

static page *find_page(u64 number) {
  u32 i = *bucket_of(number);
  while (i && pages[i].number != number)
    i = pages[i].next;
  return i ? &pages[i] : NULL;
}

const u32 *nf_shadow_find(u64 address) {
  const page *p = find_page(address / PAGE_BYTES);
  return p ? &p->words[address % PAGE_BYTES / 4] : NULL;
}

u32 *nf_shadow_word(u64 address) {
  const u64 number = address / PAGE_BYTES;
  if (last->number != number && !(last = find_page(number))) {
    if (page_count == MOST_PAGES)
      nf_too_large_for_races();
    last = &pages[page_count];
    *last = (page){number, *bucket_of(number)};
    *bucket_of(number) = page_count++;
  }
  return &last->words[address % PAGE_BYTES / 4];
}

void nf_shadow_push(u32 *head, nf_access access) {
  if (!unused && access_count == MOST_ACCESSES)
    nf_too_large_for_races();
  const u32 number = unused ? unused : access_count++;
  unused = unused ? nf_accesses[unused].next : 0;
  access.next = *head;
  nf_accesses[ *head = number] = access;
}

void nf_shadow_drop(u32 *link) {
  const u32 number = *link;
  *link = nf_accesses[number].next;
  nf_accesses[number].next = unused;
  unused = number;
}

void nf_shadow_add_range(nf_range_access range) {
  if (nf_range_count == range_room)
    nf_ranges = nf_require(realloc(nf_ranges, (range_room = 2 * range_room + 16) * sizeof range));
  nf_ranges[nf_range_count++] = range;
}
