// A kernel or a function as data, to be run one instruction (step) at a time: by the tracer, on
// symbols for a proof, or for a whole warp in lockstep.
#ifndef NF_PTX_STEPS_H
#define NF_PTX_STEPS_H

#include "unit.h"

struct nf_thread;

enum { NF_MOST_OPERANDS = 272 };        // wgmma reads and writes 128 registers
enum { NF_GO_ON = -1, NF_RETURN = -2 }; // what a step gives, if not the number of the next one

// Instructions that differ only in their registers and numbers share a shape. `uses` has three
// characters for each register or number: its kind, which operand has it, and its place within that
// operand. The kinds are: r a register that is read, w one that is written, a one that holds an
// address, o its offset, k a constant, l a label, n any other number.
typedef struct {
  const char *opcode, *uses;
  const char *special; // the special register that it reads, or NULL
  bool has_negation;   // of a predicate among its operands
} nf_ptx_shape;

typedef struct {
  u32 locals; // the address of its local memory
  u8 *parameters;
  bool carry;
  const nf_line *place;
} nf_ptx_frame;

typedef struct {
  const nf_ptx_shape *shapes;
  const nf_line *lines;
  // Executes one step. `v` holds the operands' values, in the order of `uses`.
  s64 (*perform)(struct nf_thread *t, nf_ptx_frame *f, u32 shape, u128 *v);
} nf_ptx_machine;

// `code` has, for each step: its shape, its line from 1, its guard as twice the register from 1
// plus whether it is negated, three marks, and the operands. The marks count from 1: the edge of a
// label before it, its own edge, and its comparison. A number is 7 bits to a byte, lowest first;
// the top bit says that more follow. The first registers hold the addresses of the parameters.
typedef struct nf_ptx_routine {
  const nf_ptx_machine *machine;
  const char *code;
  u32 steps, registers, parameters;
  const char *sizes; // of each register, in bytes
  void *decoded, *in_lockstep, *as_flow;
} nf_ptx_routine;

// A byte of a value that the tracer knows; the next byte is one more. 0 is none.
typedef u32 nf_traced;

typedef struct {
  void (*run)(struct nf_thread *t, nf_ptx_routine *routine, nf_ptx_frame *f, u8 **parameters);
  // The step has just read or written these bytes. An atomic does one and then the other.
  void (*access)(struct nf_thread *t, u8 *at, u32 bytes);
  // For a copy that no register takes part in. Without a thread, it is the host's.
  void (*copy)(struct nf_thread *t, u8 *to, const u8 *from, u64 bytes, const nf_line *place);

  // The rest are for a step that moves elements between lanes, and so tells the tracer of each.
  // The host can call the last three too, with no thread.
  nf_traced (*read)(struct nf_thread *t, u32 operand, u32 item);
  // An item of the result is made of `count` elements of so many bytes.
  void (*write)(struct nf_thread *t, u32 item, u64 value, const nf_traced *from, u32 count,
                u32 bytes);
  nf_traced (*load)(struct nf_thread *t, const u8 *at, u32 bytes);
  void (*store)(struct nf_thread *t, const u8 *at, u32 bytes, nf_traced from);
  // As if by an instruction of its own. `opcode` must last.
  nf_traced (*compute)(struct nf_thread *t, const char *opcode, const nf_traced from[3], u64 value);

  // Only a proof has these two. The host has written the bytes, or they have become undefined.
  void (*overwrite)(const u8 *at, u64 bytes, bool is_defined);
  // The host reads them.
  void (*reveal)(const u8 *at, u64 bytes);
} nf_ptx_tracer_table;

// While this is set, kernels run through it.
extern const nf_ptx_tracer_table *nf_ptx_tracer;

// A proof holds for every order of threads, so the race check then allows for no luck.
NF_INLINE bool nf_ptx_is_proving(void) { return nf_ptx_tracer && nf_ptx_tracer->reveal; }

NF_INLINE void nf_ptx_note_overwrite(const u8 *at, u64 bytes, bool is_defined) {
  if (nf_ptx_is_proving())
    nf_ptx_tracer->overwrite(at, bytes, is_defined);
}

// Copies a function's parameter or result.
NF_INLINE u8 *nf_pass_parameter(u8 *to, const u8 *from, u64 bytes) {
  if (nf_ptx_is_proving())
    nf_ptx_tracer->copy(0, to, from, bytes, 0);
  return __builtin_memcpy(to, from, bytes);
}

#endif
