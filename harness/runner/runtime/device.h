// The emulated device, as the stand-in for CUDA's runtime library and nanfuzz's worker use it.
#ifndef NF_PTX_DEVICE_H
#define NF_PTX_DEVICE_H

#include "kernel.h"

// The shared memory limits of an H100.
enum { NF_USUAL_SHARED = 48 << 10, NF_MOST_SHARED = 227 << 10, NF_RESERVED_SHARED = 1024 };

// memory.c

// Called once by a target that is built for the CPU runner. With `is_exact`, a read just outside an
// allocation is a fault; otherwise, as on a GPU, it finds undefined bytes.
void nf_ptx_open(bool is_exact);
// Returns uninitialized memory, or 0. The host can use pinned memory too, at the same address.
u64 nf_ptx_allocate(u64 bytes, bool is_pinned);
bool nf_ptx_pin(void *host, u64 bytes);
// False if no allocation starts there.
bool nf_ptx_release(u64 address);
bool nf_ptx_is_on_device(u64 address);
// The host address of the bytes, if they all lie in one allocation; or NULL.
u8 *nf_ptx_find(u64 address, u64 bytes);
// Maps a call's `memory` into the device until the next call, and returns its device address. If
// nf_ptx_open was never called, it returns `memory` itself.
char *nf_ptx_map_frame(char *memory, u64 bytes);
// The device address of a byte of the memory given to nf_ptx_map_frame, or 0 for any other byte.
u64 nf_ptx_lent_address(const u8 *host);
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

// races.c

typedef struct {
  const u8 *constant; // memory whose reads need no check, and how much
  u64 constant_bytes;
  bool stops; // a race is a fault, when its kernel has ended
} nf_race_watch;

typedef struct {
  const nf_line *write, *other;
  char text[400]; // its first line has the write's place alone, which tells races apart
} nf_race;

// Checks the launches from now on; or for NULL, none.
void nf_ptx_watch_races(const nf_race_watch *asked);
// Of the races found since then, the one whose write comes first in the source; or NULL.
const nf_race *nf_ptx_race(void);

// launch.c

// Ties the host symbol of a kernel or a variable to its name in a unit (one translated PTX file).
void nf_ptx_bind(void **handle, const void *symbol, const char *name);
// These return NULL if the symbol is not of that kind. The first also sets `unit`.
nf_ptx_kernel *nf_ptx_kernel_of(const void *symbol, const nf_ptx_unit **unit);
const nf_ptx_variable *nf_ptx_variable_of(const void *symbol);
u32 nf_ptx_static_shared(const nf_ptx_unit *unit, const nf_ptx_kernel *kernel);

typedef enum { NF_LAUNCHED, NF_NO_KERNEL, NF_BAD_SHAPE, NF_BAD_FOR_KERNEL } nf_launch_result;
nf_launch_result nf_ptx_launch(const void *symbol, nf_runner_dim grid, nf_runner_dim block,
                               u64 dynamic_bytes, void **arguments, bool is_cooperative);

// jit.c: what for_triton/driver.py needs beside the above.

// Launches the first kernel of a unit, allowing it the most dynamic shared memory possible.
nf_launch_result nf_ptx_launch_unit(void **unit, const u32 grid[3], u32 threads, u32 shared_bytes,
                                    void **arguments, bool is_cooperative);
// Tells the tracer of a copy that the host made.
void nf_ptx_note_copy(u8 *to, const u8 *from, u64 bytes);

#endif
