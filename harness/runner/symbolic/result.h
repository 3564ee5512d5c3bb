// A symbolic call, and what it comes to. The result holds no pointers, so that a worker can hand it
// to its client.
#ifndef NF_SYMBOLIC_RESULT_H
#define NF_SYMBOLIC_RESULT_H

#include "harness/runner/runner.h"
#include "harness/runner/symbolic/expr.h"
#include "reference/view.h"

enum { NF_MOST_EXPRS = 1 << 22, NF_MOST_PROVED_OUTPUTS = 1 << 20, NF_MOST_DANGERS = 1 << 16 };
enum { NF_DANGER_TEXTS = 16, NF_REASON_BYTES = 512, NF_LISTED_LAUNCHES = 4 };

// A tensor in the host's memory, from its lowest element.
typedef struct {
  const uint8_t *start;
  int64_t count, bytes;
  int size;
  bool is_in_slice_order;
  nf_view view;
} nf_elements;

static inline const uint8_t *nf_element_address(const nf_elements *e, int64_t position) {
  return e->start + e->size * (e->is_in_slice_order
                                   ? position
                                   : nf_view_address(&e->view, position) - e->view.offset);
}

typedef struct {
  nf_elements x, partners, offsets, value, index; // those that the call lacks have no elements
  int64_t length;                                 // of a slice
} nf_symbolic_call;

// A predicate under which something goes wrong, such as a read outside a tensor.
typedef struct {
  nf_expr happens;
  uint32_t text; // which of `danger_texts` says what
} nf_danger;

typedef struct {
  char refusal[NF_REASON_BYTES]; // why the call could not be followed; then the rest is unset
  char opaque[NF_REASON_BYTES];  // an instruction that the outputs depend on and has no meaning
  int64_t kept_allocations;      // how many more there are after the call than before it
  int launch_count;
  struct {
    nf_runner_dim grid, block;
  } launches[NF_LISTED_LAUNCHES];
  uint32_t node_count, danger_count;
  char danger_texts[NF_DANGER_TEXTS][NF_REASON_BYTES];
  nf_danger dangers[NF_MOST_DANGERS];
  struct {
    nf_expr value, index; // 0 for one that the op lacks
  } outputs[NF_MOST_PROVED_OUTPUTS];
  // Elements are numbered in slice order: those of x, and then their partners.
  nf_expr_node nodes[NF_MOST_EXPRS];
} nf_symbolic_result;

// It lies at the end of a worker's channel, which has room for it under the default `max_bytes`.
static inline nf_symbolic_result *nf_symbolic_result_in(char *channel, int64_t channel_bytes) {
  return (nf_symbolic_result *)(channel + channel_bytes) - 1;
}

#endif
