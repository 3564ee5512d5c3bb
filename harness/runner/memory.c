// The source runner's shared and device memory, and its launches.
#include "internal.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SHARED = 48 << 10, LARGEST_SHARED = 227 << 10, FENCE = 1024 };

typedef struct variable {
  unsigned char *start; // of the first fence
  size_t bytes;
  struct variable *next;
} variable;

static variable *variables;
static _Alignas(1024) unsigned char dynamic[LARGEST_SHARED + FENCE];
static size_t dynamic_limit = DEFAULT_SHARED, dynamic_bytes;

__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t bytes);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);

// Under AddressSanitizer, a fence is closed while a block runs, so that a read of it is seen too.
static void close_fence(const unsigned char *fence) {
  if (__asan_poison_memory_region)
    __asan_poison_memory_region(fence, FENCE);
}

static void open_fences(const unsigned char *start, size_t bytes) {
  if (__asan_unpoison_memory_region)
    __asan_unpoison_memory_region(start, bytes);
}

static void reset(const variable *v) {
  open_fences(v->start, FENCE + v->bytes + FENCE); // one at file scope is made before any block
  memset(v->start, nf_undefined_byte(), FENCE + v->bytes + FENCE);
  close_fence(v->start);
  close_fence(v->start + FENCE + v->bytes);
}

// With a fence on each side.
void *nf_runner_static_shared(size_t bytes) {
  variable *added = malloc(sizeof *added);
  void *memory = NULL;
  if (!added || posix_memalign(&memory, FENCE, FENCE + bytes + FENCE))
    nf_runner_unmodelled("out of memory");
  *added = (variable){memory, bytes, variables};
  variables = added;
  reset(added);
  return added->start + FENCE;
}

void *nf_runner_dynamic_shared(void) { return dynamic; }
void nf_runner_allow_large_shared(void) { dynamic_limit = LARGEST_SHARED; }

// Here no block gives way to another, so each turn is a new block's.
static void reset_shared(int slot, bool is_new) {
  (void)slot, (void)is_new;
  for (const variable *v = variables; v; v = v->next)
    reset(v);
  memset(dynamic, nf_undefined_byte(), dynamic_bytes + FENCE);
  close_fence(dynamic + dynamic_bytes);
}

static bool is_broken(const unsigned char *fence) {
  open_fences(fence, FENCE);
  return fence[0] != nf_undefined_byte() || memcmp(fence, fence + 1, FENCE - 1) != 0;
}

static void check_shared(void) {
  for (const variable *v = variables; v; v = v->next)
    if (is_broken(v->start) || is_broken(v->start + FENCE + v->bytes))
      nf_runner_fault("a write outside a __shared__ variable");
  if (is_broken(dynamic + dynamic_bytes))
    nf_runner_fault("a write past the dynamic shared memory that the launch asked for");
}

bool nf_runner_launch(nf_runner_dim grid, nf_runner_dim block, size_t shared_bytes,
                      void (*thread)(void *), void *context) {
  if (!nf_grid_is_legal(grid, block) || shared_bytes > dynamic_limit)
    return false;
  dynamic_bytes = shared_bytes;
  nf_grid_run(&(nf_launch){grid, block, shared_bytes, thread, context, reset_shared, check_shared});
  return true;
}

void *nf_runner_malloc(size_t bytes) {
  void *memory = NULL;
  return posix_memalign(&memory, 256, bytes) ? NULL : memset(memory, nf_undefined_byte(), bytes);
}
