#include "harness/case/npy.h"

#include "harness/base/text.h"
#include "harness/base/util.h"
#include "harness/case/limits.h"

#include <string.h>

// The header is a Python dict. This is the text after `key` and its colon, or "".
static const char *value_of(const char *header, const char *key) {
  const char *at = strstr(header, key);
  return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool read_dtype(const char *descr, nf_mask dtypes, nf_array *array, nf_error *error) {
  const int length = (int)nf_min((int64_t)strcspn(descr, "'\""), 40);
  const bool is_short = length == 3 && strchr("<>|=", descr[0]);
  const int size = is_short ? descr[2] - '0' : 0;
  unsigned fitting = 0;
  array->is_big_endian = descr[0] == '>';
  for (int i = 0; is_short && i < NF_DTYPE_COUNT; i++) {
    const bool is_named = nf_formats[i].is_integer
                              ? descr[1] == nf_formats[i].name[0] || (descr[1] == 'b' && i == NF_U8)
                              : descr[1] == 'f' && (i <= NF_F16 || i == NF_F8E5M2);
    if (nf_formats[i].size == size &&
        (is_named || (descr[1] == 'V' && i > NF_F16 && i < NF_FLOAT_COUNT && (dtypes >> i) & 1)))
      fitting |= 1U << i;
  }
  if (__builtin_popcount(fitting) == 1) {
    array->dtype = (nf_dtype)__builtin_ctz(fitting);
    return true;
  }
  if (is_short && descr[1] == 'V' && (size == 1 || size == 2))
    return nf_bad_input(error, "its dtype is nameless bytes; say with --dtype whether they are %s",
                        size == 2 ? "bf16" : "f8e4m3 or f8e5m2");
  return nf_bad_input(error, "its dtype, %.*s, is not a float or an integer of 1, 2, 4 or 8 bytes",
                      length, descr);
}

static bool read_shape(const char *text, bool is_fortran, nf_view *view, nf_error *error) {
  double count = 1;
  char *p = (char *)text;
  if (*p++ != '(')
    return nf_bad_input(error, "its header has no shape");
  for (p += strspn(p, " "); *p != ')'; p += strspn(p, "L, ")) {
    if (view->rank == NF_MAX_RANK)
      return nf_bad_input(error, "its shape is over the limit on rank, %d", NF_MAX_RANK);
    if (!strspn(p, "0123456789"))
      return nf_bad_input(error, "its shape is not a tuple of sizes");
    view->shape[view->rank] = strtoll(p, &p, 10);
    count *= (double)nf_max(view->shape[view->rank++], 1);
  }
  if (count > (double)NF_HUGE)
    return nf_bad_input(error, "its shape has more than the limit of 2^40 elements");
  nf_view_make_contiguous(view);
  for (int64_t d = 0, stride = 1; is_fortran && d < view->rank;
       stride *= nf_max(view->shape[d++], 1))
    view->strides[d] = stride;
  return true;
}

bool nf_npy_parse(const char *bytes, size_t size, nf_mask dtypes, nf_array *array,
                  nf_error *error) {
  const unsigned char *u = (const unsigned char *)bytes;
  *array = (nf_array){0};
  if (size < 12 || memcmp(bytes, "\x93NUMPY", 6) != 0)
    return nf_bad_input(error, size >= 2 && memcmp(bytes, "PK", 2) == 0
                                   ? "it is a .npz archive, so name it so"
                                   : "it is not a .npy file");
  if (u[6] < 1 || u[6] > 3)
    return nf_bad_input(error, "it is of .npy version %d, and only 1 to 3 are read", u[6]);
  const size_t start = u[6] == 1 ? 10 : 12;
  const size_t length =
      u[8] | (size_t)u[9] << 8 | (u[6] == 1 ? 0 : (size_t)u[10] << 16 | (size_t)u[11] << 24);
  if (length > NF_NPY_MOST_HEADER || length > size - start)
    return nf_bad_input(error, "its header is cut short, or over the limit of 64 KiB");
  char *header = memcpy(nf_alloc(length + 1), bytes + start, length);
  const bool ok =
      read_dtype(value_of(header, "descr"), dtypes, array, error) &&
      read_shape(value_of(header, "shape"),
                 nf_starts_with(value_of(header, "fortran_order"), "True"), &array->view, error);
  free(header);
  if (!ok)
    return false;
  array->data = u + start + length;
  const size_t needed = (size_t)nf_view_count(&array->view) * (size_t)nf_formats[array->dtype].size;
  return size - start - length == needed ||
         nf_bad_input(error, "it has %zu bytes of data, and its shape needs %zu",
                      size - start - length, needed);
}

nf_input nf_array_input(const nf_array *array, unsigned axes) {
  nf_spec spec = {NF_MAX, array->dtype, array->view};
  spec.view.axes = axes;
  const int size = nf_formats[array->dtype].size;
  const size_t bytes = (size_t)(nf_view_count(&spec.view) * size);
  nf_dense *dense = nf_dense_new(&spec);
  void *aligned =
      (uintptr_t)array->data % (unsigned)size ? memcpy(nf_alloc(bytes), array->data, bytes) : NULL;
  nf_view_gather(&spec.view, size, aligned ? aligned : array->data, dense->values);
  free(aligned);
  for (size_t i = 0; array->is_big_endian && i < bytes; i += (size_t)size)
    nf_store(size, dense->values + i, 0,
             __builtin_bswap64(nf_load(size, dense->values + i, 0)) >> (64 - 8 * size));
  return nf_input_from_dense(&spec, dense);
}
