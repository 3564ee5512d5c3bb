// The device as a whole, for the stand-in for CUDA's runtime library and for a nanfuzz host.
#ifndef NF_PTX_DEVICE_H
#define NF_PTX_DEVICE_H

#include "kernel.h"

// An H100's.
enum { NF_USUAL_SHARED = 48 << 10, NF_MOST_SHARED = 227 << 10, NF_RESERVED_SHARED = 1024 };

// memory.c

// Called once by code that runs here. With `is_exact`, a read just outside its memory is a fault
// too; otherwise, as on a GPU, it finds undefined bytes.
void nf_ptx_open(bool is_exact);
// Undefined memory, or 0. The host can use pinned memory too, at the same address.
u64 nf_ptx_allocate(u64 bytes, bool is_pinned);
bool nf_ptx_pin(void *host, u64 bytes);
// False if no allocation starts there.
bool nf_ptx_release(u64 address);
bool nf_ptx_is_on_device(u64 address);
// Where the bytes are, if they all lie in one allocation; or NULL.
u8 *nf_ptx_find(u64 address, u64 bytes);
// The address at which a target sees the host's `memory`, until the next call: its own, unless the
// target runs here.
char *nf_ptx_lend(char *memory, u64 bytes);
// The address of a byte of that memory, or 0 for any other.
u64 nf_ptx_lent_address(const u8 *host);
// Shows more of the host's memory as an allocation, until it is unmapped. 0 if there is no room.
u64 nf_ptx_map(u8 *host, u64 bytes);
void nf_ptx_unmap(u64 address);
// For each turn of a block, and each launch.
void nf_ptx_set_window(int region, u8 *host, u64 bytes);

// faults.c

typedef struct {
  char text[256];
} nf_line_name;
// FILE:LINE, without folders.
nf_line_name nf_ptx_name_line(const nf_line *place);
// Of the fault that stopped the runner, or NULL.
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
// The one since then whose write comes first in the source, or NULL.
const nf_race *nf_ptx_race(void);

// launch.c

// Ties what the host has for a kernel or a variable to its name in a unit.
void nf_ptx_bind(void **handle, const void *symbol, const char *name);
// NULL for what is none. The unit is set for a kernel.
nf_ptx_kernel *nf_ptx_kernel_of(const void *symbol, const nf_ptx_unit **unit);
const nf_ptx_variable *nf_ptx_variable_of(const void *symbol);
u32 nf_ptx_static_shared(const nf_ptx_unit *unit, const nf_ptx_kernel *kernel);

typedef enum { NF_LAUNCHED, NF_NO_KERNEL, NF_BAD_SHAPE, NF_BAD_FOR_KERNEL } nf_launch_result;
nf_launch_result nf_ptx_launch(const void *symbol, nf_runner_dim grid, nf_runner_dim block,
                               u64 dynamic_bytes, void **arguments, bool is_cooperative);

// jit.c: what for_triton/driver.py needs beside the above.

// Of the first kernel of a unit, with as much shared memory as it may have.
nf_launch_result nf_ptx_launch_unit(void **unit, const u32 grid[3], u32 threads, u32 shared_bytes,
                                    void **arguments, bool is_cooperative);
// Tells the tracer of a copy that the host made.
void nf_ptx_note_copy(u8 *to, const u8 *from, u64 bytes);

#endif
