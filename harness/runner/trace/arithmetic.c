#include "harness/runner/trace/arithmetic.h"

#include "harness/base/text.h"
#include "harness/base/util.h"
#include "harness/runner/trace/numbers.h"

#include <math.h>

static const nf_node *node_of(const nf_numbers *numbers, nf_float x) {
  return &numbers->t->nodes[x.at.node];
}

static nf_phrase name_value(const nf_numbers *numbers, nf_float x) {
  return isnan(nf_value_of(numbers, x))
             ? (nf_phrase){"nan"}
             : nf_name_number(x.type, node_of(numbers, x)->value >> 8 * x.at.byte);
}

// "`sub` of -inf and -inf".
static nf_phrase name_step(const nf_numbers *numbers, nf_byte result) {
  nf_float operands[NF_NODE_INPUTS];
  const int count = nf_operands_of(numbers, result, operands);
  nf_text text;
  fprintf(nf_text_open(&text), "`%s`", numbers->t->nodes[result.node].step->stem);
  for (int i = 0; i < count; i++)
    fprintf(text.out, "%s%s",
            !i              ? " of "
            : i + 1 < count ? ", "
                            : " and ",
            name_value(numbers, operands[i]).text);
  char *whole = nf_text_close(&text);
  nf_phrase phrase;
  nf_copy_text(phrase.text, sizeof phrase.text, whole);
  free(whole);
  return phrase;
}

// The float that the output is; or for an integer, that it was rounded from. There may be none.
static nf_float output_of(const nf_numbers *numbers) {
  const nf_taint *t = numbers->t;
  nf_float x = nf_origin_of(numbers, (nf_float){t->value, t->q->failure.value_type}),
           operands[NF_NODE_INPUTS];
  while (x.at.node && nf_formats[x.type].is_integer) {
    const nf_node *n = node_of(numbers, x);
    if (nf_operands_of(numbers, x.at, operands))
      return operands[0];
    const u32 first = n->in[t->nodes[n->in[0]].effect == NF_GIVEN];
    x = nf_origin_of(numbers, (nf_float){{n->effect == NF_LOADED ? 0 : first}, NF_U8});
  }
  return x;
}

// Follows a NaN back through NaNs, or an infinity through both.
static nf_float first_non_finite(const nf_numbers *numbers, nf_float x) {
  const bool is_nan = isnan(nf_value_of(numbers, x));
  nf_float operands[NF_NODE_INPUTS];
  for (int i = 0, count = nf_operands_of(numbers, x.at, operands); i < count; i++) {
    const double operand = nf_value_of(numbers, operands[i]);
    if (isnan(operand) || (!is_nan && isinf(operand))) {
      x = operands[i];
      count = nf_operands_of(numbers, x.at, operands);
      i = -1;
    }
  }
  return x;
}

// If a NaN is made of an infinity that an earlier step made, that step is the one to mend.
static bool find_maker(const nf_numbers *numbers, nf_float x, nf_explanation *explanation) {
  nf_float operands[NF_NODE_INPUTS], unused[NF_NODE_INPUTS];
  const int count = nf_operands_of(numbers, x.at, operands);
  const bool is_nan = isnan(nf_value_of(numbers, x));
  for (int i = 0; is_nan && i < count; i++) {
    const nf_float first = first_non_finite(numbers, operands[i]);
    if (isinf(nf_value_of(numbers, first)) && nf_operands_of(numbers, first.at, unused)) {
      nf_explain_at(explanation, numbers->t, first.at.node, "arithmetic",
                    "made an infinity, by %s; later, %s gave a NaN",
                    name_step(numbers, first.at).text, name_step(numbers, x.at).text);
      return true;
    }
  }
  if (count)
    nf_explain_at(explanation, numbers->t, x.at.node, "arithmetic", "made %s, by %s",
                  is_nan ? "a NaN" : "an infinity", name_step(numbers, x.at).text);
  return count > 0;
}

bool nf_find_non_finite(const nf_taint *t, nf_explanation *explanation) {
  nf_numbers numbers = nf_numbers_of(t);
  const nf_float x = output_of(&numbers);
  const bool is_found = x.at.node && !isfinite(nf_value_of(&numbers, x)) &&
                        find_maker(&numbers, first_non_finite(&numbers, x), explanation);
  nf_numbers_free(&numbers);
  return is_found;
}

static bool is_first_load(const nf_node *n, int byte) {
  return n->effect == NF_LOADED && n->thread && n->from[byte] == NF_UNTRACED;
}

