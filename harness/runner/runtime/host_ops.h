// Work that the host does in a GPU's place, such as one of ATen's ops. C++ includes this too.
#ifndef NF_PTX_HOST_OPS_H
#define NF_PTX_HOST_OPS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint64_t address; // on the device, or 0
  const void *host; // if it has no address
  const int64_t *shape, *strides;
  int rank, size;
  const char *type; // of a float or of an index, as PTX spells it; or NULL
  bool is_dense;
} nf_host_tensor;

// After an op on the legacy stream, which read the first `read` tensors and wrote the rest.
void nf_ptx_note_host_op(bool is_copy, const nf_host_tensor *tensors, int read, int count);
// After a plain copy, which only the tracer needs to know of.
void nf_ptx_note_copy(uint8_t *to, const uint8_t *from, uint64_t bytes, bool is_to_device,
                      bool is_from_device);
// Whether an op other than a copy has read a tensor, since this was last asked.
bool nf_ptx_host_has_computed(void);

void *nf_ptx_allocate_pinned(uint64_t bytes);
void nf_ptx_release_pinned(void *memory);

#endif
