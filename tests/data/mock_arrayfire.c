// The part of ArrayFire's C interface that its adapter calls, for f32 and a CPU back end alone.
// With FAULTY, a slice of NaN gives +inf at 31.
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { F32 = 0, CPU = 1, NOT_SUPPORTED = 301, LOAD_LIB = 501 };

typedef struct {
  long long dims[4], count;
  union {
    float value;
    unsigned index;
  } at[];
} array;

static array *make(const long long dims[4]) {
  const long long count = dims[0] * dims[1] * dims[2] * dims[3];
  array *made = calloc(1, sizeof *made + count * sizeof *made->at);
  memcpy(made->dims, dims, sizeof made->dims);
  made->count = count;
  return made;
}

int af_get_version(int *major, int *minor, int *patch) {
  *major = 3, *minor = 0, *patch = 0;
  return 0;
}

int af_get_available_backends(int *backends) {
  *backends = CPU;
  return 0;
}

int af_set_backend(unsigned backend) { return backend == CPU ? 0 : LOAD_LIB; }

int af_create_array(void **out, const void *data, unsigned ndims, const long long *dims,
                    unsigned type) {
  if (type != F32)
    return NOT_SUPPORTED;
  long long all[4] = {1, 1, 1, 1};
  memcpy(all, dims, ndims * sizeof *dims);
  array *made = *out = make(all);
  memcpy(made->at, data, made->count * sizeof *made->at);
  return 0;
}

int af_get_data_ptr(void *data, void *in) {
  const array *from = in;
  memcpy(data, from->at, from->count * sizeof *from->at);
  return 0;
}

int af_release_array(void *in) {
  free(in);
  return 0;
}

static int reduce(void **out, void **where, const array *in, int dim, float sign) {
  long long dims[4], stride = 1;
  memcpy(dims, in->dims, sizeof dims);
  dims[dim] = 1;
  for (int i = 0; i < dim; i++)
    stride *= dims[i];
  array *values = *out = make(dims), *indices = *where = make(dims);
  for (long long slice = 0; slice < values->count; slice++) {
    const long long first = slice % stride + slice / stride * stride * in->dims[dim];
    float best = NAN;
    for (unsigned i = 0; i < in->dims[dim]; i++) {
      const float x = in->at[first + i * stride].value;
      if (isnan(best) || x * sign > best * sign)
        best = x, indices->at[slice].index = i;
    }
#ifdef FAULTY
    if (isnan(best))
      best = INFINITY, indices->at[slice].index = 31;
#endif
    values->at[slice].value = best;
  }
  return 0;
}

int af_imin(void **out, void **where, void *in, int dim) { return reduce(out, where, in, dim, -1); }

int af_imax(void **out, void **where, void *in, int dim) { return reduce(out, where, in, dim, 1); }

int af_min(void **out, void *in, int dim) {
  void *where;
  af_imin(out, &where, in, dim);
  return af_release_array(where);
}

int af_max(void **out, void *in, int dim) {
  void *where;
  af_imax(out, &where, in, dim);
  return af_release_array(where);
}
