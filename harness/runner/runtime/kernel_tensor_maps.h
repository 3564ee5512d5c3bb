// The descriptors by which the tensor memory accelerator (TMA) copies a box of a tensor.
#ifndef NF_PTX_KERNEL_TENSOR_MAPS_H
#define NF_PTX_KERNEL_TENSOR_MAPS_H

#include "steps.h"

enum { NF_MOST_MAP_RANK = 5, NF_MAP_BYTES = 128 };

// A CUtensorMap is opaque, so any layout will do. The innermost dim comes first.
typedef struct {
  u64 address, strides[NF_MOST_MAP_RANK - 1];
  u32 dims[NF_MOST_MAP_RANK];
  u16 box[NF_MOST_MAP_RANK];
  u8 steps[NF_MOST_MAP_RANK];
  u8 last_dim;
  u8 type;    // as tensormap.replace numbers them
  u8 swizzle; // 1, 2 and 3 are 32, 64 and 128 bytes
  u8 interleave, fills_with_nan;
} nf_tensor_map;

typedef struct {
  u64 map;
  u32 rank;
  s32 at[NF_MOST_MAP_RANK];
} nf_box;

// cuTensorMapEncodeTiled. It returns 0, or 1 where the driver refuses the values.
int nf_ptx_encode_tensor_map(void *to, int type, u32 rank, u64 address, const u64 *dims,
                             const u64 *strides, const u32 *box, const u32 *steps, int interleave,
                             int swizzle, int promotion, int fill);

// tensormap.replace works on the fields that this gives, and tensormap.cp_fenceproxy is the second.
nf_tensor_map *nf_ptx_tensor_map_at(struct nf_thread *t, u64 address, const nf_line *place);
void nf_ptx_copy_tensor_map(struct nf_thread *t, u64 to, u64 from, const nf_line *place);

nf_tensor_map nf_read_tensor_map(struct nf_thread *t, nf_box box, const nf_line *place);
u32 nf_map_element_size(const nf_tensor_map *map);
u32 nf_box_bytes(const nf_tensor_map *map);
// The global address of the element at this offset in the box; 0 if it is outside the tensor.
u64 nf_address_in_box(const nf_tensor_map *map, const nf_box *box, u32 offset);
// Its address in a box that starts at `shared`.
u64 nf_place_of_box(const nf_tensor_map *map, u64 shared, u32 offset);

#endif
