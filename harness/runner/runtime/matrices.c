// ldmatrix, stmatrix, movmatrix, mma and wmma.
#include "fragments.h"

#include <string.h>

static void access_element(const nf_lane *lane, const nf_matrix *m, u32 at, u8 *host, bool writes) {
  const u32 bytes = nf_element_bits(m->type) / 8;
  if (writes) {
    memcpy(host, &m->bits[at], bytes);
    if (m->traced)
      nf_ptx_tracer->store(lane->t, host, bytes, m->traced[at]);
  } else {
    m->bits[at] = 0;
    memcpy(&m->bits[at], host, bytes);
    if (m->traced)
      m->traced[at] = nf_ptx_tracer->load(lane->t, host, bytes);
  }
}

static void transpose_tiles(const nf_matrix *m) {
  for (u32 at = 0; at < 8 * m->lines; at++) {
    const u32 other = at / 64 * 64 + at % 8 * 8 + at / 8 % 8;
    if (at >= other)
      continue;
    const u64 bits = m->bits[at];
    m->bits[at] = m->bits[other], m->bits[other] = bits;
    if (m->traced) {
      const nf_traced traced = m->traced[at];
      m->traced[at] = m->traced[other], m->traced[other] = traced;
    }
  }
}

// Each lane gives the address of one row of 16 bytes.
static void move_matrix(nf_lane *const lanes[NF_WARP]) {
  const bool is_transposed = *(const bool *)lanes[0]->details, stores = !lanes[0]->lists[0].count,
             loads = !lanes[0]->lists[1].count;
  const nf_matrix m =
      nf_matrix_for(NF_MATRIX_a, NF_ELEMENT_f16, 8 * lanes[0]->lists[stores].count, 8);
  if (!loads)
    nf_gather(&m, lanes, 1);
  if (!loads && is_transposed)
    transpose_tiles(&m);
  for (u32 row = 0; (loads || stores) && row < m.lines; row++) {
    const nf_lane *lane = lanes[row];
    u8 *host = nf_at(lane->t, lane->address, 16, stores, lane->place);
    for (u32 i = 0; i < 8; i++, host += 2)
      access_element(lane, &m, 8 * row + i, host, stores);
  }
  if (loads && is_transposed)
    transpose_tiles(&m);
  if (!stores)
    nf_scatter(&m, lanes);
}

void nf_ptx_move_matrix(nf_thread *t, nf_registers to, nf_registers from, u64 address,
                        bool is_transposed, const nf_line *place) {
  nf_act_as_warp((nf_lane){t, {to, from}, address, &is_transposed, place}, move_matrix);
}

static void multiply(nf_lane *const lanes[NF_WARP]) {
  const nf_product *p = lanes[0]->details;
  const nf_matrix a = nf_matrix_for(NF_MATRIX_a, p->a, p->m, p->k),
                  b = nf_matrix_for(NF_MATRIX_b, p->b, p->n, p->k),
                  sums = nf_matrix_for(NF_MATRIX_c, p->sum, p->m, p->n);
  nf_gather(&a, lanes, 1);
  nf_gather(&b, lanes, 2);
  nf_gather(&sums, lanes, 3);
  nf_add_product(p, &a, &b, &sums, lanes[0]->t);
  nf_scatter(&sums, lanes);
}

void nf_ptx_mma(nf_thread *t, nf_product p, nf_registers to, nf_registers a, nf_registers b,
                nf_registers sums, const nf_line *place) {
  nf_act_as_warp((nf_lane){t, {to, a, b, sums}, 0, &p, place}, multiply);
}

// wmma's registers are opaque, but code counts on those of the sums, so all are laid out as a GPU's
// mma has them. A product of 8 by 32 is done transposed.
static bool is_turned(u32 m, u32 n) { return m < n; }

void nf_ptx_wmma(nf_thread *t, nf_product p, nf_registers to, nf_registers a, nf_registers b,
                 nf_registers sums, const nf_line *place) {
  p.takes_two_steps = p.a == NF_ELEMENT_tf32;
  if (is_turned(p.m, p.n))
    nf_ptx_mma(t, (nf_product){p.n, p.m, p.k, p.b, p.a, p.sum, p.saturates}, to, b, a, sums, place);
  else
    nf_ptx_mma(t, p, to, a, b, sums, place);
}

typedef struct {
  nf_fragment fragment;
  u32 stride;
} in_memory;

static void access_fragment(nf_lane *const lanes[NF_WARP]) {
  const in_memory *given = lanes[0]->details;
  nf_fragment f = given->fragment;
  if (is_turned(f.m, f.n))
    f = (nf_fragment){f.n,    f.m,          f.k, f.role < NF_MATRIX_c ? !f.role : f.role,
                      f.type, !f.is_by_rows};
  const bool stores = f.role == NF_MATRIX_d, is_b = f.role == NF_MATRIX_b,
             has_whole_lines = f.is_by_rows != is_b;
  const nf_matrix m =
      nf_matrix_for(f.role, f.type, is_b ? f.n : f.m, f.role < NF_MATRIX_c ? f.k : f.n);
  const u64 stride = given->stride ? given->stride : has_whole_lines ? m.length : m.lines;
  const u32 bytes = nf_element_bits(f.type) / 8;
  if (stores)
    nf_gather(&m, lanes, 1);
  for (u32 element = 0; element < m.lines * m.length / NF_WARP; element++) {
    for (u32 i = 0; i < NF_WARP; i++) {
      const u32 at = nf_place_in(&m, i, element), line = at / m.length, along = at % m.length;
      const u64 offset = has_whole_lines ? line * stride + along : along * stride + line;
      const nf_lane *lane = lanes[i];
      access_element(lane, &m, at,
                     nf_at(lane->t, lane->address + offset * bytes, bytes, stores, lane->place),
                     stores);
    }
  }
  if (!stores)
    nf_scatter(&m, lanes);
}

void nf_ptx_wmma_access(nf_thread *t, nf_fragment f, nf_registers own, u64 address, u32 stride,
                        const nf_line *place) {
  nf_lane lane = {t, .address = address, &(in_memory){f, stride}, place};
  lane.lists[f.role == NF_MATRIX_d] = own;
  nf_act_as_warp(lane, access_fragment);
}
