// A matrix that is spread over the registers of a warp.
#ifndef NF_PTX_FRAGMENTS_H
#define NF_PTX_FRAGMENTS_H

#include "../internal.h"
#include "kernel.h"

// What a lane brings to an instruction that its warp performs as one. The result comes first.
typedef struct {
  nf_thread *t;
  nf_registers lists[4];
  u64 address;
  const void *details; // the same for all lanes
  const nf_line *place;
} nf_lane;

typedef void nf_warp_action(nf_lane *const lanes[NF_WARP]);
// Waits for the whole warp. The action comes after all that its lanes did before.
void nf_act_as_warp(nf_lane own, nf_warp_action *action);

// Lines are the rows of a and of the sums, and the columns of b.
typedef struct {
  nf_matrix_role role;
  nf_element_type type;
  u32 lines, length;
  u64 *bits;
  nf_traced *traced; // only while a call is traced
} nf_matrix;

// There is one of each role, whose elements stay until the next.
nf_matrix nf_matrix_for(nf_matrix_role role, nf_element_type type, u32 lines, u32 length);
// The place in the matrix of an element of a lane's registers. Registers to spare hold copies.
u32 nf_place_in(const nf_matrix *m, u32 lane, u32 element);
static inline u32 nf_elements_in_register(nf_element_type type) {
  return type == NF_ELEMENT_f64 ? 1 : 32 / nf_element_bits(type);
}

void nf_gather(const nf_matrix *m, nf_lane *const lanes[NF_WARP], int list);
// To the lanes' results.
void nf_scatter(const nf_matrix *m, nf_lane *const lanes[NF_WARP]);
void nf_add_product(const nf_product *p, const nf_matrix *a, const nf_matrix *b,
                    const nf_matrix *sums, nf_thread *t);

#endif
