// The hooks of the race check. Threads call them only while their `regions` are the empty ones.
#ifndef NF_PTX_RACES_H
#define NF_PTX_RACES_H

#include "kernel.h"

// False if races are not being checked.
bool nf_races_begin_launch(void);
void nf_races_enter(int slot, bool is_new);
// Before the bytes are read or written; no other access may come between.
void nf_races_access(const nf_thread *t, u8 *at, u32 bytes, u32 how, bool is_shared,
                     const nf_line *place);
void nf_races_fence(const nf_thread *t, bool is_in_block);
void nf_races_end_launch(void);

#endif
