// What the runner's files share.
#ifndef NF_RUNNER_INTERNAL_H
#define NF_RUNNER_INTERNAL_H

#include "runner.h"

enum { NF_WARP = 32, NF_WARPS = 32, NF_MAX_THREADS = NF_WARPS * NF_WARP };
// After the barriers that code can name, each warpgroup has one.
enum { NF_NAMED_BARRIERS = 16, NF_BARRIERS = NF_NAMED_BARRIERS + NF_WARPS / 4 };

static inline void *nf_require(void *allocation) {
  if (!allocation)
    nf_runner_unmodelled("out of memory");
  return allocation;
}

// A launch. A block that waits for another stays resident while others run, and
// each resident block has a slot, from 0 on.
typedef struct {
  nf_runner_dim grid, block;
  size_t shared_bytes;
  bool is_cooperative; // all of its blocks must be able to be resident
  void (*thread)(void *);
  void *context;
  void (*enter)(int slot, bool is_new); // before each turn of a block
  bool (*run_block)(void);              // if set, it may run a block to its end, with no fibers
  const char *name;
} nf_launch;

// grid.c
bool nf_grid_is_legal(nf_runner_dim grid, nf_runner_dim block);
void nf_grid_run(const nf_launch *launch);

// state.c
extern nf_runner_hooks nf_hooks;
uint32_t nf_schedule_seed(void);
uint64_t nf_schedule_random(void);
// What undefined memory holds: bytes that win some reduction, so that a read of it shows.
unsigned char nf_undefined_byte(void);
// The multiprocessors that the code knows of, or 0.
int nf_known_multiprocessors(void);
// Points a null pointer at zeroed address space, which takes memory only as it is used. If there is
// one already and much of it was `used`, gives that memory back.
void nf_reserve(void *pointer_to_pointer, size_t bytes, size_t used);
__attribute__((noreturn)) void nf_too_large_for_races(void);

// block.c
typedef struct nf_block nf_block;
// Readies a block of the current launch, in `used` if that is not NULL.
nf_block *nf_block_start(nf_block *used, const nf_launch *launch);
// True if it ran to its end; false if it stopped to let other blocks run.
bool nf_block_run(nf_block *block);

typedef struct {
  void (*sync_warp)(unsigned warp, unsigned lanes);
  void (*arrive)(unsigned barrier, unsigned warp, bool waits); // only at one with a count
  void (*open)(unsigned barrier, bool is_for_all);
  void (*diverge)(const void *site, const void *other); // threads met at two aligned barriers
} nf_sync_hooks;
extern const nf_sync_hooks *nf_block_hooks; // or NULL

// The rest of block.c is for a kernel's threads.

// Performs a warp operation once all of its lanes have arrived, with the `data` of each.
typedef void nf_exchange(void *const data[NF_WARP], unsigned lanes);
// Waits for the live lanes of `mask` to arrive with the same mask and exchange.
void nf_block_sync_warp(unsigned mask, nf_exchange *exchange, void *data);
// Waits until no other lane of the warp can run. Then the lanes at the earliest `place` in the code
// go on together, as on a GPU. Returns their mask.
unsigned nf_block_converge(unsigned place);
// The barrier opens for `count` threads, in whole warps; or with 0, for all live threads. Returns
// how many gave a true predicate. `site` names the instruction if it is aligned, and is NULL if
// not.
int nf_block_barrier(unsigned id, int count, bool waits, bool predicate, const void *site);
// The thread is spinning on memory, so this lets other threads run, and perhaps other blocks.
void nf_block_poll(bool on_other_blocks);

// fiber.c
typedef struct nf_fiber nf_fiber;
// A fiber that calls `entry` when it is first switched to. The stack ends on a multiple of 16.
nf_fiber *nf_fiber_new(void (*entry)(void), void *stack, size_t size);
// NULL switches back to the launch's own stack. A switch to the running fiber does nothing.
void nf_fiber_switch(nf_fiber *to);

#endif
