// What the runner's files share.
#ifndef NF_RUNNER_INTERNAL_H
#define NF_RUNNER_INTERNAL_H

#include "include/runner/runner.h"

enum { NF_WARP = 32, NF_MAX_THREADS = 1024 };

// grid.c: the seeded choices.
uint32_t nf_schedule_seed(void);
uint64_t nf_schedule_random(void);
void nf_schedule_polling(void);

// block.c: runs one block of the current launch to its end.
void nf_block_run(void (*body)(void *), void *context);
bool nf_block_running(void);

// memory.c
unsigned char nf_undefined_byte(void);
bool nf_shared_fits(size_t dynamic_bytes);
void nf_shared_reset(size_t dynamic_bytes);
void nf_shared_check(size_t dynamic_bytes);

// fiber_boost.c, or the slower fiber_ucontext.c, which needs no library.
typedef struct nf_fiber nf_fiber;
// One that will call `entry` when it is first switched to.
nf_fiber *nf_fiber_new(void (*entry)(void), void *stack, size_t size);
// NULL is the stack of the launch. A switch to the one that is running does nothing.
void nf_fiber_switch(nf_fiber *to);

#endif
