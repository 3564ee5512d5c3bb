#include "harness/execute/arithmetic.h"

#include "harness/base/text.h"
#include "harness/execute/helpers.h"
#include "harness/execute/unread.h"
#include "reference/values.h"

static const char *const helper_names[] = {"reference", "--prepare", "--check"};

// NULL if it gave no results: then either `is_broken` or `skip_reason` is set.
static const nf_reply *ask(nf_arithmetic *a, nf_helper role, nf_dtype dtype,
                           const nf_evaluation *e) {
  const bool is_first_target = role == NF_REFERENCE && !nf_has_helper(a->setup, role);
  const nf_reply *reply =
      a->is_broken ? NULL
      : is_first_target
          ? nf_call_helper(a->first_target, &a->setup->worker, e->spec->dtype, e, a->error)
          : nf_call_helper(&a->helpers[role], &a->setup->helpers[role], dtype, e, a->error);
  const nf_ending ending = reply ? reply->ending : NF_ENDED_OK;
  a->is_broken = !reply;
  if (ending == NF_ENDED_OK ||
      (role == NF_CHECK && nf_starts_with(reply->message, "AssertionError")))
    return reply;
  if (ending == NF_ENDED_UNSUPPORTED)
    a->skip_reason = role == NF_REFERENCE ? nf_skip_reasons[NF_SKIP_DECLINED]
                                          : "declined by --prepare or --check";
  else if (ending == NF_ENDED_OUT_OF_MEMORY || ending == NF_ENDED_LOST ||
           nf_reports_out_of_memory(reply->message))
    a->skip_reason = "the reference ran out of memory";
  else if (ending == NF_ENDED_HANG && nf_view_count(&e->spec->view) > 1 << 16)
    a->skip_reason = "too slow for the reference; see --max-bytes and --timeout";
  else if (e != &a->rounding.near && !is_first_target) // inputs that we nudged may be illegal
    a->is_broken =
        !(ending == NF_ENDED_MISUSED
              ? nf_bad_input(a->error, "its %s: %s", helper_names[role], reply->message)
              : nf_cannot_test(a->error, "its %s fails%s%s", helper_names[role],
                               ending == NF_ENDED_HANG ? " to return" : ": ", reply->message));
  return NULL;
}

static nf_dtype working_dtype(const nf_arithmetic *a, nf_helper role, const nf_evaluation *e) {
  return !a->setup->helpers[role].is_generic || nf_spec_format(e->spec)->is_integer ? e->spec->dtype
         : e->is_narrow                                                             ? NF_F32
                                                                                    : NF_F64;
}

static bool has_reference(const nf_arithmetic *a) {
  return nf_has_helper(a->setup, NF_REFERENCE) || nf_ops[a->judging->spec.op]->reference ||
         (a->setup->is_diff && !nf_has_helper(a->setup, NF_CHECK));
}

static bool evaluate(nf_rounding *r, nf_evaluation *e) {
  nf_arithmetic *a = (nf_arithmetic *)r;
  const nf_op_row *op = nf_ops[e->spec->op];
  if (r->is_reference_built_in) {
    op->reference(e);
    return true;
  }
  const nf_reply *reply = ask(a, NF_REFERENCE, working_dtype(a, NF_REFERENCE, e), e);
  r->is_reference_wide |=
      reply && e->is_narrow && (reply->is_wide || a->setup->helpers[NF_REFERENCE].is_wide);
  return reply != NULL;
}

static void move_inputs(nf_arithmetic *a, bool is_back) {
  const nf_evaluation *e = &a->rounding.exact;
  for (int t = 0; t < e->binding.signature->input_count; t++) {
    const nf_format *held = &nf_formats[nf_held_dtype(e->spec, &e->binding.signature->tensors[t])];
    void *elements = a->judging->inputs[nf_first_part(e->spec) + t];
    if (is_back)
      nf_store_numbers(held, e->inputs[t], e->counts[t], elements);
    nf_load_numbers(held, elements, e->counts[t], e->inputs[t]);
  }
}

static bool prepare(nf_arithmetic *a) {
  nf_evaluation e = a->rounding.exact;
  memcpy(e.outputs, a->rounding.near.inputs, sizeof e.outputs);
  if (!ask(a, NF_PREPARER, working_dtype(a, NF_PREPARER, &e), &e))
    return false;
  for (int t = 0; t < e.binding.signature->input_count; t++)
    for (int64_t i = 0; i < e.counts[t]; i++)
      e.inputs[t][i] = e.outputs[t][i].whole == NF_DECLINED ? e.inputs[t][i] : e.outputs[t][i];
  move_inputs(a, true);
  return true;
}

