#include "fragments.h"

typedef struct {
  nf_lane lane;
  nf_warp_action *action;
} arrival;

static void act(void *const data[NF_WARP], unsigned arrived) {
  const arrival *first = data[__builtin_ctz(arrived)];
  nf_lane *lanes[NF_WARP];
  for (int i = 0; i < NF_WARP; i++) {
    if (!(arrived >> i & 1) || ((const arrival *)data[i])->action != first->action)
      nf_ptx_fault("only a part of a warp comes to a matrix instruction", first->lane.place);
    lanes[i] = data[i];
  }
  if (nf_block_hooks)
    nf_block_hooks->sync_warp(first->lane.t->warp, arrived);
  first->action(lanes);
}

void nf_act_as_warp(nf_lane own, nf_warp_action *action) {
  nf_block_sync_warp(~0U, act, &(arrival){own, action});
}

nf_matrix nf_matrix_for(nf_matrix_role role, nf_element_type type, u32 lines, u32 length) {
  enum { MOST = NF_MOST_ROWS * NF_MOST_COLUMNS };
  static u64 bits[3][MOST];
  static nf_traced traced[3][MOST];
  role = role == NF_MATRIX_d ? NF_MATRIX_c : role;
  if (!lines || !length || lines % 8 || lines * length > MOST ||
      (role != NF_MATRIX_c && length > NF_MOST_DEPTH) ||
      (role != NF_MATRIX_b && lines > NF_MOST_ROWS))
    nf_runner_unmodelled("a matrix instruction of this shape");
  return (nf_matrix){role, type, lines, length, bits[role], nf_ptx_tracer ? traced[role] : NULL};
}

// Four lanes share a line, and a register of each lane makes a tile of eight lines.
NF_INLINE u32 start_of_pack(const nf_matrix *m, u32 pack, u32 size) {
  const u32 down = m->lines / 8, across = m->length / (4 * size) + (m->length < 4 * size);
  return m->role == NF_MATRIX_b ? pack / across % down * 8 * m->length + pack % across * 4 * size
                                : pack % down * 8 * m->length + pack / down % across * 4 * size;
}

NF_INLINE u32 pack_size(const nf_matrix *m) {
  return m->role == NF_MATRIX_c ? 2 : nf_elements_in_register(m->type);
}

NF_INLINE u32 start_of_lane(const nf_matrix *m, u32 lane, u32 size) {
  return lane / 4 * m->length + lane % 4 * size;
}

u32 nf_place_in(const nf_matrix *m, u32 lane, u32 element) {
  const u32 size = pack_size(m);
  return start_of_pack(m, element / size, size) + start_of_lane(m, lane, size) + element % size;
}

static u32 count_registers(const nf_matrix *m, const nf_lane *lane, int list) {
  const u32 needed = m->lines * m->length / NF_WARP / nf_elements_in_register(m->type);
  if (!needed || lane->lists[list].count < needed)
    nf_ptx_unmodelled("a matrix instruction with these operands", lane->place);
  return list ? needed : lane->lists[list].count;
}

void nf_gather(const nf_matrix *m, nf_lane *const lanes[NF_WARP], int list) {
  const u32 bits = nf_element_bits(m->type), each = nf_elements_in_register(m->type),
            count = count_registers(m, *lanes, list), size = pack_size(m);
  const u64 mask = ~0ULL >> (64 - bits);
  for (u32 item = 0; item < count; item++) {
    const u32 start = nf_place_in(m, 0, item * each);
    for (u32 lane = 0; lane < NF_WARP; lane++) {
      const nf_registers *own = &lanes[lane]->lists[list];
      const u32 at = start + start_of_lane(m, lane, size);
      for (u32 i = 0; i < each; i++)
        m->bits[at + i] = own->items[item] >> i * bits & mask;
      for (u32 i = 0; m->traced && i < each; i++)
        m->traced[at + i] = nf_ptx_tracer->read(lanes[lane]->t, own->operand, item) + i * bits / 8;
    }
  }
}