static bool explain_load(const nf_numbers *numbers, nf_float x, nf_explanation *explanation) {
  const nf_taint *t = numbers->t;
  const nf_node *n = node_of(numbers, x);
  if (!is_first_load(n, x.at.byte))
    return false;
  const nf_traced_tensor *tensor = nf_tensor_at(t, n->at + x.at.byte);
  const int64_t position = nf_position_in(t, tensor, n->at + x.at.byte);
  if (position >= 0 && tensor->is_input)
    nf_explain_at(explanation, t, x.at.node, "intruder",
                  "read %s = %s, which the reference does not let reach this output",
                  nf_name_element(tensor, position).text, name_value(numbers, x).text);
  else
    nf_explain_at(explanation, t, x.at.node, "intruder", "read memory that %s, and used it",
                  tensor && tensor->is_input ? "lies between a tensor's elements"
                  : nf_is_within(t, n->at, t->q->extras, t->q->input_end)
                      ? "lies outside the tensors"
                      : "nothing had written");
  return true;
}

// The output is a NaN or an infinity, and is not to be.
static bool find_source(const nf_numbers *numbers, nf_float output, nf_explanation *explanation) {
  const nf_float first = first_non_finite(numbers, output);
  if (find_maker(numbers, first, explanation) || explain_load(numbers, first, explanation))
    return true;
  // A constant has no thread and often no line, so it is shown where it was chosen.
  const nf_taint *t = numbers->t;
  for (u32 k = 1; k < t->count; k++) {
    if (t->feeds_output[k] && t->nodes[k].effect == NF_SELECTED &&
        nf_origin_of(numbers, (nf_float){{k}, first.type}).at.node == first.at.node) {
      nf_explain_at(explanation, t, k, "arithmetic",
                    "got the constant %s here, as a `log` does if its argument is negative or has "
                    "underflowed to 0",
                    name_value(numbers, first).text);
      return true;
    }
  }
  return false;
}

// The last step on the way to the output that took a NaN and gave none. A comparison is blamed only
// if no such step computes, since library functions test for NaN too.
static bool find_swallower(const nf_numbers *numbers, nf_explanation *explanation) {
  const nf_taint *t = numbers->t;
  nf_byte best = {0};
  for (u32 k = t->count - 1; k > 0 && !(best.node && t->nodes[best.node].effect != NF_COMPARED);
       k--) {
    const nf_node *n = &t->nodes[k];
    for (int lane = 0; t->feeds_output[k] && lane < nf_min(n->step->lanes, 2); lane++) {
      const nf_float result = {{k, lane * nf_formats[n->step->made_type].size % NF_NODE_BYTES},
                               n->step->made_type};
      nf_float operands[NF_NODE_INPUTS];
      bool takes_nan = false;
      for (int i = nf_operands_of(numbers, result.at, operands); i-- > 0;)
        takes_nan |= isnan(nf_value_of(numbers, operands[i])) != 0;
      if (takes_nan && (n->effect == NF_COMPARED
                            ? !best.node
                            : !nf_step_has(n->step, "sat") && !isnan(nf_value_of(numbers, result))))
        best = result.at;
    }
  }
  if (!best.node)
    return false;
  const nf_effect effect = t->nodes[best.node].effect;
  nf_explain_at(explanation, t, best.node, "swallowed",
                effect == NF_COMPARED ? "left a NaN out, after %s" : "lost a NaN, by %s",
                name_step(numbers, best).text);
  explanation->idiom = effect == NF_BEST ? "clamp" : NULL;
  return true;
}

static double relative_error(const nf_numbers *numbers, nf_float x) {
  const double own = nf_value_of(numbers, x), shadow = nf_shadow_of(numbers, x);
  return own == shadow || !isfinite(shadow) ? 0
         : isfinite(own)                    ? fabs(own - shadow) / fmax(fabs(own), fabs(shadow))
                                            : 1;
}

// Goes back from the output while an operand already has much of the error. In a sum, what counts
// is the error's size, so that a small term is not blamed for being far off.
static void explain_rounding(const nf_numbers *numbers, nf_float x, nf_explanation *explanation) {
  for (nf_float worst = x; worst.at.node;) {
    x = worst;
    worst = (nf_float){0};
    const nf_step *s = node_of(numbers, x)->step;
    const double error = fabs(nf_value_of(numbers, x) - nf_shadow_of(numbers, x));
    double most = relative_error(numbers, x) / 16;
    nf_float operands[NF_NODE_INPUTS];
    for (int i = nf_operands_of(numbers, x.at, operands); i-- > 0;) {
      const double own = relative_error(numbers, operands[i]),
                   size =
                       fabs(nf_value_of(numbers, operands[i]) - nf_shadow_of(numbers, operands[i]));
      const bool is_term = nf_step_is(s, "add") || nf_step_is(s, "sub") || i == 2;
      if (own > most && !(is_term && size < error / 16)) {
        most = own;
        worst = operands[i];
      }
    }
  }
  nf_explain_at(explanation, numbers->t, x.at.node, "rounding",
                "lost accuracy: %s gave %.9g, where the same steps in f64 give %.9g",
                name_step(numbers, x.at).text, nf_value_of(numbers, x), nf_shadow_of(numbers, x));
}

