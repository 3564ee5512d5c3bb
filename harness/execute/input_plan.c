#include "harness/execute/input_plan.h"

#include "harness/case/arithmetic_inputs.h"
#include "harness/execute/lay_out.h"
#include "reference/tolerance.h"

bool nf_device_can_generate(const nf_spec *spec) {
  const nf_signature *s = nf_signature_of(spec);
  nf_arguments a;
  nf_arguments_of(spec, (nf_types){spec->dtype, NF_I64, spec->dtype}, &a);
  bool can = !spec->fills_unread;
  for (int t = 0; t < s->tensor_count; t++)
    can &= s->tensors[t].domain.kind <= NF_LISTED && !s->tensors[t].domain.is_distinct &&
           !nf_view_layout(&a.tensors[t].view) && nf_view_count(&a.tensors[t].view);
  return can;
}

static void set_bound(const nf_setup *setup, const nf_spec *spec, bool uses_tf32,
                      nf_input_task *task) {
  const nf_contract *c = &setup->contract;
  nf_rounding r = {nf_evaluation_of(spec, c, nf_types_of(&setup->worker, spec)),
                   .uses_tf32 = uses_tf32};
  nf_rounding_set_units(&r);
  task->relative = c->rtol.is_set ? c->rtol.amount : 4 * r.nudge;
  task->absolute = c->atol.is_set ? c->atol.amount : r.floor;
  task->nudge = c->rtol.is_set || c->atol.is_set ? 0 : r.nudge;
}

// The frame is to hold the same bytes as nf_lay_out_extras gives it.
void nf_plan_inputs(const nf_setup *setup, const nf_spec *spec, const nf_pattern *pattern,
                    bool uses_tf32, nf_input_task *task) {
  const nf_frame at = nf_frame_of(spec);
  nf_tensor_rule rules[NF_MOST_INPUT_TENSORS];
  nf_arguments a;
  nf_draw_tensor_rules(spec, pattern->scenario, pattern->seed, rules);
  nf_place_arguments(spec, &setup->worker, &a);
  set_bound(setup, spec, uses_tf32, task);
  task->outputs_end = at.outputs_end;
  task->bars_nan = setup->limits.bars_nan;
  task->count = nf_signature_of(spec)->input_count;
  int64_t end = at.size;
  for (int i = task->count - 1; i >= 0; i--) {
    const nf_tensor *t = &a.tensors[i];
    const int size = nf_formats[t->dtype].size;
    task->inputs[i] = (nf_placed_input){rules[i],
                                        size,
                                        t->start,
                                        t->is_output ? 0 : -NF_PAD_BYTES / size,
                                        t->is_output ? rules[i].count : (end - t->start) / size,
                                        nf_input_poison(spec, t)};
    end = t->is_output ? end : t->start - NF_PAD_BYTES;
  }
}
