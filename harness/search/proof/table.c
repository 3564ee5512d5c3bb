#include "harness/search/proof/table.h"

#include <string.h>
#include <xxhash.h>

uint64_t *nf_word_list_grow(nf_word_list *list, size_t count) {
  if (list->count + count >= list->room) {
    list->room = 2 * (list->count + count) + 64;
    list->items = nf_realloc(list->items, list->room * sizeof *list->items);
  }
  list->count += count;
  return memset(list->items + list->count - count, 0, count * sizeof *list->items);
}

static void make_room(nf_table *t) {
  const uint32_t slots = t->slots ? 2 * (t->slot_mask + 1) : 64;
  free(t->slots);
  t->slots = nf_alloc(slots * sizeof *t->slots);
  t->slot_mask = slots - 1;
  t->entries = nf_realloc(t->entries, (slots / 2 + 1) * sizeof *t->entries);
  for (uint32_t number = 1; number <= t->count; number++) {
    uint32_t at = t->entries[number].hash;
    while (t->slots[at & t->slot_mask])
      at++;
    t->slots[at & t->slot_mask] = number;
  }
}

// The slot that has the array, or else the free one where it belongs.
static uint32_t *slot_of(const nf_table *t, const uint64_t *words, size_t count, uint32_t hash) {
  for (uint32_t at = hash;; at++) {
    uint32_t *slot = &t->slots[at & t->slot_mask];
    if (!*slot || (t->entries[*slot].hash == hash && t->entries[*slot].count == count &&
                   memcmp(nf_table_words(t, *slot), words, count * sizeof *words) == 0))
      return slot;
  }
}

uint32_t nf_table_find(const nf_table *t, const uint64_t *words, size_t count) {
  return t->count ? *slot_of(t, words, count, (uint32_t)XXH3_64bits(words, count * sizeof *words))
                  : 0;
}

uint32_t nf_table_add(nf_table *t, const uint64_t *words, size_t count) {
  const uint32_t hash = (uint32_t)XXH3_64bits(words, count * sizeof *words);
  if (t->count >= t->slot_mask / 2)
    make_room(t);
  uint32_t *slot = slot_of(t, words, count, hash);
  if (!*slot) {
    t->entries[ *slot = ++t->count] = (nf_table_entry){t->words.count, (uint32_t)count, hash};
    memcpy(nf_word_list_grow(&t->words, count), words, count * sizeof *words);
  }
  return *slot;
}

void nf_table_clear(nf_table *t) {
  for (; t->count; t->count--) {
    uint32_t at = t->entries[t->count].hash;
    while (t->slots[at & t->slot_mask] != t->count)
      at++;
    t->slots[at & t->slot_mask] = 0;
  }
  t->words.count = 0;
}

void nf_table_free(nf_table *t) {
  free(t->words.items);
  free(t->entries);
  free(t->slots);
  *t = (nf_table){0};
}
