// A plug-in on the header of version 2 that uses what that version added. Its clamp ignores `hi`.
#include "include/nanfuzz/target.h"

static nf_status clamp(const nf_call *call) {
  const int32_t *x = call->input->data, lo = (int32_t)nf_call_size(call, "lo");
  int32_t *value = call->value->data;
  for (int64_t i = 0; i < call->length; i++)
    value[i] = x[i] < lo ? lo : x[i];
  return strcmp(call->op_name, "clamp") == 0 ? NF_OK : NF_ERROR;
}

static const nf_target targets[] = {{.name = "clamp",
                                     .reduce = clamp,
                                     .dtypes = NF_DTYPE_I32,
                                     .op_names = "clamp",
                                     .outputs = NF_OUTPUT_VALUE}};

NF_PLUGIN(targets)
