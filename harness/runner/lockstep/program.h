// A kernel's steps, prepared for a warp to take them in lockstep.
#ifndef NF_PROGRAM_H
#define NF_PROGRAM_H

#include "harness/runner/lockstep/lanes.h"
#include "harness/runner/trace/step.h"

typedef enum {
  NF_DO_FUNCTION,
  NF_DO_EACH, // by the kernel's own code for the step, lane by lane
  NF_DO_ONCE, // the same, but only once if all lanes have the same operands
  NF_DO_LOAD,
  NF_DO_STORE,
  NF_DO_SPLIT, // a register into its halves
  NF_DO_BRANCH,
  NF_DO_EXIT,
  // These wait for other lanes.
  NF_DO_SHUFFLE,
  NF_DO_VOTE,
  NF_DO_SYNC_WARP,
  NF_DO_BARRIER,
} nf_action;

typedef enum { NF_VOTE_ballot, NF_VOTE_any, NF_VOTE_all } nf_vote;

// A register is given by its offset in the warp's file.
typedef struct {
  nf_lane_function *function;
  u32 operands[5]; // by their places in the instruction; a vector's items stand in its own
  u32 address;     // or a shuffle's predicate, if `has_predicate`
  u32 guard, target;
  u8 action, wide; // a bit for each operand
  u8 mode;         // of a shuffle or a vote
  u8 size, count;  // of the elements that are accessed
  bool has_guard, is_negated, is_signed, has_wide_address, has_predicate, has_marks;
  bool is_plain;      // a function with no guard and no marks
  u64 offset, window; // of an address
  const nf_step *step;
} nf_warp_step;

// The file starts with the lanes' own numbers.
enum { NF_OWN_X, NF_OWN_Y, NF_OWN_Z, NF_OWN_LANE, NF_OWN_COUNT };

typedef struct {
  u32 at;
  u64 value;
  bool is_wide;
} nf_constant;

typedef struct {
  const nf_ptx_routine *routine;
  nf_warp_step *steps; // NULL if the kernel needs its threads to take turns
  u32 *offsets;        // of each register
  nf_constant *constants;
  u32 constant_count, file_bytes;
  s64 gain; // the time that lockstep has saved lately, in the units of costs.h
} nf_program;

nf_program *nf_program_of(nf_ptx_routine *routine);

#endif