bool nf_arithmetic_begin(nf_arithmetic *a, nf_error *error) {
  const nf_spec *spec = &a->judging->spec;
  nf_rounding *r = &a->rounding;
  a->error = error;
  a->is_broken = false;
  a->skip_reason = NULL;
  r->evaluate = evaluate;
  r->is_reference_built_in = !nf_has_helper(a->setup, NF_REFERENCE) && nf_ops[spec->op]->reference;
  nf_rounding_begin(r, spec, &a->setup->contract, nf_types_of(&a->setup->worker, spec));
  move_inputs(a, false);
  if (spec->is_raw && nf_has_helper(a->setup, NF_PREPARER) && !prepare(a))
    return !a->is_broken;
  if (!has_reference(a) || nf_ops[spec->op]->check_choice)
    return true;
  if (nf_rounding_evaluate(r) && spec->fills_unread) {
    nf_fill_unread(r);
    move_inputs(a, true);
    a->skip_reason = NULL;
  }
  return !a->is_broken;
}

static void take_failure(nf_rounding *r, const nf_failure *given) {
  nf_arithmetic *a = (nf_arithmetic *)r;
  const nf_spec *spec = r->exact.spec;
  nf_failure f = *given;
  f.slice = nf_has_named_sizes(spec->op)
                ? 0
                : f.output /
                      nf_max(r->exact.counts[f.tensor] / nf_max(nf_view_slices(&spec->view), 1), 1);
  f.outputs = NF_VALUE_OUTPUT;
  f.value_type = (nf_dtype)(r->exact.formats[f.tensor] - nf_formats);
  f.classes = r->classes;
  f.place = (uint8_t)f.tensor;
  f.origin = f.expected.first = f.expected.first_nan = -1;
  nf_outcome_add(a->outcome, &f);
}

// A tensor's elements in row-major order, or for a call with an `x` in slice order.
static const void *gather(const nf_tensor *t, const char *frame, nf_buffer *room) {
  const int size = nf_formats[t->dtype].size;
  if (nf_view_reduces_last(&t->view) && !nf_view_layout(&t->view))
    return frame + t->start;
  nf_view_gather(&t->view, size, frame + t->start - t->view.offset * size,
                 nf_buffer_reserve(room, nf_max(t->bytes, 1)));
  return room->data;
}

// False if an output is unwritten, or if the call must be made again to tell.
static bool is_written(nf_arithmetic *a, const nf_tensor *t, const char *frame) {
  nf_rounding *r = &a->rounding;
  const nf_format *f = &nf_formats[t->dtype];
  const nf_bits poison = NF_POISON_BYTE * 0x0101010101010101U & nf_all_bits(f);
  const void *elements = gather(t, frame, &a->judging->gathered[0]);
  const bool has_exact = has_reference(a) && !nf_ops[r->exact.spec->op]->check_choice;
  const char *again = frame == a->judging->frame ? a->judging->again : NULL;
  for (int64_t i = 0;
       i < r->exact.counts[t->declared] && t->declared >= r->exact.binding.signature->input_count;
       i++) {
    if (nf_load(f->size, elements, i) != poison ||
        (has_exact && (r->exact.outputs[t->declared][i].whole == NF_DECLINED ||
                       nf_is_plainly_right(r, t->declared, i, poison))))
      continue;
    if (!again) {
      a->outcome->doubts_poison = !a->setup->is_diff;
      return a->setup->is_diff;
    }
    if ((uint8_t)again[t->start + nf_view_address(&t->view, i) * f->size] ==
        NF_SECOND_POISON_BYTE) {
      take_failure(r,
                   &(nf_failure){
                       {NF_UNWRITTEN_OUTPUT}, .output = i, .tensor = t->declared, .got = {poison}});
      return false;
    }
  }
  return true;
}

static bool take_choice(nf_arithmetic *a, const nf_tensor *t, const char *frame) {
  nf_rounding *r = &a->rounding;
  const int64_t count = r->exact.counts[t->declared];
  nf_number *choice = nf_buffer_reserve(&a->judging->scratch, count * (int64_t)sizeof *choice);
  nf_failure f = {0};
  nf_load_numbers(&nf_formats[t->dtype], frame + t->start, count, choice);
  r->exact.choice = choice;
  r->exact.is_narrow = false;
  if (nf_ops[r->exact.spec->op]->check_choice(&r->exact, &f))
    return nf_rounding_evaluate(r);
  f.got.value = nf_bits_of(&nf_formats[t->dtype], choice[f.output]);
  r->judged += count;
  take_failure(r, &f);
  return false;
}

