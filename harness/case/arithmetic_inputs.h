// Inputs for the ops that do arithmetic. A scenario is one way in which real kernels go wrong.
#ifndef NF_ARITHMETIC_INPUTS_H
#define NF_ARITHMETIC_INPUTS_H

#include "harness/case/tensor_rule.h"

enum { NF_ANY_SCENARIO = -1, NF_ORDINARY_SCENARIO, NF_MASKED_SCENARIO, NF_SCENARIO_COUNT = 19 };

const char *nf_scenario_name(int scenario);
// Whether the elements that the reference does not read are to hold NaN.
bool nf_scenario_fills_unread(int scenario);
// One for each of the call's inputs. With NF_ANY_SCENARIO, the seed chooses one or mixes its own.
void nf_draw_tensor_rules(const nf_spec *spec, int which, uint64_t seed, nf_tensor_rule *rules);
// Writes the inputs that those rules give, by part.
void nf_generate_arithmetic(const nf_spec *spec, int which, uint64_t seed, void *const *inputs);

#endif
