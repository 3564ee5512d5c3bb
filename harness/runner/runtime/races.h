// The race check of kernels. Threads call it only while their `regions` are the checked ones.
#ifndef NF_PTX_RACES_H
#define NF_PTX_RACES_H

#include "notices.h"
#include "shadow.h"

// `has_redundant_warps` is as in nf_launch_options.
void nf_races_begin_launch(u32 time, bool has_redundant_warps, bool is_for_proof);
void nf_races_enter(int slot, bool is_new);
// Before the bytes, which the host has `at`, are read or written. No other write may come between.
void nf_races_access(const nf_thread *t, u64 address, u8 *at, u32 bytes, u32 how,
                     const nf_line *place);
void nf_races_fence(const nf_thread *t, u32 how);
// For griddepcontrol: the thread waits for the kernel before, or else lets the next one start.
void nf_races_depend(const nf_thread *t, bool waits);
// These two are for a proof. Writes of one `kind` give the same in any order, unless that is 0; all
// other writes conflict with whatever is not ordered. A shuffle or a vote orders no memory.
void nf_races_next_write(u32 kind);
void nf_races_next_sync_is_exchange(void);
// Returns whether the launch used memory that the host can reach too.
bool nf_races_end_launch(void);

// One of the lanes, as a party to a race.
static inline nf_party nf_party_of(const nf_access *a, u32 lanes) {
  return (nf_party){a->place, .thread = a->warp * NF_WARP + (u32)__builtin_ctz(lanes),
                    .is_read = !(a->how & NF_WRITES)};
}
static inline nf_party nf_party_of_range(const nf_range_access *r) {
  return (nf_party){NULL, r->what, r->caller, .is_read = !r->writes};
}

#endif