// The function gets the inputs, and then the outputs as further inputs.
static void run_check(nf_arithmetic *a, const nf_arguments *arguments, const char *frame) {
  nf_rounding *r = &a->rounding;
  const nf_signature *s = r->exact.binding.signature;
  nf_evaluation e = r->exact;
  int64_t count = 0;
  for (const nf_tensor *t = arguments->tensors; t < arguments->tensors + arguments->tensor_count;
       t++) {
    if (!t->is_output || t->declared < 0)
      continue;
    const int64_t at =
        s->input_count +
        ((const uint8_t *)memchr(s->outputs, t->declared, sizeof s->outputs) - s->outputs);
    e.formats[at] = &nf_formats[t->dtype];
    e.inputs[at] = r->near.outputs[t->declared];
    nf_load_numbers(e.formats[at], gather(t, frame, &a->judging->gathered[0]),
                    nf_view_count(&t->view), e.inputs[at]);
    count += nf_view_count(&t->view);
  }
  e.is_narrow = false;
  const nf_reply *reply = ask(a, NF_CHECK, working_dtype(a, NF_CHECK, &e), &e);
  *(reply ? &r->judged : &r->skipped[NF_SKIP_DECLINED]) += has_reference(a) ? 0 : count;
  if (!reply || reply->ending == NF_ENDED_OK)
    return;
  nf_copy_text(a->outcome->message, sizeof a->outcome->message, reply->message);
  take_failure(r, &(nf_failure){{NF_CHECK_FAILED},
                                .tensor = *s->outputs,
                                .got = {nf_outputs_digest(arguments, frame)}});
}

static void judge_side(nf_arithmetic *a, const nf_worker_setup *worker, const char *frame) {
  nf_rounding *r = &a->rounding;
  nf_arguments arguments;
  nf_place_arguments(r->exact.spec, worker, &arguments);
  const nf_tensor *all = arguments.tensors, *end = all + arguments.tensor_count;
  if (!nf_guards_hold(&arguments, frame, nf_frame_of(r->exact.spec).outputs_end))
    nf_outcome_add_whole(a->outcome, NF_WRITE_OUTSIDE);
  for (const nf_tensor *t = all; t < end; t++) {
    if (t->is_output && t->declared >= 0 && !is_written(a, t, frame)) {
      r->judged += !a->outcome->doubts_poison;
      return;
    }
  }
  if (nf_ops[r->exact.spec->op]->check_choice && !take_choice(a, end - 1, frame))
    return;
  for (const nf_tensor *t = all; has_reference(a) && t < end; t++)
    if (t->is_output && t->declared >= 0)
      nf_rounding_take(r, t->declared, gather(t, frame, &a->judging->gathered[0]));
  nf_rounding_judge(r);
  if (nf_has_helper(a->setup, NF_CHECK) && !a->outcome->failure_count)
    run_check(a, &arguments, frame);
}

static nf_result result_at(const nf_arithmetic *a, int side, const nf_failure *f) {
  nf_arguments arguments;
  nf_place_arguments(&a->judging->spec, side ? &a->setup->other : &a->setup->worker, &arguments);
  const nf_tensor *t = nf_output_tensor(&arguments, f->tensor);
  const int size = nf_formats[t->dtype].size;
  return (nf_result){nf_load(size, (side ? a->judging->frame : a->judging->other) + t->start,
                             nf_view_address(&t->view, f->output) - t->view.offset)};
}

// Two targets differ where one fails and the other does not fail alike. With no reference, the
// first stands in for one, and neither is said to be wrong.
static void judge_pair(nf_arithmetic *a) {
  nf_outcome *outcome = a->outcome, *sides = nf_alloc(2 * sizeof *sides);
  const bool has_own = nf_has_helper(a->setup, NF_REFERENCE) || nf_has_helper(a->setup, NF_CHECK) ||
                       nf_ops[a->judging->spec.op]->reference;
  for (int side = !has_own; side < 2; side++) {
    a->outcome = &sides[side];
    a->rounding.judged = 0;
    memset(a->rounding.skipped, 0, sizeof a->rounding.skipped);
    judge_side(a, side ? &a->setup->other : &a->setup->worker,
               side ? a->judging->frame : a->judging->other);
  }
  for (int side = 0; side < 2; side++) {
    for (nf_failure *f = sides[side].failures; f < sides[side].failures + sides[side].failure_count;
         f++) {
      if (f->slice >= 0 && nf_outcome_find(&sides[!side], f->verdict))
        continue;
      if (f->slice >= 0) {
        f->sides[side] = has_own ? f->verdict : (nf_verdict){NF_PASS};
        f->verdict = (nf_verdict){NF_DIFFERS};
        f->earlier = result_at(a, 0, f);
        f->got = result_at(a, 1, f);
      }
      nf_outcome_add(outcome, f);
    }
  }
  free(sides);
}

bool nf_arithmetic_judge(nf_arithmetic *a, const nf_reply *reply, nf_outcome *outcome,
                         nf_error *error) {
  nf_rounding *r = &a->rounding;
  a->error = error;
  a->outcome = outcome;
  r->fail = take_failure;
  r->judged = 0;
  memset(r->skipped, 0, sizeof r->skipped);
  r->uses_tf32 |= reply->uses_tf32 || a->setup->worker.uses_tf32;
  nf_rounding_measure(r);
  if (a->setup->is_diff)
    judge_pair(a);
  else
    judge_side(a, &a->setup->worker, a->judging->frame);
  nf_outcome_count(outcome, r->judged, r->skipped, NF_ALL_SKIP_RULES,
                   r->judged && r->classes & NF_HOLDS_NAN);
  return !a->is_broken;
}
