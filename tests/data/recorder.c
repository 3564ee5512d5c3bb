// A plug-in that claims every basic op, float type and layout. It answers nothing,
// and keeps in the file $CALLS the number of its calls and a hash of all that they held.
#include <fcntl.h>
#include <nanfuzz/target.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

static uint64_t mix_elements(uint64_t hash, const DLTensor *x, const char *at, int axis) {
  const int size = x->dtype.bits / 8;
  uint64_t word = 0;
  if (axis == x->ndim)
    return memcpy(&word, at, size), mix(hash, word);
  for (int64_t i = 0; i < x->shape[axis]; i++)
    hash = mix_elements(hash, x, at + i * x->strides[axis] * size, axis + 1);
  return hash;
}

static nf_status record(const nf_call *call) {
  static uint64_t *totals;
  const char *path = getenv("CALLS");
  if (!totals && path)
    totals = mmap(NULL, 16, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
  if (!totals || totals == MAP_FAILED)
    return NF_ERROR;
  const DLTensor *x = call->input;
  uint64_t hash = mix(mix(mix(call->op, call->dtype), call->axes), (uintptr_t)x->data % 256);
  for (int d = 0; d < x->ndim; d++)
    hash = mix(mix(hash, x->shape[d]), x->strides[d]);
  __atomic_fetch_add(&totals[0], 1, __ATOMIC_RELAXED);
  __atomic_fetch_add(&totals[1], mix_elements(hash, x, x->data, 0), __ATOMIC_RELAXED);
  return NF_UNSUPPORTED;
}

static const nf_target targets[] = {
    {.name = "all", .reduce = record, .ops = 0x3f, .dtypes = 0x3f, .takes = 0x7f}};

NF_PLUGIN(targets)
