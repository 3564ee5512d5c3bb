// Loads translated PTX files (units), launches their kernels, and lays out shared memory.
#include "../internal.h"
#include "device.h"
#include "races.h"
#include "work.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

// Shared variables have gaps between them, so that an access just outside one hits no other.
enum { GAP = 1024 };

__attribute__((weak)) void __sanitizer_cov_bool_flag_init(void *start, void *end);

u8 nf_ptx_edges[NF_EDGE_FLAGS];
u32 nf_ptx_dynamic_bytes, nf_ptx_static_bytes;
u64 nf_ptx_grid_workspace;
nf_ptx_unit *nf_ptx_units;

void **nf_ptx_load(nf_ptx_unit *unit) {
  static bool has_edges;
  if (!has_edges && __sanitizer_cov_bool_flag_init)
    __sanitizer_cov_bool_flag_init(nf_ptx_edges, nf_ptx_edges + NF_EDGE_FLAGS);
  has_edges = true;
  for (nf_ptx_variable *v = unit->variables; v < unit->variables + unit->variable_count; v++) {
    if (v->storage != NF_IN_DEVICE && v->storage != NF_IN_MANAGED)
      continue;
    v->address = nf_ptx_allocate(v->bytes, v->storage == NF_IN_MANAGED ? NF_MANAGED_VARIABLE
                                                                       : NF_FIXED_MEMORY);
    u8 *host = nf_require(nf_ptx_find(v->address, v->bytes));
    memcpy(memset(host, 0, v->bytes), v->image, v->image_bytes);
  }
  for (int i = 0; i < unit->kernel_count; i++)
    unit->kernels[i].dynamic_limit =
        NF_USUAL_SHARED - (int)nf_ptx_static_shared(unit, &unit->kernels[i]);
  unit->link();
  unit->next = nf_ptx_units;
  nf_ptx_units = unit;
  return (void **)unit;
}

typedef struct {
  const void *symbol;
  nf_ptx_unit *unit;
  nf_ptx_kernel *kernel;
  const nf_ptx_variable *variable;
} binding;

static void *bindings;

static int by_symbol(const void *a, const void *b) {
  const void *x = ((const binding *)a)->symbol, *y = ((const binding *)b)->symbol;
  return ((uintptr_t)x > (uintptr_t)y) - ((uintptr_t)x < (uintptr_t)y);
}

// A template's kernel may be in several units, and left out of some as unreachable.
void nf_ptx_bind(void **handle, const void *symbol, const char *name) {
  binding *added = nf_require(malloc(sizeof *added));
  nf_ptx_unit *unit = (nf_ptx_unit *)handle;
  *added = (binding){symbol, unit};
  for (int i = 0; unit && i < unit->kernel_count; i++)
    if (strcmp(unit->kernels[i].name, name) == 0)
      added->kernel = &unit->kernels[i];
  for (int i = 0; unit && i < unit->variable_count; i++)
    if (strcmp(unit->variables[i].name, name) == 0)
      added->variable = &unit->variables[i];
  binding *kept = *(binding **)nf_require(tsearch(added, &bindings, by_symbol));
  if (kept != added) {
    *kept = kept->kernel || kept->variable ? *kept : *added;
    free(added);
  }
}

static const binding *binding_of(const void *symbol) {
  binding *const *found = tfind(&(binding){symbol}, &bindings, by_symbol);
  if (found && !(*found)->kernel && !(*found)->variable)
    nf_runner_unmodelled("device code that was not compiled from a .cu file in this build");
  return found ? *found : NULL;
}

nf_ptx_kernel *nf_ptx_kernel_of(const void *symbol, const nf_ptx_unit **unit) {
  const binding *b = binding_of(symbol);
  *unit = b ? b->unit : NULL;
  return b ? b->kernel : NULL;
}

const nf_ptx_variable *nf_ptx_variable_of(const void *symbol) {
  const binding *b = binding_of(symbol);
  return b ? b->variable : NULL;
}

static u64 round_up(u64 n, u64 unit) { return (n + unit - 1) / unit * unit; }

u32 nf_ptx_static_shared(const nf_ptx_unit *unit, const nf_ptx_kernel *kernel) {
  u64 bytes = 0;
  for (const int *i = kernel->shared; *i >= 0; i++)
    bytes = round_up(bytes, unit->variables[*i].alignment) + unit->variables[*i].bytes;
  return (u32)bytes;
}

// The current launch.
static const nf_ptx_unit *running_unit;
static nf_ptx_kernel *running;
static u64 window_bytes, dynamic_start;

typedef struct {
  u8 *bytes;
  u64 capacity, launch;
} buffer;

static buffer map, *slots;
static int slot_count;
static u64 launches;

