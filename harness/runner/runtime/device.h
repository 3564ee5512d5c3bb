// The emulated device, as the stand-in for CUDA's runtime library and nanfuzz's worker use it.
#ifndef NF_PTX_DEVICE_H
#define NF_PTX_DEVICE_H

#include "kernel.h"

// Of shared memory: what a kernel may use without asking, and the most that any device allows.
enum { NF_USUAL_SHARED = 48 << 10, NF_MOST_SHARED = 227 << 10, NF_RESERVED_SHARED = 1024 };

// memory.c

typedef enum {
  NF_PAGEABLE_MEMORY, // any that CUDA knows nothing of
  // The host can use these too, at the same address.
  NF_PINNED_MEMORY,
  NF_REGISTERED_MEMORY,
  NF_MANAGED_MEMORY,
  NF_MANAGED_VARIABLE,
  // And these are the device's alone.
  NF_DEVICE_MEMORY,
  NF_POOL_MEMORY,
  NF_HEAP_MEMORY, // from malloc in a kernel
  NF_FIXED_MEMORY // a variable, or what nanfuzz gave the target
} nf_memory_kind;

typedef struct nf_host_memory {
  u8 *start;
  u64 bytes;
  nf_memory_kind kind;
  struct nf_host_memory *next;
} nf_host_memory;
extern nf_host_memory *nf_ptx_host_memory;

// Called once by a target that is built for the CPU runner. With `is_exact`, a read just outside an
// allocation is a fault; otherwise, as on a GPU, it finds undefined bytes.
void nf_ptx_open(bool is_exact);
// Returns uninitialized memory, or 0.
u64 nf_ptx_allocate(u64 bytes, nf_memory_kind kind);
// How many of those have not been released.
extern s64 nf_ptx_allocations;
// Registers the host's own memory.
bool nf_ptx_pin(void *host, u64 bytes);
// False if no allocation starts there.
bool nf_ptx_release(u64 address);
// Lets kernels use only this much of a device allocation, which is at most what it has. What that
// holds is undefined.
void nf_ptx_resize(u64 address, u64 bytes);
static inline bool nf_ptx_is_on_device(u64 address) { return address >= NF_shared; }
nf_memory_kind nf_ptx_kind_at(u64 address);
// The size of the allocation that starts there, or 0.
u64 nf_ptx_size_at(u64 address);
// The host address of the bytes, if they all lie in one allocation; or NULL.
u8 *nf_ptx_find(u64 address, u64 bytes);
// Maps a call's `memory` into the device until the next call, and returns its device address. If
// nf_ptx_open was never called, it returns `memory` itself.
char *nf_ptx_map_frame(char *memory, u64 bytes);
// Gives a tensor within an allocation an address of its own, so that a read outside it is noticed.
// Reads of one that `is_constant` need no check for races. The latest few tensors keep theirs.
char *nf_ptx_bound(char *tensor, u64 bytes, bool is_constant);
// Whether an access is aligned, and within its tensor, allocation or variable.
bool nf_ptx_is_legal(const nf_thread *t, u64 address, u32 bytes, bool writes);
// Notices a copy that reads outside such a tensor.
void nf_ptx_check_copy(u64 address, u64 bytes, uintptr_t caller);
// Maps host memory as a device allocation, until it is unmapped. 0 if no region is free.
u64 nf_ptx_map(u8 *host, u64 bytes);
void nf_ptx_unmap(u64 address);
// Points the shared memory or parameter region at the memory of the current block or launch.
void nf_ptx_set_window(int region, u8 *host, u64 bytes);

// faults.c

typedef struct {
  char text[256];
} nf_line_name;
// FILE:LINE, without folders.
nf_line_name nf_ptx_name_line(const nf_line *place);
// The source line of the fault that stopped the runner, or NULL.
extern const nf_line *nf_ptx_fault_place;

// library.c: the bytes that malloc may give in kernels, and whether it has been called.
extern u64 nf_ptx_heap_limit;
extern bool nf_ptx_has_used_heap;