// A first load that feeds the output, of what is no element of an input.
static bool find_stray_load(const nf_numbers *numbers, nf_explanation *explanation) {
  const nf_taint *t = numbers->t;
  for (u32 k = 1; k < t->count; k++) {
    const nf_node *n = &t->nodes[k];
    if (!t->feeds_output[k] || !is_first_load(n, 0))
      continue;
    const nf_traced_tensor *tensor = nf_tensor_at(t, n->at);
    if (tensor ? !tensor->is_input
               : nf_step_has(n->step, "shared") || nf_is_within(t, n->at, 0, t->q->input_end))
      return explain_load(numbers, (nf_float){{k}, NF_F32}, explanation);
  }
  return false;
}

// An element that nothing read, though it is not 0, and the load that came nearest to it. Where an
// integer may say what to read, that shows nothing.
static bool find_unread(const nf_taint *t, const nf_traced_tensor *tensor,
                        nf_explanation *explanation) {
  const nf_format *f = &nf_formats[tensor->dtype];
  const u8 *start = t->frame + tensor->start, *unread = NULL;
  bool *is_read = nf_alloc((size_t)tensor->bytes + NF_NODE_BYTES);
  for (u32 k = 1; k < t->count; k++)
    if (t->nodes[k].effect == NF_LOADED && nf_tensor_at(t, t->nodes[k].at) == tensor)
      memset(is_read + (t->nodes[k].at - start), true, t->nodes[k].bytes);
  for (int64_t i = nf_view_count(&tensor->view); i-- > 0;) {
    const int64_t at = (nf_view_address(&tensor->view, i) - tensor->view.offset) * f->size;
    unread = is_read[at] || nf_is_zero(f, nf_load(f->size, start + at, 0)) ? unread : start + at;
  }
  free(is_read);
  u32 nearest = 0;
  for (u32 k = 1; unread && k < t->count; k++)
    if (t->feeds_output[k] && t->nodes[k].effect == NF_LOADED && t->nodes[k].thread &&
        nf_tensor_at(t, t->nodes[k].at) == tensor &&
        (!nearest || llabs(t->nodes[k].at - unread) < llabs(t->nodes[nearest].at - unread)))
      nearest = k;
  if (nearest)
    nf_explain_at(explanation, t, nearest, "unread", "read `%s` here, but nothing read %s",
                  tensor->name, nf_name_element(tensor, nf_position_in(t, tensor, unread)).text);
  return nearest;
}

static bool find_any_unread(const nf_taint *t, nf_explanation *explanation) {
  const nf_traced_tensor *all = t->q->tensors, *end = all + t->q->tensor_count;
  for (const nf_traced_tensor *tensor = all; tensor < end; tensor++)
    if (tensor->is_input && nf_formats[tensor->dtype].is_integer)
      return false;
  for (const nf_traced_tensor *tensor = all; tensor < end; tensor++)
    if (tensor->is_input && !tensor->is_output && find_unread(t, tensor, explanation))
      return true;
  return false;
}

static bool find(const nf_numbers *numbers, nf_explanation *explanation) {
  const nf_taint *t = numbers->t;
  const nf_failure *f = &t->q->failure;
  const nf_float output = output_of(numbers);
  const double due = nf_to_double(&nf_formats[f->value_type], f->expected.value),
               got = output.at.node ? nf_value_of(numbers, output) : due,
               shadow = output.at.node ? nf_shadow_of(numbers, output) : NAN;
  if ((isnan(got) || (isinf(got) && isfinite(due))) && find_source(numbers, output, explanation))
    return true;
  if (isnan(due) && find_swallower(numbers, explanation))
    return true;
  if (fabs(shadow - due) < fabs(got - due) / 2) {
    explain_rounding(numbers, output, explanation);
    return true;
  }
  if (find_stray_load(numbers, explanation) || find_any_unread(t, explanation))
    return true;
  if (!t->value.node || !t->nodes[t->value.node].thread)
    return false;
  const bool is_exact = isfinite(got) && fabs(shadow - got) < fabs(got - due) / 2;
  nf_explain_at(explanation, t, t->value.node, "output", "wrote the output here%s",
                is_exact && isfinite(due)
                    ? "; the same steps in f64 give as much, so the formula differs"
                    : "");
  return true;
}

bool nf_find_wrong_number(const nf_taint *t, nf_explanation *explanation) {
  nf_numbers numbers = nf_numbers_of(t);
  const bool is_found = find(&numbers, explanation);
  nf_numbers_free(&numbers);
  return is_found;
}
