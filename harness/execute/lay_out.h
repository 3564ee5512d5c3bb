// Writes a call's inputs to its frame, amid values that show if they are read.
#ifndef NF_LAY_OUT_H
#define NF_LAY_OUT_H

#include "harness/execute/protocol.h"

// What lies around and between an input's elements: a value that wins, or for arithmetic a NaN.
// Around indices it is 0.
nf_bits nf_input_poison(const nf_spec *spec, const nf_tensor *tensor);
// Whether memory order is slice order, so that x can be written in place.
bool nf_is_in_slice_order(const nf_view *view);

// If elements of x share memory, `slices` gets what is really there.
void nf_lay_out_x(const nf_spec *spec, void *slices, char *frame);
// Poisons the outputs, and writes the inputs beside x. `inputs` go by part.
void nf_lay_out_extras(const nf_spec *spec, const nf_worker_setup *worker, void *const *inputs,
                       int poison, char *frame);

#endif
