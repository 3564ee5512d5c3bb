// One warp of a block that runs in lockstep, and what its steps do for a set of its lanes.
#ifndef NF_WARP_H
#define NF_WARP_H

#include "harness/runner/lockstep/costs.h"
#include "harness/runner/lockstep/program.h"

// Lanes that are at one step.
typedef struct {
  u32 at, lanes;
  bool waits;
} nf_group;

typedef struct {
  nf_program *program;
  const nf_ptx_kernel *kernel;
  u8 (*outcomes)[NF_OUTCOMES];
  u8 *file, *parameters, *local;
  u32 number, alive;
  nf_group groups[NF_WARP]; // but for the one that runs
  int group_count;
} nf_warp;

static inline u32 *nf_narrow(const nf_warp *w, u32 offset) { return (u32 *)(w->file + offset); }
static inline u64 *nf_wide(const nf_warp *w, u32 offset) { return (u64 *)(w->file + offset); }

// All ones for each lane of the set.
static inline u32 nf_lane_mask(u32 lanes, u32 lane) { return lanes & 1U << lane ? ~0U : 0; }

static inline void nf_write_lanes(void *to, const nf_lanes *from, bool is_wide, u32 lanes) {
  if (is_wide)
    NF_EACH_LANE(lane) {
      ((u64 *)to)[lane] = nf_lane_mask(lanes, lane) ? from->wide[lane] : ((u64 *)to)[lane];
    }
  else
    NF_EACH_LANE(lane) {
      const u32 mask = nf_lane_mask(lanes, lane);
      ((u32 *)to)[lane] = (from->narrow[lane] & mask) | (((u32 *)to)[lane] & ~mask);
    }
}

// by_lane.c
nf_thread *nf_thread_of(const nf_warp *w, u32 lane);
void nf_perform_each(const nf_warp *w, const nf_step *s, u32 lanes);
void nf_perform_once(const nf_warp *w, const nf_step *s, u32 lanes);

// accesses.c
void nf_load_lanes(const nf_warp *w, const nf_warp_step *s, u32 lanes);
void nf_store_lanes(const nf_warp *w, const nf_warp_step *s, u32 lanes);

// exchanges.c. False if the step must wait for more lanes.
bool nf_exchange_lanes(const nf_warp *w, const nf_warp_step *s, u32 lanes);

// warp.c. Runs it until all of its lanes have ended, or wait at a barrier.
void nf_run_warp(nf_warp *w);

__attribute__((noreturn)) static inline void nf_give_up(void) {
  nf_runner_unmodelled("lanes that wait for each other at different instructions, in lockstep");
}

#endif
