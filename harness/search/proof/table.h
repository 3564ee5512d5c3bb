// Numbers arrays of words, so that equal ones get the same number. The first gets 1.
#ifndef NF_PROOF_TABLE_H
#define NF_PROOF_TABLE_H

#include "harness/base/util.h"

// A growing array.
typedef struct {
  uint64_t *items;
  size_t count, room;
} nf_word_list;

// Adds so many zeros, and returns the first.
uint64_t *nf_word_list_grow(nf_word_list *list, size_t count);
static inline void nf_word_list_add(nf_word_list *list, uint64_t word) {
  *nf_word_list_grow(list, 1) = word;
}

typedef struct {
  size_t start;
  uint32_t count, hash;
  uint64_t note; // for the table's owner; 0 at first
} nf_table_entry;

typedef struct {
  nf_word_list words;
  nf_table_entry *entries;
  uint32_t count, *slots, slot_mask;
} nf_table;

uint32_t nf_table_add(nf_table *table, const uint64_t *words, size_t count);
// 0 if it is not there.
uint32_t nf_table_find(const nf_table *table, const uint64_t *words, size_t count);
// It lasts until the next addition.
static inline const uint64_t *nf_table_words(const nf_table *table, uint32_t number) {
  return table->words.items + table->entries[number].start;
}
void nf_table_clear(nf_table *table);
void nf_table_free(nf_table *table);

#endif
