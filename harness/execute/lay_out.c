#include "harness/execute/lay_out.h"

#include "harness/base/util.h"

nf_bits nf_input_poison(const nf_spec *spec, const nf_tensor *t) {
  const nf_format *f = &nf_formats[t->dtype];
  if (t->part > 0 &&
      (nf_has_named_sizes(spec->op) ? f->is_integer
                                    : nf_is_of_indices(&nf_ops[spec->op]->extras[t->part - 1])))
    return 0;
  if (f->is_integer)
    return nf_extreme(f, nf_op_is_max(spec->op));
  return nf_is_arithmetic(spec->op) ? nf_nan(f)
                                    : (nf_op_is_max(spec->op) ? 0 : f->sign) | (nf_largest(f) - 1);
}

bool nf_is_in_slice_order(const nf_view *view) {
  const unsigned scrambled = NF_TAKES_STRIDES | NF_TAKES_REVERSED | NF_TAKES_BROADCAST;
  return nf_view_reduces_last(view) && !(nf_view_needs(view) & scrambled);
}

void nf_lay_out_x(const nf_spec *spec, void *slices, char *frame) {
  const nf_view *view = &spec->view;
  const nf_frame at = nf_frame_of(spec);
  const int size = nf_spec_format(spec)->size;
  const nf_bits poison = nf_input_poison(spec, &(nf_tensor){.dtype = spec->dtype});
  char *pad = frame + at.input_pad, *end = frame + at.size;
  char *input = frame + at.input, *after = input + nf_view_span(view) * size;
  if (nf_is_in_slice_order(view)) {
    nf_fill(size, pad, ((char *)slices - pad) / size, poison);
    nf_fill(size, after, (end - after) / size, poison);
    return;
  }
  nf_fill(size, pad, (end - pad) / size, poison);
  nf_view_scatter(view, size, slices, input);
  if (nf_view_needs(view) & NF_TAKES_BROADCAST) // judge what is really there
    nf_view_gather(view, size, input, slices);
}

static void write_tensor(const nf_tensor *t, int held, const void *values, char *frame) {
  const int size = nf_formats[t->dtype].size;
  const int64_t count = nf_view_count(&t->view);
  if (nf_view_layout(&t->view))
    for (int64_t i = 0; i < count; i++)
      nf_store(size, frame + t->start, nf_view_address(&t->view, i) - t->view.offset,
               nf_load(held, values, i));
  else if (size == held)
    memcpy(frame + t->start, values, (size_t)(count * size));
  else
    for (int64_t i = 0; i < count; i++)
      nf_store(size, frame + t->start, i, nf_load(held, values, i));
}

void nf_lay_out_extras(const nf_spec *spec, const nf_worker_setup *worker, void *const *inputs,
                       int poison, char *frame) {
  const nf_frame at = nf_frame_of(spec);
  const bool is_named = nf_has_named_sizes(spec->op);
  memset(frame, poison, (size_t)at.outputs_end);
  if (!nf_extra_count(spec))
    return;
  nf_arguments a;
  nf_place_arguments(spec, worker, &a);
  int64_t end = is_named ? at.size : at.input_pad;
  for (const nf_tensor *t = a.tensors + a.tensor_count - 1; t >= a.tensors; t--) {
    if (t->part <= 0)
      continue;
    const int size = nf_formats[t->dtype].size,
              held = nf_formats[nf_extra_spec(spec, t->part - 1).dtype].size;
    const int64_t start = t->start - t->view.offset * size - (is_named ? NF_PAD_BYTES : 0);
    const bool is_dense = !nf_view_layout(&t->view);
    if (!t->is_output) {
      nf_fill(size, frame + start, ((is_dense ? t->start : end) - start) / size,
              nf_input_poison(spec, t));
      nf_fill(size, frame + t->start + t->bytes, (end - t->start - t->bytes) / size,
              nf_input_poison(spec, t));
      end = start;
    }
    write_tensor(t, held, inputs[t->part], frame);
    if (nf_is_start(t, spec))
      memcpy(frame + at.value, inputs[t->part], (size_t)t->bytes);
  }
}
