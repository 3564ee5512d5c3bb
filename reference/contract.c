#include "reference/contract.h"

const nf_contract nf_presets[] = {
    {.name = "numpy", .nan = NF_NAN_PROPAGATE, .ties = NF_TIES_FIRST, .nan_ties = NF_TIES_FIRST},
    {.name = "numpy-nan",
     .nan = NF_NAN_SKIP,
     .all_nan.value.kind = NF_CONSTANT_NAN,
     .ties = NF_TIES_FIRST,
     .signalling = NF_SIGNALLING_UNSPECIFIED},
    {.name = "ieee-maximum",
     .nan = NF_NAN_PROPAGATE,
     .zeros = NF_ZEROS_ORDERED,
     .nan_bits = NF_NAN_BITS_QUIET},
    {.name = "ieee-maximum-number",
     .nan = NF_NAN_SKIP,
     .all_nan.value.kind = NF_CONSTANT_NAN,
     .zeros = NF_ZEROS_ORDERED,
     .nan_bits = NF_NAN_BITS_QUIET},
    {.name = "c-fmax",
     .nan = NF_NAN_SKIP,
     .all_nan.value.kind = NF_CONSTANT_NAN,
     .signalling = NF_SIGNALLING_UNSPECIFIED},
    {.name = "cxx",
     .nan = NF_NAN_FIRST_OPERAND,
     .ties = NF_TIES_FIRST,
     .nan_ties = NF_TIES_FIRST,
     .zeros = NF_ZEROS_EQUAL},
};

const int nf_preset_count = sizeof nf_presets / sizeof *nf_presets;
