// The instructions with which the lanes of a warp load, multiply and store a matrix together.
#ifndef NF_PTX_KERNEL_MATRICES_H
#define NF_PTX_KERNEL_MATRICES_H

#include "dots.h"
#include "steps.h"

// An operand in braces. In a result, the items are to be written.
typedef struct {
  u32 operand, count;
  u64 *items;
} nf_registers;

// ldmatrix and stmatrix; and with no address, movmatrix.
void nf_ptx_move_matrix(struct nf_thread *t, nf_registers to, nf_registers from, u64 address,
                        bool is_transposed, const nf_line *place);

void nf_ptx_mma(struct nf_thread *t, nf_product p, nf_registers to, nf_registers a, nf_registers b,
                nf_registers sums, const nf_line *place);

typedef enum { NF_MATRIX_a, NF_MATRIX_b, NF_MATRIX_c, NF_MATRIX_d } nf_matrix_role;
typedef struct {
  u32 m, n, k;
  nf_matrix_role role;
  nf_element_type type;
  bool is_by_rows;
} nf_fragment;

// wmma.load, or for NF_MATRIX_d wmma.store. With a `stride` of 0 the matrix is dense.
void nf_ptx_wmma_access(struct nf_thread *t, nf_fragment f, nf_registers own, u64 address,
                        u32 stride, const nf_line *place);
// wmma.mma.
void nf_ptx_wmma(struct nf_thread *t, nf_product p, nf_registers to, nf_registers a, nf_registers b,
                 nf_registers sums, const nf_line *place);

// `a` is registers, or one descriptor. `transposed` has a bit for a, and above it one for b.
void nf_ptx_wgmma(struct nf_thread *t, nf_product p, nf_registers sums, nf_registers a, u64 b,
                  bool keeps_sums, u32 transposed, const nf_line *place);
// Finishes all but the products of the last `groups` that were committed.
void nf_ptx_wait_products(struct nf_thread *t, s32 groups);

#endif
