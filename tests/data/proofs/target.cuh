// Makes a target of a launch function for rows of f32.
#include <nanfuzz/target.h>

using Launch = void(const float *x, int rows, int n, float *value, int64_t *index);

template <Launch launch>
nf_status call(const nf_call *c) {
  launch(static_cast<const float *>(c->input->data), int(c->rows), int(c->length),
         static_cast<float *>(c->value->data), static_cast<int64_t *>(c->index->data));
  return NF_OK;
}

template <Launch launch>
constexpr nf_target target(const char *name, const char *op) {
  nf_target t = {name, "", call<launch>, 0, NF_DTYPE_F32, 0, NF_USES_CUDA};
  t.op_names = op;
  t.max_length = t.max_rows = 1 << 14;
  return t;
}

#define TARGET(style) target<style::launch>(#style, style::op)
