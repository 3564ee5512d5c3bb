// Cuts a kernel's expressions into the parts that lemmas.h takes. A part gives some values that
// have one support, from elements and from values with smaller supports: mostly, it is one merge.
#ifndef NF_PROOF_PARTS_H
#define NF_PROOF_PARTS_H

#include "harness/search/proof/lemmas.h"
#include "harness/search/proof/supports.h"

enum { NF_MOST_PART_VALUES = 24 };

typedef struct {
  nf_supports *supports;
  nf_table groups; // of values, each as its nodes in ascending order
  struct nf_cut_mark {
    uint32_t cut, number;
  } * marks;
  uint32_t mark_count, cuts;
} nf_cutter;

// Adds to `words` the part that gives a group, and then the position of each of its places. For
// `summary`, each input has its own group. Returns the part's size, or 0 if it is too large.
size_t nf_cut_part(nf_cutter *cutter, uint32_t group, nf_word_list *words);

static inline nf_part_input *nf_inputs_of(uint64_t *part) {
  return (nf_part_input *)((nf_expr_node *)((nf_part_head *)part + 1) +
                           ((nf_part_head *)part)->node_count);
}

#endif
