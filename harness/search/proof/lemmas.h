// A lemma says what one small part of a kernel can give, from what its inputs can be. All is told
// in relation to the winner, so that one lemma serves wherever the part recurs, at any length.
//
// A summary is what a few values can be. Each has a term: what it would be if it came from the
// winner alone. A fact compares a value with its term, or says where the winner lies among the
// elements behind the values. The summary lists each mix of facts that can hold. The solver finds
// that list in full, so a poor term can lose a proof, and cannot make a false one.
#ifndef NF_PROOF_LEMMAS_H
#define NF_PROOF_LEMMAS_H

#include "harness/search/proof/claim.h"
#include "harness/search/proof/walk.h"

// How a value is used later, which decides the facts that are kept of it. The lowest bits have its
// nf_dtype from 1, if it is compared as a float.
enum {
  NF_USED_AS_FLOAT = 7,
  NF_USED_AS_SIGNED = 8,
  NF_USED_AS_UNSIGNED = 16,
  NF_USED_NARROWED = 32,
  NF_USED_BY_KERNEL = 64, // in a comparison
};

enum { NF_MOST_PART_NODES = 1500, NF_MOST_PART_INPUTS = 40, NF_MOST_PART_PLACES = 64 };

// A part is an array of words: this head, and then each of its arrays in this order.
typedef struct {
  uint32_t node_count;   // nf_expr_node, whose inputs count from 1 among these
  uint32_t input_count;  // nf_part_input
  uint32_t value_count;  // a word for each value of each input: its node
  uint32_t result_count; // a word each: its node, and above 32 bits its uses
  uint32_t place_count;  // a word each: its position from 1, if the part needs that, or else 0
  // Only where inputs overlap. A word for each way in which a position that is no place lies behind
  // them, with a bit for each input.
  uint32_t region_count;
} nf_part_head;

// A part's places are the positions that it involves, in ascending order. An element's `value` is
// its place. These two ops occur only in parts.
enum {
  NF_X_POSITION = NF_X_MAPPED + 1, // of place `in[0]`; if `value` is set, taken from that
  NF_X_BEYOND                      // some position past all members
};

// Values that an earlier part has given.
typedef struct {
  uint32_t summary, value_count;
  // A bit for each place whose element is behind them, which includes their first and their last.
  // With none, all members are behind them, but those do not count as the part's.
  uint64_t places;
} nf_part_input;

typedef struct {
  nf_exprs g;
  nf_claim claim;
  nf_contract contract;
  nf_winner winner;
  int position_bits;
  nf_expr premise; // all that is known of the winner
  nf_table parts;  // a note has the summary, and above 32 bits is the owner's
  nf_table summaries, terms;
  nf_walk walk;
} nf_lemmas;

// For slices longer than 2. With `has_first`, position 0 is a member.
nf_lemmas *nf_lemmas_new(const nf_claim *claim, int position_bits, bool has_first);
void nf_lemmas_free(nf_lemmas *lemmas);

// Returns the number of the part's lemma, which is found if the part is new.
uint32_t nf_lemma_for(nf_lemmas *lemmas, const uint64_t *part, size_t count, double deadline);
// NF_NO_SUMMARY if the solver gave up.
enum { NF_NO_SUMMARY = INT32_MAX };
static inline uint32_t nf_summary_of(const nf_lemmas *lemmas, uint32_t lemma) {
  return (uint32_t)lemmas->parts.entries[lemma].note;
}
// Whether the summary is of one predicate that always holds. With `has_winner`, that is taken to be
// among the elements behind it.
bool nf_always_holds(const nf_lemmas *lemmas, uint32_t summary, bool has_winner);

#endif
