// What the translator says of one file's kernels and variables.
#ifndef NF_PTX_UNIT_H
#define NF_PTX_UNIT_H

#include "integers.h"

typedef enum { NF_IN_DEVICE, NF_IN_MANAGED, NF_IN_SHARED, NF_IN_DYNAMIC } nf_home;

typedef struct {
  const char *name;
  nf_home home;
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
  // The rest is the runtime's.
  int dynamic_limit;
} nf_ptx_kernel;

typedef struct {
  int architecture; // such as 90
  nf_ptx_kernel *kernels;
  nf_ptx_variable *variables;
  int kernel_count, variable_count;
  void (*link)(void); // writes the addresses that initial values hold
} nf_ptx_unit;

// Gives its variables their memory, and returns its handle.
void **nf_ptx_load(nf_ptx_unit *unit);
// For `link`: writes the low bytes of a value.
void nf_ptx_patch(u64 address, u64 value, u32 bytes);

#endif
