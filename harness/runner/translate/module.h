// A PTX file, parsed. What is well formed and not understood is kept, to be refused if it runs.
#ifndef NF_PTX_MODULE_H
#define NF_PTX_MODULE_H

#include "arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  const char *name;
  char kind; // 'b', 'u', 's', 'f', or 'p' for a predicate
  int bits;
} nf_type;

// NULL if it names none.
const nf_type *nf_type_named(const char *name);

typedef enum {
  NF_REGISTER,
  NF_GLOBAL, // and constant
  NF_SHARED,
  NF_LOCAL,
  NF_PARAMETER,
  NF_FUNCTION,
  NF_LABEL,
} nf_class;

typedef struct nf_symbol nf_symbol;
typedef struct nf_routine nf_routine;

typedef enum { NF_NAME, NF_NUMBER, NF_ADDRESS, NF_VECTOR, NF_LIST } nf_operand_kind;

typedef struct nf_operand {
  nf_operand_kind kind;
  const char *name;  // of a name, or of an address's base if it has one
  nf_symbol *symbol; // NULL for a special register, `_`, and what is not declared
  uint64_t number;   // or the offset from the name
  int float_bits;    // 32 or 64, for a number that is the bits of a float
  bool is_negated;
  struct nf_operand *items; // of a vector or a list; for a name, what follows its `|`
  int count;
} nf_operand;

// An address in a variable's initial value: so many of its bytes, after a shift.
typedef struct {
  uint64_t at;
  nf_operand target;
  int bytes, shift;
} nf_relocation;

struct nf_symbol {
  const char *name;
  nf_class class;
  int id;              // among all of the module's
  const nf_type *type; // NULL for one that is not understood
  uint64_t bytes, alignment;
  uint64_t family; // for the declaration %r<N>, N
  bool is_extern, is_managed;
  unsigned char *image;
  int image_bytes;
  nf_relocation *relocations;
  int relocation_count;
  nf_routine *routine; // for a function that has a body
  nf_operand targets;  // of a .branchtargets
  int argument; // for a routine's own parameter, its place from 1, and 0 for its result; or -1
  // These are the emitter's.
  bool is_read, is_addressed, is_reached;
  int slot; // of a variable or a function in its unit; of anything else, in its routine
  uint64_t offset;
  int mentions; // of a register, in its routine's code
};

// A line of source, and the one that it was inlined at.
typedef struct nf_place {
  uint64_t file, line, column;
  const struct nf_place *caller, *previous;
  int number; // the emitter's
} nf_place;

typedef struct {
  nf_symbol *label; // if set, this is a label and not an instruction
  const char *opcode;
  nf_operand guard; // if it has a name
  nf_operand *operands;
  int count, scope;
  const nf_place *place;
  int edge, comparison; // the emitter's, from 1
} nf_instruction;

struct nf_routine {
  nf_symbol *symbol;
  bool is_kernel;
  const char *refusal;
  uint64_t most_threads, block[3];
  nf_symbol **symbols; // its parameters in order, and all else that is its own
  int symbol_count;
  nf_instruction *code;
  int count;
  int *comparisons, comparison_count; // the emitter's
};

typedef struct {
  uint64_t number;
  const char *path;
  bool is_library; // the emitter's
} nf_file;

typedef struct {
  nf_arena *arena;
  int architecture, symbol_total;
  nf_symbol **symbols; // at the top level
  int symbol_count;
  nf_file *files;
  int file_count;
} nf_module;

// `text` ends with a NUL. An error goes to the arena.
nf_module *nf_parse_ptx(nf_arena *arena, const char *text);

#endif
