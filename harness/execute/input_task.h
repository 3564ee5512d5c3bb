// A call with a signature, for a GPU that has a PyTorch reference. The device generates its inputs
// from this, and nanfuzz/_on_device.py judges its outputs there.
#ifndef NF_INPUT_TASK_H
#define NF_INPUT_TASK_H

#include "harness/case/tensor_rule.h"

typedef struct {
  nf_tensor_rule rule;
  int size;         // of an element in the frame
  int64_t start;    // in bytes
  int64_t from, to; // in elements from the start; those outside the tensor get the poison
  nf_bits poison;
} nf_placed_input;

typedef struct {
  // An output within these of the exact result passes. `nudge` is 0 if the user has set them.
  double relative, absolute, nudge;
  int64_t outputs_end;
  bool bars_nan;
  int count;
  nf_placed_input inputs[NF_MOST_INPUT_TENSORS];
} nf_input_task;

// The passes of the kernel that generates them.
enum { NF_POISON_OUTPUTS, NF_WRITE_INPUTS };

#endif