// streams.c. Both structs start zeroed, and only `is_blocking` is for their owner to set.

typedef struct {
  bool is_blocking; // it and the legacy stream wait for each other
  u32 epoch, slot;
} nf_stream;
extern nf_stream nf_ptx_legacy_stream;

// What an event has recorded. Its owner frees `clock`.
typedef struct {
  u32 epoch, count, *clock;
} nf_marker;

// work.c

// False if it leaves this block to the fibers.
typedef bool nf_block_runner(void);

typedef struct {
  bool checks_races;
  bool stops_at_races, stops_at_reads; // such a notice is a fault, once its kernel has ended
  // The source line of an address that the host's code returns to. Both may be NULL.
  const nf_line *(*host_line)(uintptr_t address);
  // Asked before each launch, unless it is NULL. It may give a faster way to run the blocks.
  nf_block_runner *(*prepare)(const nf_ptx_unit *unit, const nf_ptx_kernel *kernel,
                              nf_runner_dim block, u8 *parameters);
} nf_watch;

// Begins a call, with the device idle.
void nf_ptx_watch(const nf_watch *asked);
void nf_ptx_end_watch(void);

// These go around work that is not a kernel. `caller` is where the host's code asked for it.
void nf_ptx_begin_work(nf_stream *stream);
void nf_ptx_work_on(u64 address, u64 bytes, bool writes, const char *what, uintptr_t caller);
void nf_ptx_end_work(void);
void nf_ptx_record(nf_stream *stream, nf_marker *marker);
// The stream waits for it, or for NULL the host does.
void nf_ptx_wait_for_marker(nf_stream *stream, const nf_marker *marker);
// The host waits for the stream, or for NULL for all.
void nf_ptx_synchronize(nf_stream *stream);

// notices.c

typedef struct {
  bool is_race;                 // or else a read outside a tensor
  const nf_line *place, *other; // of a race, the write and the other access
  char text[400];               // its first line has `place` alone, which tells notices apart
} nf_notice;

// The distinct faults of the call, in the order of their lines. Returns how many.
int nf_ptx_notices(const nf_notice **found, int most);

// launch.c

// Ties the host symbol of a kernel or a variable to its name in a unit (one translated PTX file).
void nf_ptx_bind(void **handle, const void *symbol, const char *name);
// These return NULL if the symbol is not of that kind. The first also sets `unit`.
nf_ptx_kernel *nf_ptx_kernel_of(const void *symbol, const nf_ptx_unit **unit);
const nf_ptx_variable *nf_ptx_variable_of(const void *symbol);
u32 nf_ptx_static_shared(const nf_ptx_unit *unit, const nf_ptx_kernel *kernel);

typedef struct {
  nf_runner_dim grid, block;
  u64 dynamic_bytes;
  nf_stream *stream; // NULL for the legacy stream
  bool is_cooperative;
  bool may_overlap; // it is a programmatic dependent launch
  // The compiler may have several warps load an element that one of them then overwrites.
  bool has_redundant_warps;
} nf_launch_options;

typedef enum { NF_LAUNCHED, NF_NO_KERNEL, NF_BAD_SHAPE, NF_BAD_FOR_KERNEL } nf_launch_result;
nf_launch_result nf_ptx_launch(const void *symbol, const nf_launch_options *options,
                               void **arguments);
// Says which launch was last refused, until that is asked for; or else it is empty.
extern char nf_ptx_refused_launch[256];

// late_kernels.c. The folder holds the runner's sources.
extern char nf_ptx_runner_folder[4096];
void nf_ptx_compile_kernel(const nf_ptx_unit *unit, nf_ptx_kernel *kernel);

// jit.c: what for_torch/triton_driver.py needs beside the above.

// Launches the first kernel of a unit, allowing it the most dynamic shared memory possible.
nf_launch_result nf_ptx_launch_unit(void **unit, const u32 grid[3], u32 threads, u32 shared_bytes,
                                    void **arguments, bool is_cooperative, bool may_overlap);

#endif
