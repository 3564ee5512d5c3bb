// What translated PTX is compiled against: a thread, its memory, and its synchronization.
#ifndef NF_PTX_KERNEL_H
#define NF_PTX_KERNEL_H

#include "../runner.h"
#include "floats.h"
#include "kernel_matrices.h"
#include "kernel_tensor_maps.h"
#include "steps.h"

typedef struct {
  u64 to, from;
  u32 bytes, filled, group;
  const nf_line *place;
  nf_box box; // if it has a map, it stands for the address in global memory
} nf_copy;

// The asynchronous work of one kind that a thread has not waited for.
enum { NF_SMALL_COPIES, NF_BULK_COPIES, NF_PRODUCTS, NF_ASYNC_KINDS, NF_MOST_COPIES = 64 };
typedef struct {
  nf_copy items[NF_MOST_COPIES];
  u32 done, count, groups;
} nf_copies;

typedef struct nf_thread {
  nf_runner_dim tid, ctaid;
  u32 lane, warp;
  const struct nf_region *regions; // nf_ptx_regions, or nf_ptx_checked_regions
  u8 *shared, *local;
  u32 local_used, local_bytes;
  u64 watched, watched_value, spin_reads; // for nf_ptx_check_spin
  nf_copies *copies;                      // of each kind
  void *traced;                           // the tracer's
} nf_thread;

// How memory is accessed. Threads may share it through strong accesses: volatile, relaxed or
// atomic. With NF_IN_BLOCK, that holds only within a block.
enum {
  NF_WRITES = 1,
  NF_STRONG = 2,
  NF_UPDATES = 4,
  NF_RELEASES = 8,
  NF_ACQUIRES = 16,
  NF_IN_BLOCK = 32
};

// Device memory is an address space of its own, which the host cannot read. It is cut into regions,
// one for each allocation. The first regions cover host addresses, where pinned memory lies.
enum { NF_REGION_SHIFT = 40, NF_REGIONS = 1 << 14 };
enum { NF_SHARED_REGION = 256, NF_LOCAL_REGION, NF_PARAMETER_REGION, NF_CODE_REGION };
enum { NF_PARAMETER_BANK = 1 << 15 };
#define NF_WINDOW(region) ((u64)(region) << NF_REGION_SHIFT)
#define NF_shared NF_WINDOW(NF_SHARED_REGION)
#define NF_local NF_WINDOW(NF_LOCAL_REGION)
#define NF_PARAMETERS NF_WINDOW(NF_PARAMETER_REGION)
#define NF_CODE NF_WINDOW(NF_CODE_REGION)
#define NF_IS_IN(window, address) ((address) >> 32 == (window) >> 32)

typedef struct nf_region {
  u64 start;
  u64 fast_bytes[2]; // an aligned read [0] or write [1] below this offset needs no check
  u8 *host;
} nf_region;

extern nf_region nf_ptx_regions[NF_REGIONS];
// For a launch whose races are checked: all but constant memory takes the slow path.
extern nf_region nf_ptx_checked_regions[NF_REGIONS];
extern const nf_region *nf_ptx_fast_regions;
// A flag for each byte of the current launch's shared memory: whether a variable occupies it.
extern u8 *nf_ptx_shared_map;

// The slow path: checks an access and returns its host address. It does not return from a bad one.
// Here and below, `place` is the source line for messages, and may be NULL.
__attribute__((cold)) u8 *nf_ptx_check_access(nf_thread *t, u64 address, u32 bytes, u32 how,
                                              const nf_line *place);

NF_INLINE u8 *nf_at(nf_thread *t, u64 address, u32 bytes, u32 how, const nf_line *place) {
  const nf_region *r = &t->regions[(address >> NF_REGION_SHIFT) % NF_REGIONS];
  if (__builtin_expect(
          address - r->start < r->fast_bytes[how & NF_WRITES] && !(address & (bytes - 1)), 1))
    return r->host + (address - r->start);
  return nf_ptx_check_access(t, address, bytes, how, place);
}

NF_INLINE u8 *nf_at_shared(nf_thread *t, u32 offset, u32 bytes, u32 how, const nf_line *place) {
  if (__builtin_expect(offset < t->regions[NF_SHARED_REGION].fast_bytes[0] && offset % bytes == 0 &&
                           (!(how & NF_WRITES) || nf_ptx_shared_map[offset + bytes - 1]),
                       1))
    return t->shared + offset;
  return nf_ptx_check_access(t, NF_shared + offset, bytes, how, place);
}

NF_INLINE u8 *nf_at_local(nf_thread *t, u32 offset, u32 bytes, u32 how, const nf_line *place) {
  if (__builtin_expect((u64)offset + bytes <= t->local_used && offset % bytes == 0, 1))
    return t->local + offset;
  return nf_ptx_check_access(t, NF_local + offset, bytes, how, place);
}

NF_INLINE void nf_begin(nf_thread *t) {
  const nf_runner_dim at = nf_runner_thread_idx, size = nf_runner_block_dim;
  const u32 id = at.x + size.x * (at.y + size.y * at.z);
  *t = (nf_thread){at,      nf_runner_block_idx, id % 32,
                   id / 32, nf_ptx_fast_regions, nf_ptx_regions[NF_SHARED_REGION].host};
}

// Takes undefined local memory for a function, and returns its address.
u32 nf_ptx_take_local(nf_thread *t, u32 bytes);

__attribute__((noreturn)) void nf_ptx_fault(const char *what, const nf_line *place);
__attribute__((noreturn)) void nf_ptx_unmodelled(const char *what, const nf_line *place);

// threads.c

