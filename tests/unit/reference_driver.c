// The reference, for test_numpy.py. Each record on stdin is int64s (preset, op, dtype, rank, axes,
// shape[8], strides[8], offset), the strided memory, then a peer's value and index for each slice.
// Each slice gives four int64s: what decided it, the reference's value and index, and the verdict
// on the peer's.
#include "harness/base/util.h"
#include "reference/op.h"
#include "reference/verdict.h"

#include <stdio.h>

static void *read_array(size_t size, int64_t count) {
  void *array = nf_alloc(size * (size_t)count);
  if (fread(array, size, (size_t)count, stdin) != (size_t)count)
    abort();
  return array;
}

int main(void) {
  for (int64_t head[22]; fread(head, sizeof head, 1, stdin) == 1;) {
    const nf_format *f = &nf_formats[head[2]];
    nf_view view = {(int)head[3], (unsigned)head[4], .offset = head[21]};
    memcpy(view.shape, head + 5, sizeof view.shape);
    memcpy(view.strides, head + 13, sizeof view.strides);
    const int64_t rows = nf_view_slices(&view), length = nf_view_length(&view);
    char *memory = read_array((size_t)f->size, nf_view_span(&view));
    nf_result *peer = read_array(sizeof *peer, rows);
    char *slices = nf_alloc((size_t)(rows * length * f->size));
    nf_view_gather(&view, f->size, memory, slices);
    for (int64_t i = 0; i < rows; i++) {
      const nf_slice s = {&nf_presets[head[0]],          f,
                          nf_op_is_max((nf_op)head[1]),  nf_ops[head[1]]->outputs,
                          slices + i * length * f->size, length};
      const nf_expected e = nf_reduce(&s);
      const int64_t answer[] = {e.by, (int64_t)e.value, e.index, nf_judge(&s, &e, peer[i]).kind};
      fwrite(answer, sizeof answer, 1, stdout);
    }
    free(memory);
    free(peer);
    free(slices);
  }
  return 0;
}
