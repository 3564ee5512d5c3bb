// Generates the frame of a call that has a signature.
#include "harness/execute/device/thread_state.h"
#include "harness/execute/input_task.h"

// Each thread takes runs of elements, so that a row's rule is drawn once for many.
enum { RUN = 16 };

static void write_run(const nf_input_task *task, const nf_placed_input *input, int64_t first,
                      char *elements) {
  const nf_tensor_rule *rule = &input->rule;
  const nf_format *f = &rule->bounds.format;
  nf_row_rule own;
  int64_t row = -1;
#pragma nounroll
  for (int64_t i = first; i < first + RUN && i < input->to; i++) {
    nf_bits bits = input->poison;
    if (i >= 0 && i < rule->count) {
      if (row < 0 || i == (row + 1) * rule->length)
        own = nf_row_rule_of(rule, row = i / rule->length);
      const nf_number x = nf_drawn_number(rule, &own, row, i - row * rule->length);
      const double real = nf_real_of(f, x);
      bits = nf_bits_of(
          f, nf_is_within(&rule->bounds, real) ? x : nf_bring_within(&rule->bounds, real));
      bits = task->bars_nan ? nf_without_nan(f, bits) : bits;
    }
    nf_store(input->size, elements, i, bits);
  }
}

NF_STAGE(nf_generate_inputs) {
  const nf_input_task *task = (const nf_input_task *)workspace;
  const int64_t thread = (int64_t)__nvvm_read_ptx_sreg_ctaid_x() * NF_BLOCK_THREADS +
                         __nvvm_read_ptx_sreg_tid_x(),
                threads = (int64_t)__nvvm_read_ptx_sreg_nctaid_x() * NF_BLOCK_THREADS;
  for (int64_t i = thread; pass == NF_POISON_OUTPUTS && i < task->outputs_end / 8; i += threads)
    nf_store(8, frames, i, NF_POISON_BYTE * 0x0101010101010101U);
#pragma nounroll
  for (int t = 0; pass == NF_WRITE_INPUTS && t < task->count; t++) {
    const nf_placed_input *input = &task->inputs[t];
#pragma nounroll
    for (int64_t i = input->from + thread * RUN; i < input->to; i += threads * RUN)
      write_run(task, input, i, frames + input->start);
  }
}