// Shuffles that do not depend on each other are batched, so that their lanes synchronize once.
enum { NF_MOST_SHUFFLES = 8 };
typedef struct {
  u32 count;
  struct {
    u32 mask, source, given, received;
  } items[NF_MOST_SHUFFLES];
} nf_shuffles;
void nf_ptx_shuffle(nf_shuffles *shuffles);

enum { NF_SHUFFLE_up, NF_SHUFFLE_down, NF_SHUFFLE_bfly, NF_SHUFFLE_idx };
// The lane to read, or -1 if that is out of range.
NF_INLINE s32 nf_shuffle_source(int mode, u32 lane, u32 b, u32 c) {
  const u32 section = (c >> 8) & 31, first = lane & section;
  const s32 limit = (s32)(first | (c & 31 & ~section));
  const s32 source = (s32)(mode == NF_SHUFFLE_up     ? lane - b % 32
                           : mode == NF_SHUFFLE_down ? lane + b % 32
                           : mode == NF_SHUFFLE_bfly ? lane ^ b % 32
                                                     : first | (b % 32 & ~section));
  return (mode == NF_SHUFFLE_up ? source >= limit : source <= limit) ? source : -1;
}

typedef enum {
  NF_REDUX_add,
  NF_REDUX_min,
  NF_REDUX_max,
  NF_REDUX_and,
  NF_REDUX_or,
  NF_REDUX_xor
} nf_redux;
u32 nf_ptx_redux(u32 mask, nf_redux op, s64 value);
// The lanes that give the same value.
u32 nf_ptx_match(u32 mask, u64 value);
// The lanes that take part, if they all give the same value; or 0.
u32 nf_ptx_match_all(u32 mask, u64 value);
u32 nf_ptx_converge(u32 place);

typedef enum {
  NF_BARRIER_sync,
  NF_BARRIER_arrive,
  NF_BARRIER_popc,
  NF_BARRIER_and,
  NF_BARRIER_or
} nf_barrier;
u32 nf_ptx_barrier(nf_barrier kind, u32 id, u32 count, bool predicate, bool is_aligned,
                   const nf_line *place);

// Notes a read of memory that another thread may change. If the thread is spinning, others get to
// run. An address of 0 stands for a fence or a sleep.
void nf_ptx_check_spin(nf_thread *t, u64 address, u64 value);
void nf_ptx_fence(nf_thread *t, u32 how);
// griddepcontrol: the thread waits for the kernel before its own, or else lets the next one start.
void nf_ptx_depend(nf_thread *t, bool waits);
void nf_ptx_after_atomic(nf_thread *t, u64 address, u64 value, bool may_spin);
u64 nf_ptx_clock(void);

// `update` may use `old`. `is_read`: the thread uses the result.
#define NF_ATOMIC(type, address, how, update, is_read, place)                                      \
  ({                                                                                               \
    const u64 where = (address);                                                                   \
    type *cell = (type *)nf_at(t, where, sizeof(type), how, place); /* NOLINT: it is a type */     \
    if (nf_ptx_tracer)                                                                             \
      nf_ptx_tracer->access(t, (u8 *)cell, sizeof(type));                                          \
    const type old = *cell;                                                                        \
    *cell = (type)(update);                                                                        \
    if (nf_ptx_tracer)                                                                             \
      nf_ptx_tracer->access(t, (u8 *)cell, sizeof(type));                                          \
    nf_ptx_after_atomic(t, where, (u64)old, (is_read) && *cell == old);                            \
    old;                                                                                           \
  })

// copies.c: asynchronous copies, and the barriers in shared memory that wait for them.
void nf_ptx_copy_async(nf_thread *t, u64 to, u64 from, u32 bytes, u32 filled, const nf_line *place);
// Finishes all but the copies of the last `groups` that were committed; for -1, all.
void nf_ptx_wait_copies(nf_thread *t, bool are_bulk, s32 groups);
// With a `barrier` of 0, it joins the thread's next group of bulk copies.
void nf_ptx_copy_bulk(nf_thread *t, u64 to, u64 from, u32 bytes, u64 barrier, const nf_line *place);
// The same between a box of a tensor and shared memory. One with a barrier is a load.
void nf_ptx_copy_box(nf_thread *t, u64 shared, nf_box box, u64 barrier, const nf_line *place);
void nf_ptx_mbarrier_init(nf_thread *t, u64 address, u32 count, const nf_line *place);
// Expects `bytes` more, then arrives; with `drops`, as arrive_drop does. Returns the phase.
u64 nf_ptx_mbarrier_arrive(nf_thread *t, u64 address, s32 bytes, u32 count, bool drops,
                           const nf_line *place);
bool nf_ptx_mbarrier_test(nf_thread *t, u64 address, u64 phase, const nf_line *place);

// library.c: the functions that PTX takes from the driver. The result's address comes first.
typedef void nf_function(nf_thread *t, u8 **arguments);
nf_function nf_ptx_vprintf, nf_ptx___assertfail, nf_ptx_malloc, nf_ptx_free;

typedef struct {
  nf_ptx_variable *own_variables;
  const nf_line *own_lines;
  u8 (*own_outcomes)[NF_OUTCOMES];
  const nf_ptx_machine *own_machine;
  nf_function *(*own_function_at)(u64 address, const nf_line *place);
} nf_ptx_scope;

// Of the current launch.
extern u32 nf_ptx_dynamic_bytes, nf_ptx_static_bytes;
extern u64 nf_ptx_grid_workspace;
// What cooperative groups may use of the shared memory that each block has reserved.
enum { NF_GROUPS_START = 64, NF_GROUPS_BYTES = 512 };

enum { NF_EDGE_FLAGS = 2048 };
extern u8 nf_ptx_edges[NF_EDGE_FLAGS];
#define NF_OUTCOME(a, b) (((a) >= (b)) + 2 * ((a) <= (b)))

#endif
