#include "harness/execute/helpers.h"

#include <math.h>

static void send(const nf_tensor *t, const nf_format *held, const nf_number *numbers, char *to) {
  const nf_format *f = &nf_formats[t->dtype];
  const int64_t count = nf_view_count(&t->view);
  if (f->is_integer == held->is_integer) {
    nf_store_numbers(f, numbers, count, to);
    return;
  }
  for (int64_t i = 0; i < count; i++)
    nf_store(f->size, to, i,
             nf_nearest(f, held->is_integer ? (double)numbers[i].whole : numbers[i].real));
}

static void receive(const nf_tensor *t, const nf_format *held, const char *from,
                    nf_number *numbers) {
  const nf_format *f = &nf_formats[t->dtype];
  const nf_bits poison = NF_POISON_BYTE * 0x0101010101010101U & nf_all_bits(f);
  const int64_t count = nf_view_count(&t->view);
  nf_load_numbers(f, from, count, numbers);
  for (int64_t i = 0; i < count; i++) {
    nf_bits bits = 0;
    if (nf_load(f->size, from, i) == poison)
      numbers[i].whole = NF_DECLINED;
    else if (f->is_integer && !held->is_integer)
      numbers[i].real = (double)numbers[i].whole;
    else if (held->is_integer && !f->is_integer)
      numbers[i] = nf_from_double(held, numbers[i].real, &bits) ? nf_number_of(held, bits)
                                                                : (nf_number){.whole = NF_DECLINED};
  }
}

// It has the same params as the target, and then any that are fixed.
static nf_spec spec_for(const nf_worker_setup *helper, nf_dtype dtype, const nf_evaluation *e) {
  const nf_signature *own = nf_signature_keep(&helper->signature), *s = e->binding.signature;
  nf_spec spec = {nf_kernel_op, dtype, .signature = own->id};
  for (int i = 0; i < s->param_count; i++) {
    nf_set_param(&spec, i, e->binding.params[i]);
    if (fabs(e->binding.params[i]) >= 0x1p53 &&
        nf_formats[nf_held_dtype(e->spec, &s->params[i])].is_integer)
      spec.params[i] = e->spec->params[i];
  }
  nf_spec_fit(&spec);
  return spec;
}

const nf_reply *nf_call_helper(nf_channel *channel, const nf_worker_setup *helper, nf_dtype dtype,
                               const nf_evaluation *e, nf_error *error) {
  const nf_request request = {spec_for(helper, dtype, e), .target_dtype = e->spec->dtype};
  const nf_reply *reply = NULL;
  nf_arguments a;
  nf_place_arguments(&request.spec, helper, &a);
  for (int tries = 0; !tries || (tries < 3 && reply && reply->ending == NF_ENDED_LOST); tries++) {
    memset(channel->frame, NF_POISON_BYTE, (size_t)nf_frame_of(&request.spec).outputs_end);
    for (int t = 0; t < a.tensor_count; t++)
      if (a.tensors[t].part >= 0)
        send(&a.tensors[t], e->formats[t], e->inputs[t], channel->frame + a.tensors[t].start);
    reply = nf_channel_call(channel, &request, error);
  }
  for (int t = 0; reply && reply->ending == NF_ENDED_OK && t < a.tensor_count; t++)
    if (a.tensors[t].is_output)
      receive(&a.tensors[t], e->formats[t], channel->frame + a.tensors[t].start, e->outputs[t]);
  return reply;
}