void nf_scatter(const nf_matrix *m, nf_lane *const lanes[NF_WARP]) {
  const u32 bits = nf_element_bits(m->type), each = nf_elements_in_register(m->type),
            count = count_registers(m, *lanes, 0), size = pack_size(m);
  for (u32 item = 0; item < count; item++) {
    const u32 start = nf_place_in(m, 0, item * each);
    for (u32 lane = 0; lane < NF_WARP; lane++) {
      const u32 at = start + start_of_lane(m, lane, size);
      u64 packed = 0;
      for (u32 i = 0; i < each; i++)
        packed |= m->bits[at + i] << i * bits;
      lanes[lane]->lists->items[item] = packed;
      if (m->traced)
        nf_ptx_tracer->write(lanes[lane]->t, item, packed, &m->traced[at], each, bits / 8);
    }
  }
}

// To the tracer, a product is conversions to f32 or f64, and a chain of fused multiply-adds.
static nf_traced trace_number(nf_thread *t, const char *opcode, const nf_traced from[3], double x,
                              bool is_wide) {
  return nf_ptx_tracer->compute(t, opcode, from,
                                is_wide ? nf_f64_bits(x) : nf_f32_result((float)x, false));
}

static void trace_widening(const nf_matrix *m, bool is_negated, nf_thread *t) {
  static const char *const opcodes[NF_ELEMENT_s32 + 1] = {[NF_ELEMENT_f16] = "cvt.f32.f16",
                                                          [NF_ELEMENT_bf16] = "cvt.f32.bf16",
                                                          [NF_ELEMENT_e4m3] = "cvt.f32.e4m3",
                                                          [NF_ELEMENT_e5m2] = "cvt.f32.e5m2"};
  for (u32 i = 0; i < m->lines * m->length; i++) {
    const double x = nf_element_value(m->type, m->bits[i]);
    if (opcodes[m->type])
      m->traced[i] = trace_number(t, opcodes[m->type], (nf_traced[3]){m->traced[i]}, x, false);
    if (is_negated)
      m->traced[i] = trace_number(t, "neg.f32", (nf_traced[3]){m->traced[i]}, -x, false);
  }
}

static void trace_product(const nf_product *p, const nf_matrix *a, const nf_matrix *b,
                          const nf_matrix *sums, const u64 *before, nf_thread *t) {
  const char *opcode = p->sum == NF_ELEMENT_s32   ? "mma.s32"
                       : p->sum == NF_ELEMENT_f64 ? "mma.f64"
                                                  : "mma.f32";
  for (u32 at = 0; at < p->m * p->n; at++) {
    const u32 row = at / p->n * p->k, column = at % p->n * p->k;
    double sum = nf_element_value(p->sum, before[at]);
    nf_traced *own = &sums->traced[at];
    for (u32 i = 0; i < p->k; i++) {
      const nf_traced from[] = {a->traced[row + i], b->traced[column + i], *own};
      sum += (p->is_negated ? -1 : 1) * nf_element_value(p->a, a->bits[row + i]) *
             nf_element_value(p->b, b->bits[column + i]);
      *own = i + 1 < p->k || p->sum == NF_ELEMENT_f16
                 ? trace_number(t, opcode, from, sum, p->sum == NF_ELEMENT_f64)
                 : nf_ptx_tracer->compute(t, opcode, from, sums->bits[at]);
    }
    if (p->sum == NF_ELEMENT_f16)
      *own = nf_ptx_tracer->compute(t, "cvt.rn.f16.f32", (nf_traced[3]){*own}, sums->bits[at]);
  }
}

void nf_add_product(const nf_product *p, const nf_matrix *a, const nf_matrix *b,
                    const nf_matrix *sums, nf_thread *t) {
  static u64 before[NF_MOST_ROWS * NF_MOST_COLUMNS];
  if (sums->traced) {
    trace_widening(a, p->is_negated, t);
    trace_widening(b, false, t);
    trace_widening(sums, false, t);
    __builtin_memcpy(before, sums->bits, sizeof *before * p->m * p->n);
  }
  nf_multiply(p, a->bits, b->bits, sums->bits);
  if (sums->traced)
    trace_product(p, a, b, sums, before, t);
}
