// The tables that the translator emits for a unit: one PTX file's kernels and variables.
#ifndef NF_PTX_UNIT_H
#define NF_PTX_UNIT_H

#include "integers.h"

#define NF_HIDDEN __attribute__((visibility("hidden")))

// A line of the source, and the one that it was inlined at.
typedef struct nf_line {
  const char *path;
  u32 number;
  const struct nf_line *caller;
} nf_line;

// A comparison of floats in the user's source, with a flag for each outcome since they were
// cleared.
enum { NF_UNORDERED, NF_GREATER, NF_LESS, NF_EQUAL, NF_OUTCOMES };
typedef struct {
  const nf_line *place;
  u32 column;
} nf_ptx_comparison;

typedef enum { NF_IN_DEVICE, NF_IN_MANAGED, NF_IN_SHARED, NF_IN_DYNAMIC } nf_storage;

typedef struct {
  const char *name;
  nf_storage storage;
  u64 bytes;
  u32 alignment;
  const char *image; // the first bytes; the rest are zero
  u64 image_bytes;
  u64 address; // in shared memory, set for each launch
} nf_ptx_variable;

typedef struct {
  const char *name;
  void (*run)(void *parameters);
  const int *parameters; // the offset and the size of each, and then -1
  const int *shared;     // its variables, and then -1
  u32 most_threads;      // 0 for any number
  u32 block[3];          // the one shape that it takes, or zeros
  u32 local_bytes;
  const int *comparisons; // and then -1
  struct nf_ptx_routine *routine;
  const char *source; // C that sets `run` and `routine`, if it is compiled when first launched
  // The rest is the runtime's.
  int dynamic_limit;
  bool was_launched;
} nf_ptx_kernel;

typedef struct nf_ptx_unit {
  int architecture; // such as 90
  nf_ptx_kernel *kernels;
  nf_ptx_variable *variables;
  int kernel_count, variable_count;
  void (*link)(void); // writes the addresses that initial values hold
  const nf_ptx_comparison *comparisons;
  u8 (*outcomes)[NF_OUTCOMES];
  int comparison_count;
  const void *scope; // what such C takes from the unit
  struct nf_ptx_unit *next;
} nf_ptx_unit;

extern nf_ptx_unit *nf_ptx_units;

// Allocates the unit's variables, and returns its handle.
void **nf_ptx_load(nf_ptx_unit *unit);
// For `link`: writes the low bytes of a value.
void nf_ptx_patch(u64 address, u64 value, u32 bytes);

#endif
