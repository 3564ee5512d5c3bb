// wgmma. Each of a warpgroup's four warps multiplies its own 16 rows, when it comes to the
// instruction. For the race check, it reads shared memory once more when it waits for the result.
#include "fragments.h"

#include <string.h>

enum { ROWS = 16, WARPS = 4, DEPTH_BYTES = 32, CHUNK = 16 };

// An operand in shared memory: some lines of 32 bytes, or if it is transposed, 16 lines of halves.
typedef struct {
  u64 descriptor;
  u32 first, lines;
  bool is_transposed;
} tile;

static u32 field(u64 descriptor, int shift) { return (u32)(descriptor >> shift) % (1 << 14) * 16; }

// Of the 16 bytes that start at this byte of a line in memory.
static u64 chunk_address(const tile *own, u32 line, u32 byte) {
  static const u32 widths[] = {16, 128, 64, 32};
  const u64 d = own->descriptor;
  const u32 width = widths[d >> 62], leading = field(d, 16), stride = field(d, 32);
  const bool is_swapped = own->is_transposed && width == CHUNK;
  const u32 at = field(d, 0) + line % 8 * width + byte % width +
                 line / 8 * (is_swapped ? leading : stride) +
                 byte / width * (is_swapped ? stride : leading);
  return NF_shared + (at ^ (at / 128 - (u32)(d >> 49) % 8) % (width / CHUNK) * CHUNK);
}

// With no matrix, it only makes the accesses.
static void read_tile(nf_thread *t, const tile *own, const nf_matrix *m, const nf_line *place) {
  const u32 bytes = m ? nf_element_bits(m->type) / 8 : CHUNK, count = CHUNK / bytes;
  for (u32 chunk = 0; chunk < own->lines * DEPTH_BYTES / CHUNK; chunk++) {
    const u32 line = own->is_transposed ? chunk / 16 * 8 : chunk / 2,
              depth = own->is_transposed ? chunk % 16 : chunk % 2 * count;
    const u8 *host =
        nf_at(t,
              own->is_transposed ? chunk_address(own, depth, 2 * (own->first + line))
                                 : chunk_address(own, own->first + line, depth * bytes),
              CHUNK, 0, place);
    for (u32 i = 0; m && i < count; i++, host += bytes) {
      const u32 at = line * m->length + depth + i * (own->is_transposed ? m->length : 1);
      m->bits[at] = bytes == 2 ? *(const u16 *)host : bytes == 4 ? *(const u32 *)host : *host;
      if (m->traced)
        m->traced[at] = nf_ptx_tracer->load(t, host, bytes);
    }
  }
}

static void read_now_and_later(const nf_lane *lane, tile own, const nf_matrix *m) {
  read_tile(lane->t, &own, m, lane->place);
  nf_copies *later = &lane->t->copies[NF_PRODUCTS];
  if (lane->t->regions == nf_ptx_regions)
    return;
  later->done += later->count - later->done == NF_MOST_COPIES;
  later->items[later->count++ % NF_MOST_COPIES] = (nf_copy){
      own.is_transposed, own.descriptor, own.lines, own.first, later->groups, lane->place};
}

typedef struct {
  nf_product product;
  bool keeps_sums;
  u32 transposed;
} details;

static void multiply(nf_lane *const lanes[NF_WARP]) {
  const nf_lane *first = lanes[0];
  const details *d = first->details;
  const nf_product *p = &d->product;
  const nf_matrix a = nf_matrix_for(NF_MATRIX_a, p->a, ROWS, p->k),
                  b = nf_matrix_for(NF_MATRIX_b, p->b, p->n, p->k),
                  sums = nf_matrix_for(NF_MATRIX_c, p->sum, ROWS, p->n);
  if (p->k * nf_element_bits(p->a) != 8 * DEPTH_BYTES ||
      nf_element_bits(p->a) != nf_element_bits(p->b))
    nf_ptx_unmodelled("a matrix instruction of this shape", first->place);
  if (first->lists[1].count > 1)
    nf_gather(&a, lanes, 1);
  else
    read_now_and_later(
        first,
        (tile){*first->lists[1].items, first->t->warp % WARPS * ROWS, ROWS, d->transposed & 1}, &a);
  read_now_and_later(first, (tile){first->address, 0, p->n, d->transposed & 2}, &b);
  nf_gather(&sums, lanes, 2);
  if (!d->keeps_sums)
    memset(sums.bits, 0, sizeof *sums.bits * ROWS * p->n);
  if (!d->keeps_sums && sums.traced)
    memset(sums.traced, 0, sizeof *sums.traced * ROWS * p->n);
  nf_add_product(p, &a, &b, &sums, first->t);
  nf_scatter(&sums, lanes);
}

void nf_ptx_wgmma(nf_thread *t, nf_product p, nf_registers sums, nf_registers a, u64 b,
                  bool keeps_sums, u32 transposed, const nf_line *place) {
  p.m = ROWS;
  nf_act_as_warp((nf_lane){t, {sums, a, sums}, b, &(details){p, keeps_sums, transposed}, place},
                 multiply);
}

// The four warps work in step, so code lets one thread say that all are done with a tile.
void nf_ptx_wait_products(nf_thread *t, s32 groups) {
  for (nf_copies *later = &t->copies[NF_PRODUCTS]; later->done < later->count; later->done++) {
    const nf_copy *c = &later->items[later->done % NF_MOST_COPIES];
    if ((s32)(later->groups - c->group) <= groups)
      break;
    read_tile(t, &(tile){c->from, c->filled, c->bytes, c->to}, NULL, c->place);
  }
  nf_block_barrier(NF_NAMED_BARRIERS + t->warp / WARPS, WARPS * NF_WARP, true, false, NULL);
}
