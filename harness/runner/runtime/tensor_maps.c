#include "kernel.h"

#include <string.h>

enum { TYPES = 13, FIRST_FLOAT = 6, FIRST_TF32 = 11, MOST_BOX = 256, MOST_STEP = 8 };

u32 nf_map_element_size(const nf_tensor_map *map) {
  static const u8 sizes[TYPES] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
  return sizes[map->type % TYPES];
}

static u32 row_bytes(const nf_tensor_map *map) { return map->box[0] * nf_map_element_size(map); }

// A swizzled row takes its whole width in shared memory, however short it is.
static u32 row_pitch(const nf_tensor_map *map) {
  return map->swizzle ? 16U << map->swizzle : row_bytes(map);
}

static u32 count_along(const nf_tensor_map *map, int d) {
  return (map->box[d] + map->steps[d] - 1U) / map->steps[d];
}

static bool is_legal(const nf_tensor_map *map) {
  bool is = map->last_dim < NF_MOST_MAP_RANK && map->type < TYPES && map->address % 16 == 0 &&
            map->swizzle < 4 && row_bytes(map) % 16 == 0 && row_bytes(map) <= row_pitch(map) &&
            map->fills_with_nan <= (map->type >= FIRST_FLOAT);
  for (int d = 0; is && d <= map->last_dim; d++)
    is = map->box[d] - 1U < MOST_BOX && map->steps[d] - 1U < MOST_STEP &&
         (!d || (map->strides[d - 1] % 16 == 0 && map->strides[d - 1] >> 40 == 0));
  return is;
}

int nf_ptx_encode_tensor_map(void *to, int type, u32 rank, u64 address, const u64 *dims,
                             const u64 *strides, const u32 *box, const u32 *steps, int interleave,
                             int swizzle, int promotion, int fill) {
  static const u8 types[TYPES] = {0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 8, 11, 12};
  if (interleave)
    nf_runner_unmodelled("an interleaved tensor map");
  if ((u32)type >= TYPES || rank - 1 >= NF_MOST_MAP_RANK || (u32)promotion > 3 || (u32)fill > 1)
    return 1;
  nf_tensor_map map = {address, .last_dim = (u8)(rank - 1), types[type], (u8)swizzle, 0, (u8)fill};
  for (u32 d = 0; d < rank; d++) {
    if (dims[d] - 1 >= UINT32_MAX || box[d] > MOST_BOX || steps[d] > MOST_STEP)
      return 1;
    map.dims[d] = (u32)dims[d], map.box[d] = (u16)box[d], map.steps[d] = (u8)steps[d];
    if (d)
      map.strides[d - 1] = strides[d - 1];
  }
  memcpy(memset(to, 0, NF_MAP_BYTES), &map, sizeof map);
  return !is_legal(&map);
}

nf_tensor_map *nf_ptx_tensor_map_at(nf_thread *t, u64 address, const nf_line *place) {
  nf_at(t, address + NF_MAP_BYTES - 16, 16, NF_WRITES, place);
  return (nf_tensor_map *)nf_at(t, address, 16, NF_WRITES, place);
}

void nf_ptx_copy_tensor_map(nf_thread *t, u64 to, u64 from, const nf_line *place) {
  nf_runner_ballot(~0U, false);
  for (u32 i = 0; !t->lane && i < NF_MAP_BYTES; i += 16) {
    const u8 *source = nf_at(t, from + i, 16, 0, place);
    memcpy(nf_at(t, to + i, 16, NF_WRITES, place), source, 16);
  }
  nf_runner_ballot(~0U, false);
}

nf_tensor_map nf_read_tensor_map(nf_thread *t, nf_box box, const nf_line *place) {
  union {
    u8 bytes[NF_MAP_BYTES];
    nf_tensor_map map;
  } own;
  for (u32 i = 0; i < NF_MAP_BYTES; i += 16)
    memcpy(own.bytes + i, nf_at(t, box.map + i, 16, 0, place), 16);
  if (!is_legal(&own.map) || own.map.last_dim + 1U != box.rank)
    nf_ptx_fault("illegal instruction: this is no tensor map of that rank", place);
  if (own.map.interleave || own.map.type >= FIRST_TF32)
    nf_ptx_unmodelled("a tensor map that interleaves, or rounds to tf32", place);
  return own.map;
}

u32 nf_box_bytes(const nf_tensor_map *map) {
  u32 bytes = row_bytes(map);
  for (int d = 1; d <= map->last_dim; d++)
    bytes *= count_along(map, d);
  return bytes;
}

u64 nf_address_in_box(const nf_tensor_map *map, const nf_box *box, u32 offset) {
  const u32 size = nf_map_element_size(map);
  u64 address = map->address;
  offset /= size;
  for (int d = 0; d <= map->last_dim; d++) {
    const u32 count = d ? count_along(map, d) : map->box[0];
    const s64 at = (s64)box->at[d] + (s64)(offset % count) * (d ? map->steps[d] : 1);
    if (at < 0 || at >= map->dims[d])
      return 0;
    address += (u64)at * (d ? map->strides[d - 1] : size);
    offset /= count;
  }
  return address;
}

u64 nf_place_of_box(const nf_tensor_map *map, u64 shared, u32 offset) {
  shared += offset / row_bytes(map) * row_pitch(map) + offset % row_bytes(map);
  return shared ^ shared / 128 % (1U << map->swizzle) * 16;
}