static u8 *reserve(buffer *b, int fill) {
  if (b->capacity < window_bytes) {
    free(b->bytes);
    b->bytes = nf_require(aligned_alloc(GAP, b->capacity = window_bytes));
  }
  b->launch = launches;
  return memset(b->bytes, fill, window_bytes);
}

static void fill_variables(u8 *window, int fill) {
  for (const int *i = running->shared; *i >= 0; i++)
    memset(window + running_unit->variables[*i].address, fill, running_unit->variables[*i].bytes);
  memset(window + dynamic_start, fill, nf_ptx_dynamic_bytes);
}

static void lay_out_shared(void) {
  dynamic_start = NF_RESERVED_SHARED;
  for (const int *i = running->shared; *i >= 0; i++) {
    nf_ptx_variable *v = &running_unit->variables[*i];
    v->address = dynamic_start;
    dynamic_start += v->storage == NF_IN_SHARED ? round_up(v->bytes + GAP, GAP) : 0;
  }
  for (const int *i = running->shared; *i >= 0; i++)
    if (running_unit->variables[*i].storage == NF_IN_DYNAMIC)
      running_unit->variables[*i].address = dynamic_start;
  window_bytes = dynamic_start + round_up(nf_ptx_dynamic_bytes + GAP, GAP);
  fill_variables(nf_ptx_shared_map = reserve(&map, false), true);
  memset(nf_ptx_shared_map + NF_GROUPS_START, true, NF_GROUPS_BYTES);
}

static void enter(int slot, bool is_new) {
  if (nf_ptx_fast_regions != nf_ptx_regions)
    nf_races_enter(slot, is_new);
  if (slot == slot_count) {
    slots = nf_require(realloc(slots, (size_t)++slot_count * sizeof *slots));
    slots[slot] = (buffer){0};
  }
  if (!slots[slot].bytes || slots[slot].launch != launches)
    reserve(&slots[slot], nf_undefined_byte());
  else if (is_new)
    fill_variables(slots[slot].bytes, nf_undefined_byte());
  if (is_new)
    nf_ptx_note_overwrite(slots[slot].bytes, window_bytes, false);
  nf_ptx_set_window(NF_SHARED_REGION, slots[slot].bytes, window_bytes);
}

static bool takes(const nf_ptx_kernel *k, nf_runner_dim block, u64 dynamic_bytes) {
  return (s64)dynamic_bytes >= 0 && (s64)dynamic_bytes <= k->dynamic_limit &&
         (!k->most_threads || block.x * block.y * block.z <= k->most_threads) &&
         (!k->block[0] ||
          (block.x == k->block[0] && block.y == k->block[1] && block.z == k->block[2]));
}

char nf_ptx_refused_launch[256];

nf_launch_result nf_ptx_launch(const void *symbol, const nf_launch_options *o, void **arguments) {
  static _Alignas(64) u8 parameters[NF_PARAMETER_BANK + 16];
  if (!(running = nf_ptx_kernel_of(symbol, &running_unit)))
    return NF_NO_KERNEL;
  if (!nf_grid_is_legal(o->grid, o->block))
    return NF_BAD_SHAPE;
  if (!takes(running, o->block, o->dynamic_bytes) || (!arguments && *running->parameters >= 0))
    return NF_BAD_FOR_KERNEL;
  if (!running->run)
    nf_ptx_compile_kernel(running_unit, running);
  u64 end = 0;
  for (const int *p = running->parameters; arguments && *p >= 0; p += 2) {
    memcpy(parameters + p[0], *arguments++, (size_t)p[1]);
    end = (u64)p[0] + (u64)p[1];
  }
  nf_ptx_set_window(NF_PARAMETER_REGION, parameters, round_up(end, 16));
  nf_ptx_dynamic_bytes = (u32)o->dynamic_bytes;
  nf_ptx_static_bytes = nf_ptx_static_shared(running_unit, running);
  // Cooperative groups keep the barrier of a whole grid there.
  nf_ptx_grid_workspace = o->is_cooperative ? nf_ptx_allocate(64, NF_FIXED_MEMORY) : 0;
  if (o->is_cooperative)
    memset(nf_require(nf_ptx_find(nf_ptx_grid_workspace, 64)), 0, 64);
  launches++;
  running->was_launched = true;
  lay_out_shared();
  nf_ptx_fast_regions = nf_work_begin_launch(o) ? nf_ptx_checked_regions : nf_ptx_regions;
  const nf_watch *watch = nf_current_watch();
  nf_block_runner *run_block =
      watch->prepare ? watch->prepare(running_unit, running, o->block, parameters) : NULL;
  nf_grid_run(&(nf_launch){o->grid, o->block, o->dynamic_bytes, o->is_cooperative, running->run,
                           parameters, enter, run_block, running->name});
  nf_work_end_launch();
  if (o->is_cooperative)
    nf_ptx_release(nf_ptx_grid_workspace);
  return NF_LAUNCHED;
}
