// Traces the elements of a matrix instruction. nf_ptx_tracer_table describes these.
#ifndef NF_ELEMENTS_H
#define NF_ELEMENTS_H

#include "harness/runner/trace/call_state.h"

nf_traced nf_read_item(nf_thread *t, u32 operand, u32 item);
void nf_write_item(nf_thread *t, u32 item, u64 value, const nf_traced *from, u32 count, u32 bytes);
nf_traced nf_load_element(nf_thread *t, const u8 *at, u32 bytes);
void nf_store_element(nf_thread *t, const u8 *at, u32 bytes, nf_traced from);
nf_traced nf_compute_element(nf_thread *t, const char *opcode, const nf_traced from[3], u64 value);

#endif
