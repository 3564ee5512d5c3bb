// NumPy's .npy files, versions 1.0 to 3.0, in C or Fortran order and in either byte order.
#ifndef NF_NPY_H
#define NF_NPY_H

#include "harness/base/error.h"
#include "harness/case/case.h"

#include <stddef.h>

enum { NF_NPY_MOST_HEADER = 1 << 16 };

typedef struct {
  nf_dtype dtype;
  nf_view view;              // with no axes reduced
  const unsigned char *data; // within the file's bytes
  bool is_big_endian;
} nf_array;

// NumPy saves bfloat16 and fp8 as nameless bytes; `dtypes`, the user's choice, then says which.
bool nf_npy_parse(const char *bytes, size_t size, nf_mask dtypes, nf_array *array, nf_error *error);
nf_input nf_array_input(const nf_array *array, unsigned axes);

#endif
