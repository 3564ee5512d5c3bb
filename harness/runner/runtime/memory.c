// Device memory: allocations, and the checks of each access.
#include "../internal.h"
#include "device.h"
#include "races.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const nf_ptx_tracer_table *nf_ptx_tracer;

enum { LENT_REGION = NF_CODE_REGION + 1, FIRST_TENSOR, TENSORS = 64 };
enum { FIRST_ALLOCATED = FIRST_TENSOR + TENSORS, ALIGNMENT = 256, PAGE = 4096 };
// A read this far outside is taken to stay in memory that a GPU has mapped.
enum { SLACK = 1024 };
// An allocation starts in the middle of its region, so that an underrun stays in that region.
#define MIDDLE (NF_WINDOW(1) / 2)

__attribute__((weak)) void *__asan_region_is_poisoned(void *start, size_t bytes);

nf_region nf_ptx_regions[NF_REGIONS], nf_ptx_checked_regions[NF_REGIONS];
const nf_region *nf_ptx_fast_regions = nf_ptx_regions;
u8 *nf_ptx_shared_map;
static u64 sizes[NF_REGIONS];
static u8 kinds[NF_REGIONS];
static bool is_open, is_exact;
nf_host_memory *nf_ptx_host_memory;

// The region of the allocation that each tensor lies in.
static int wholes[TENSORS];
static unsigned tensors_bound;

void nf_ptx_open(bool exact) {
  is_open = true;
  is_exact = exact;
}

static int region_of(u64 address) { return (int)((address >> NF_REGION_SHIFT) % NF_REGIONS); }

static u64 place_region(int region, u64 start, u8 *host, u64 bytes) {
  const u64 tail = (start + bytes) % 16, fast_bytes = is_exact || bytes < tail ? 0 : bytes - tail;
  nf_ptx_regions[region] = (nf_region){start, {fast_bytes, fast_bytes}, host};
  sizes[region] = bytes;
  return start;
}

void nf_ptx_set_window(int region, u8 *host, u64 bytes) {
  place_region(region, NF_WINDOW(region), host, bytes);
  nf_ptx_regions[region].fast_bytes[true] = 0;
}

static bool is_tensor(int region) { return region >= FIRST_TENSOR && region < FIRST_ALLOCATED; }

static bool is_within(u64 address, u64 bytes, u64 start, u64 size) {
  return address - start <= size && bytes <= size - (address - start);
}

// NOLINTBEGIN(performance-no-int-to-ptr): these are addresses on the device
char *nf_ptx_map_frame(char *memory, u64 bytes) {
  if (!is_open)
    return memory;
  tensors_bound = 0;
  kinds[LENT_REGION] = NF_FIXED_MEMORY;
  return (char *)place_region(LENT_REGION, NF_WINDOW(LENT_REGION) + MIDDLE, (u8 *)memory, bytes);
}

char *nf_ptx_bound(char *tensor, u64 bytes, bool is_constant) {
  const u64 address = (u64)tensor;
  if (!is_open)
    return tensor;
  const int region = FIRST_TENSOR + (int)(tensors_bound++ % TENSORS);
  const u64 start = NF_WINDOW(region) + address % NF_WINDOW(1);
  wholes[region - FIRST_TENSOR] = region_of(address);
  kinds[region] = NF_FIXED_MEMORY;
  place_region(region, start, nf_ptx_find(address, 0), bytes);
  nf_ptx_checked_regions[region] = nf_ptx_regions[region];
  nf_ptx_checked_regions[region].fast_bytes[false] *= is_constant;
  nf_ptx_checked_regions[region].fast_bytes[true] = 0;
  return (char *)start;
}
// NOLINTEND(performance-no-int-to-ptr)

static bool add_host_memory(void *start, u64 bytes, nf_memory_kind kind) {
  nf_host_memory *added = malloc(sizeof *added);
  if (added) {
    *added = (nf_host_memory){start, bytes, kind, nf_ptx_host_memory};
    nf_ptx_host_memory = added;
  }
  return added != NULL;
}

bool nf_ptx_pin(void *host, u64 bytes) {
  return add_host_memory(host, bytes, NF_REGISTERED_MEMORY);
}

// Regions are taken in turn, so that one that was freed stays so for a long time.
u64 nf_ptx_map(u8 *host, u64 bytes) {
  static int region = FIRST_ALLOCATED;
  for (int tries = 0; tries < NF_REGIONS; tries++) {
    region = region + 1 < NF_REGIONS ? region + 1 : FIRST_ALLOCATED;
    if (!nf_ptx_regions[region].host) {
      kinds[region] = NF_FIXED_MEMORY;
      nf_ptx_note_overwrite(host, bytes, false);
      return place_region(region, NF_WINDOW(region) + MIDDLE, host, bytes);
    }
  }
  return 0;
}

