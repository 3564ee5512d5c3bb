#include "harness/execute/edges.h"

#include "harness/base/util.h"

static struct { uint8_t *start, *end; } regions[64];
static int region_count;
static uint8_t traced[NF_EDGE_BYTES];

// nanfuzz compiles targets with flags, because an 8-bit counter can wrap to zero.
void __sanitizer_cov_bool_flag_init(void *start, void *end) {
  if (region_count < NF_COUNT(regions) &&
      (!region_count || regions[region_count - 1].start != start)) {
    regions[region_count].start = start;
    regions[region_count++].end = end;
  }
}

void __sanitizer_cov_8bit_counters_init(void *start, void *end) {
  __sanitizer_cov_bool_flag_init(start, end);
}

void __sanitizer_cov_trace_pc(void) {
  // Only the low bits are the same each time the module is loaded.
  uint32_t address = (uint32_t)((uintptr_t)__builtin_return_address(0) % 4096);
  traced[address / 2 % NF_EDGE_BYTES] = 1;
}

// The rest of what -fsanitize=fuzzer-no-link calls, so that a library built with it loads.
#define IGNORED(name)                                                                              \
  void __sanitizer_cov_##name(void) {}
IGNORED(pcs_init)
IGNORED(trace_pc_indir)
IGNORED(trace_switch)
IGNORED(trace_cmp1)
IGNORED(trace_cmp2)
IGNORED(trace_cmp4)
IGNORED(trace_cmp8)
IGNORED(trace_const_cmp1)
IGNORED(trace_const_cmp2)
IGNORED(trace_const_cmp4)
IGNORED(trace_const_cmp8)
__attribute__((weak)) _Thread_local uintptr_t __sancov_lowest_stack;

void nf_edges_collect(uint8_t edges[NF_EDGE_BYTES]) {
  memcpy(edges, traced, NF_EDGE_BYTES);
  memset(traced, 0, NF_EDGE_BYTES);
  size_t slot = 0;
  for (int r = 0; r < region_count; r++) {
    size_t size = (size_t)(regions[r].end - regions[r].start);
    for (size_t i = 0; i < size; i++)
      edges[(slot + i) % NF_EDGE_BYTES] |= regions[r].start[i] != 0;
    memset(regions[r].start, 0, size);
    slot += size;
  }
}
