// Writes a PTX module as C that includes ../runtime/kernel.h.
#ifndef NF_PTX_EMIT_H
#define NF_PTX_EMIT_H

#include "forms.h"

typedef struct {
  const char *loader;         // the name of the function that gives the unit to the runtime
  const char *toolkit;        // its folder: messages name the user's line, not one of its headers
  const char *const *omitted; // kernels that are never launched; ends with NULL
  bool may_be_late;           // if there are many kernels, each is left as text to compile later
} nf_emit_options;

// unit.c
void nf_emit_unit(nf_module *module, const nf_emit_options *options, FILE *out);

// lanes.c. For each opcode among the words of `text`, a function that performs it for a whole warp.
void nf_emit_lanes(nf_arena *arena, const char *text, FILE *out);

// The rest is what the emitter's files share.

enum { NF_MOST_PENDING = 8 }; // NF_MOST_SHUFFLES

// Texts, numbered in the order in which they first came.
typedef struct {
  struct nf_listed **buckets;
  const char **texts;
  int count;
} nf_list;

// A register or a number in an instruction, which the tracer supplies (see ../runtime/steps.h).
typedef struct {
  const void *source;
  char use[4];
  uint64_t number;
} nf_blank;

typedef struct {
  nf_module *module;
  nf_arena *arena;
  const nf_emit_options *options;
  FILE *out;
  nf_routine *routine;
  nf_instruction *instruction;
  nf_match match;
  bool is_refused; // something in the instruction is not modelled
  unsigned edges, places;
  const nf_operand *pending[NF_MOST_PENDING]; // the results of shuffles that are not made yet
  int pending_count;
  nf_list lines, comparisons, shapes;
  bool writes_steps;   // then registers and numbers are left blank
  const char *special; // the last special register
  nf_blank *blanks;
  int blank_count;
} nf_emitter;

#define NF_TEXT(e, ...) nf_arena_print((e)->arena, __VA_ARGS__)

// operands.c. Each gives C; for what it does not understand, it sets `is_refused`.
const char *nf_refuse(nf_emitter *e);
const char *nf_c_type(nf_emitter *e, const nf_type *type);
const char *nf_c_string(nf_emitter *e, const char *text, size_t length);
// A number that may differ between instructions that share their traced code.
const char *nf_c_number(nf_emitter *e, char use, uint64_t number);
const char *nf_c_parameter(nf_emitter *e, const nf_symbol *s);
const char *nf_c_value(nf_emitter *e, const nf_operand *operand, const nf_type *type);
// A statement.
const char *nf_c_assign(nf_emitter *e, const nf_operand *operand, const nf_type *type,
                        const char *value);
// An nf_registers, with their values if `are_read`; and statements that write them from one.
const char *nf_c_registers(nf_emitter *e, const nf_operand *list, bool are_read);
const char *nf_c_assign_registers(nf_emitter *e, const nf_operand *list, const char *from);
// An nf_box.
const char *nf_c_box(nf_emitter *e, const nf_operand *operand);
// The symbol's address in its own state space.
const char *nf_c_address_of(nf_emitter *e, const nf_symbol *symbol);
// The opcode's state space number `which`: "shared", "local", "global" for the others, or "".
const char *nf_space_of(const nf_emitter *e, int which);
// As a generic address.
const char *nf_c_address(nf_emitter *e, const nf_operand *operand, const char *space);

// access.c
// How the instruction accesses memory, in flags for nf_at.
const char *nf_c_how(nf_emitter *e);
// Statements.
const char *nf_c_move(nf_emitter *e);
const char *nf_c_load_or_store(nf_emitter *e);
const char *nf_c_convert_address(nf_emitter *e);

// lines.c
int nf_list_add(nf_arena *arena, nf_list *list, const char *text);
// The instruction's place in the source: its number from 1, or 0; and as a pointer.
int nf_line_number(nf_emitter *e);
const char *nf_c_place(nf_emitter *e);
// The number of the comparison that the instruction is a part of; -1 if it is not the user's.
int nf_comparison_number(nf_emitter *e);
void nf_mark_libraries(nf_emitter *e);
void nf_emit_lines(nf_emitter *e);

// steps.c: the routine as data, after its code; the statement that hands it to the tracer; and once
// for all routines, what performs their steps.
void nf_emit_steps(nf_emitter *e);
void nf_emit_traced_call(nf_emitter *e);
void nf_emit_machine(nf_emitter *e);

// routine.c
// The instruction without its guard, as a statement. It sets `match` and `is_refused`.
const char *nf_c_step(nf_emitter *e, nf_instruction *written);
void nf_emit_code(nf_emitter *e);

#endif