void nf_ptx_unmap(u64 address) { place_region(region_of(address), address, NULL, 0); }

s64 nf_ptx_allocations;

// Memory that the host can use has whole pages to itself, which the race check may protect.
u64 nf_ptx_allocate(u64 bytes, nf_memory_kind kind) {
  const bool is_hosts = kind < NF_DEVICE_MEMORY;
  void *host = NULL;
  if (bytes >= MIDDLE || posix_memalign(&host, is_hosts ? PAGE : ALIGNMENT,
                                        is_hosts ? (bytes / PAGE + 1) * PAGE : bytes + !bytes))
    return 0;
  memset(host, nf_undefined_byte(), bytes);
  const u64 address = !is_hosts                            ? nf_ptx_map(host, bytes)
                      : add_host_memory(host, bytes, kind) ? (u64)host
                                                           : 0;
  if (!address)
    free(host);
  else if (!is_hosts)
    kinds[region_of(address)] = (u8)kind;
  nf_ptx_allocations += address != 0;
  return address;
}

void nf_ptx_resize(u64 address, u64 bytes) {
  nf_ptx_note_overwrite(nf_ptx_regions[region_of(address)].host, bytes, false);
  place_region(region_of(address), address, nf_ptx_regions[region_of(address)].host, bytes);
}

bool nf_ptx_release(u64 address) {
  const int region = region_of(address);
  if (region >= FIRST_ALLOCATED && nf_ptx_regions[region].start == address &&
      nf_ptx_regions[region].host) {
    free(nf_ptx_regions[region].host);
    nf_ptx_unmap(address);
    nf_ptx_allocations--;
    return true;
  }
  for (nf_host_memory **link = &nf_ptx_host_memory; *link; link = &(*link)->next) {
    nf_host_memory *found = *link;
    if ((u64)found->start == address) {
      place_region(region, 0, NULL, 0);
      *link = found->next;
      nf_ptx_allocations -= found->kind != NF_REGISTERED_MEMORY;
      free(found->kind == NF_REGISTERED_MEMORY ? NULL : found->start);
      free(found);
      return true;
    }
  }
  return false;
}

// The region of a host address maps whichever allocation was last used in it.
static void choose_host_memory(u64 address) {
  for (const nf_host_memory *m = nf_ptx_host_memory; m; m = m->next) {
    if (is_within(address, 1, (u64)m->start, m->bytes)) {
      place_region(region_of(address), (u64)m->start, m->start, m->bytes);
      kinds[region_of(address)] = (u8)m->kind;
    }
  }
}

static bool is_in_region(u64 address, u64 bytes) {
  const nf_region *r = &nf_ptx_regions[region_of(address)];
  return r->host && is_within(address, bytes, r->start, sizes[region_of(address)]);
}

u8 *nf_ptx_find(u64 address, u64 bytes) {
  if (!nf_ptx_is_on_device(address))
    choose_host_memory(address);
  else if (is_tensor(region_of(address)))
    address = NF_WINDOW(wholes[region_of(address) - FIRST_TENSOR]) + address % NF_WINDOW(1);
  const nf_region *r = &nf_ptx_regions[region_of(address)];
  return is_in_region(address, bytes) ? r->host + (address - r->start) : NULL;
}

nf_memory_kind nf_ptx_kind_at(u64 address) {
  return nf_ptx_find(address, 1) ? (nf_memory_kind)kinds[region_of(address)] : NF_PAGEABLE_MEMORY;
}

u64 nf_ptx_size_at(u64 address) {
  const int region = region_of(address);
  return nf_ptx_find(address, 1) && nf_ptx_regions[region].start == address ? sizes[region] : 0;
}

void nf_ptx_patch(u64 address, u64 value, u32 bytes) {
  memcpy(nf_ptx_find(address, bytes), &value, bytes);
}

// Says what is wrong with an access that is aligned. True if a GPU would let a read of it pass.
static bool describe_miss(const nf_thread *t, u64 address, char *text, size_t size) {
  const int region = region_of(address);
  const nf_region *r = &nf_ptx_regions[region];
  const u64 offset = address - r->start;
  if (NF_IS_IN(NF_shared, address)) {
    snprintf(
        text, size,
        "outside a __shared__ variable and the dynamic shared memory that the launch asked for");
    return offset < sizes[region];
  }
  if (NF_IS_IN(NF_local, address)) {
    snprintf(text, size, "outside the thread's local memory");
    return (u32)address + SLACK < t->local_used + 2 * SLACK;
  }
  if (!nf_ptx_is_on_device(address))
    snprintf(text, size, address < 4096 ? "through a null pointer" : "of host memory");
  else if (address >> NF_REGION_SHIFT != r->start >> NF_REGION_SHIFT)
    snprintf(text, size, "at an address that no allocation has");
  else if (!r->host)
    snprintf(text, size, "of memory that was freed");
  else if (region == NF_PARAMETER_REGION)
    snprintf(text, size, "that the kernel's parameters do not allow");
  else if (region == LENT_REGION || is_tensor(region))
    snprintf(text, size, "outside the input and the outputs");
  else
    snprintf(text, size, "at byte %" PRId64 " of an allocation of %" PRIu64, (s64)offset,
             sizes[region]);
  return r->host && offset + SLACK < sizes[region] + 2 * SLACK;
}

