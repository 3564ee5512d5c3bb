#include "host_ops.h"

#include "../internal.h"
#include "device.h"

#include <math.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

static bool has_computed;

bool nf_ptx_host_has_computed(void) {
  const bool has = has_computed;
  has_computed = false;
  return has;
}

void *nf_ptx_allocate_pinned(u64 bytes) {
  return nf_require((void *)nf_ptx_allocate(bytes, NF_PINNED_MEMORY)); // NOLINT: it is the host's
}

void nf_ptx_release_pinned(void *memory) { nf_ptx_release((u64)memory); }

void nf_ptx_note_copy(u8 *to, const u8 *from, u64 bytes, bool is_to_device, bool is_from_device) {
  if (nf_ptx_is_proving() && !is_from_device)
    nf_ptx_tracer->overwrite(to, bytes, true);
  else if (nf_ptx_is_proving() && !is_to_device)
    nf_ptx_tracer->reveal(from, bytes);
  else if (nf_ptx_tracer)
    nf_ptx_tracer->copy(NULL, to, from, bytes, NULL);
}

static s64 count_of(const nf_host_tensor *t) {
  s64 count = 1;
  for (int d = 0; d < t->rank; d++)
    count *= t->shape[d];
  return count;
}

// Element number `i` of a tensor that is broadcast to the shape of `like`; NULL if it cannot be.
static const u8 *element_of(const nf_host_tensor *t, const nf_host_tensor *like, s64 i) {
  s64 offset = 0;
  for (int d = t->rank, k = like->rank; d-- > 0; i /= like->shape[k]) {
    if (--k < 0 || (t->shape[d] != 1 && t->shape[d] != like->shape[k]))
      return NULL;
    offset += i % like->shape[k] % t->shape[d] * t->strides[d] * t->size;
  }
  return t->address ? nf_ptx_find(t->address + (u64)offset, (u64)t->size) : (u8 *)t->host + offset;
}

static double value_at(const nf_host_tensor *t, const u8 *at) {
#define NAME(name, bits) #name,
  static const char *const names[] = {NF_EACH_ELEMENT(NAME)};
#undef NAME
  u64 bits = 0;
  memcpy(&bits, at, (size_t)t->size);
  for (int type = 0; t->type && type <= NF_ELEMENT_f64; type++)
    if (strcmp(names[type], t->type) == 0)
      return nf_element_value((nf_element_type)type, bits);
  return 0;
}

typedef struct {
  const nf_host_tensor *tensor;
  const u8 *at;
  int rank; // 3 for a NaN, 2 for an infinity, and 1 for a number
} origin;

static void prefer(origin *best, const nf_host_tensor *t, const u8 *at) {
  const double x = at ? value_at(t, at) : 0;
  const int rank = !at ? 0 : isnan(x) ? 3 : isinf(x) ? 2 : 1;
  if (rank > best->rank)
    *best = (origin){t, at, rank};
}

static int by_text(const void *a, const void *b) { return strcmp(a, b); }

static const char *lasting_opcode(bool is_copy, const char *to, const char *from) {
  static void *all;
  char text[32];
  snprintf(text, sizeof text, "%s.%s.%s", is_copy ? "cvt" : "aten", to ? to : "s32",
           from ? from : "s32");
  char *const *found = tfind(text, &all, by_text);
  return *(found ? found : (char *const *)nf_require(tsearch(strdup(text), &all, by_text)));
}

// To the tracer, an element comes from one that was read: in its own place if the shapes allow, and
// one that is not finite if there is any.
static void trace_result(bool is_copy, const nf_host_tensor *to, const nf_host_tensor *from,
                         int read, origin worst) {
  for (s64 i = 0; i < count_of(to) && to->size <= 8; i++) {
    const u8 *at = element_of(to, to, i);
    origin o = {0};
    for (int k = 0; k < read; k++)
      prefer(&o, &from[k], from[k].size <= 8 ? element_of(&from[k], to, i) : NULL);
    o = !o.rank || (o.rank == 1 && !is_copy && !isfinite(value_at(to, at))) ? worst : o;
    nf_traced source = o.rank ? nf_ptx_tracer->load(NULL, o.at, (u32)o.tensor->size) : 0;
    u64 bits = 0;
    memcpy(&bits, at, (size_t)to->size);
    const bool keeps_bits = is_copy && o.rank && o.tensor->type == to->type;
    if (!keeps_bits)
      source = nf_ptx_tracer->compute(
          NULL, lasting_opcode(is_copy, to->type, o.rank ? o.tensor->type : NULL),
          (nf_traced[3]){source}, bits);
    nf_ptx_tracer->store(NULL, at, (u32)to->size, source);
  }
}

static void trace(bool is_copy, const nf_host_tensor *tensors, int read, int count) {
  origin worst = {0};
  for (const nf_host_tensor *t = tensors; !is_copy && t < tensors + read; t++) {
    for (s64 i = 0; i < count_of(t) && t->size <= 8; i++) {
      nf_ptx_tracer->load(NULL, element_of(t, t, i), (u32)t->size);
      prefer(&worst, t, element_of(t, t, i));
    }
  }
  for (int i = read; i < count; i++)
    trace_result(is_copy, &tensors[i], tensors, read, worst);
}

// A proof can follow a copy on the device. Any other op has to work on constants.
static void tell_proof(const nf_host_tensor *tensors, int read, int count) {
  for (const nf_host_tensor *t = tensors; t < tensors + count; t++)
    for (s64 i = 0; t->address && i < count_of(t); i++)
      if (t < tensors + read)
        nf_ptx_tracer->reveal(element_of(t, t, i), (u64)t->size);
      else
        nf_ptx_tracer->overwrite(element_of(t, t, i), (u64)t->size, true);
}

void nf_ptx_note_host_op(bool is_copy, const nf_host_tensor *tensors, int read, int count) {
  has_computed |= !is_copy && read;
  nf_ptx_begin_work(&nf_ptx_legacy_stream);
  for (int i = 0; i < count; i++)
    if (tensors[i].address && tensors[i].is_dense)
      nf_ptx_work_on(tensors[i].address, (u64)(count_of(&tensors[i]) * tensors[i].size), i >= read,
                     "an op of PyTorch's", 0);
  nf_ptx_end_work();
  if (nf_ptx_is_proving() &&
      !(is_copy && read == 1 && count == 2 && tensors[0].address && tensors[1].address))
    tell_proof(tensors, read, count);
  else if (nf_ptx_tracer)
    trace(is_copy, tensors, read, count);
}