static u8 *host_address(const nf_thread *t, u64 address, u32 bytes, bool writes) {
  if (NF_IS_IN(NF_local, address))
    return is_within(address, bytes, NF_local, t->local_used) ? t->local + (u32)address : NULL;
  u8 *host = nf_ptx_find(address, bytes);
  if (host && NF_IS_IN(NF_shared, address))
    return nf_ptx_shared_map[(u32)address + bytes - 1] ? host : NULL;
  if ((writes && NF_IS_IN(NF_PARAMETERS, address)) ||
      (host && is_exact && __asan_region_is_poisoned && __asan_region_is_poisoned(host, bytes)))
    return NULL;
  return host;
}

bool nf_ptx_is_legal(const nf_thread *t, u64 address, u32 bytes, bool writes) {
  return address % bytes == 0 && host_address(t, address, bytes, writes) &&
         (!is_tensor(region_of(address)) || is_in_region(address, bytes));
}

static void notice_read(nf_party reader, u64 address, u64 bytes) {
  const int region = region_of(address);
  char what[128];
  snprintf(what, sizeof what, "%" PRIu64 " bytes at byte %" PRId64 " of %s of %" PRIu64 " bytes",
           bytes, (s64)(address - nf_ptx_regions[region].start),
           is_tensor(region) ? "a tensor" : "an allocation", sizes[region]);
  nf_notice_read(reader, what);
}

void nf_ptx_check_copy(u64 address, u64 bytes, uintptr_t caller) {
  if (is_tensor(region_of(address)) && !is_in_region(address, bytes))
    notice_read((nf_party){NULL, "a copy", caller}, address, bytes);
}

u8 *nf_ptx_check_access(nf_thread *t, u64 address, u32 bytes, u32 how, const nf_line *place) {
  const bool writes = how & NF_WRITES;
  const int region = region_of(address);
  const nf_party self = {place, .thread = t->warp * NF_WARP + t->lane};
  static _Alignas(16) u8 undefined[16];
  u8 *host = address % bytes ? NULL : host_address(t, address, bytes, writes);
  if (host && t->regions != nf_ptx_regions && region != NF_LOCAL_REGION &&
      region != NF_PARAMETER_REGION && (writes || !t->regions[region].fast_bytes[false]))
    nf_races_access(t, address, host, bytes, how, place);
  if (host && !writes && is_tensor(region) && !is_in_region(address, bytes))
    notice_read(self, address, bytes);
  if (host)
    return host;
  char miss[160], what[256];
  if (address % bytes) {
    snprintf(what, sizeof what, "misaligned address: a %s of %u bytes, %u past a multiple of that",
             writes ? "write" : "read", bytes, (unsigned)(address % bytes));
    nf_ptx_fault(what, place);
  }
  if (describe_miss(t, address, miss, sizeof miss) && !writes && !is_exact) {
    memset(undefined, nf_undefined_byte(), sizeof undefined);
    if (region < NF_SHARED_REGION || region >= LENT_REGION)
      notice_read(self, address, bytes);
    if (!NF_IS_IN(NF_shared, address) && !NF_IS_IN(NF_local, address))
      for (u32 i = 0; i < bytes; i++) // a vector may begin inside
        undefined[i] = *(nf_ptx_find(address + i, 1) ? nf_ptx_find(address + i, 1) : undefined + i);
    return NF_IS_IN(NF_shared, address) ? t->shared + (u32)address : undefined;
  }
  snprintf(what, sizeof what, "illegal memory access: a %s %s", writes ? "write" : "read", miss);
  nf_ptx_fault(what, place);
}

u32 nf_ptx_take_local(nf_thread *t, u32 bytes) {
  const u32 start = t->local_used;
  if (bytes > t->local_bytes - start)
    nf_runner_unmodelled("a recursion this deep");
  nf_ptx_note_overwrite(memset(t->local + start, nf_undefined_byte(), bytes), bytes, false);
  t->local_used += bytes;
  return start;
}
