#include "harness/search/probe.h"

#include "harness/base/text.h"
#include "harness/case/case_file.h"
#include "harness/case/contract_file.h"
#include "harness/search/failure_text.h"
#include "harness/search/probe_experiments.h"
#include "harness/search/probe_fit.h"

#include <string.h>

enum { MOST_SETTINGS = 7 }; // with the one that promises nothing

typedef struct {
  nf_input input;
  nf_result got;
  bool is_set;
} sample;

// One candidate setting of a rule, and how the sampled calls fared under it.
typedef struct {
  json_t *value;
  nf_contract contract;
  sample counterexample; // the first sample that the setting does not allow
} candidate;

typedef struct {
  nf_trial trial;
  nf_outcome outcome;
  nf_tally *tally;
  json_t *contract;
  candidate candidates[MOST_SETTINGS];
  int count, strict;              // the first `strict` candidates promise something
  sample first, decisive, broken; // only some candidates allow `decisive`
  bool is_promised;               // the first candidate specifies some sample's result
  bool has_index, index_varies, index_is_inside;
  int64_t index;
} query;

static void hold(sample *to, const nf_input *input, nf_result got) {
  if (!to->is_set)
    *to = (sample){nf_input_copy(input), got, true};
}

static void release(sample *s) {
  nf_input_free(&s->input);
  *s = (sample){0};
}

static void add_candidate(query *q, const char *rule, const char *setting) {
  candidate *t = &q->candidates[q->count++];
  nf_error never;
  json_t *object = json_copy(q->contract);
  t->value = json_loads(setting, JSON_DECODE_ANY, NULL);
  json_object_set(object, rule, t->value);
  char *text = json_dumps(object, 0);
  json_decref(nf_contract_parse(text, &t->contract, &never));
  free(text);
  json_decref(object);
}

// Hazards are no evidence, since they arise only where a setting leaves the result unspecified.
static void evaluate(query *q, const nf_input *input, nf_result got) {
  const nf_spec *spec = &input->spec;
  int allowed = 0;
  for (int i = 0; i < q->count; i++) {
    const nf_slice s = {&q->candidates[i].contract, nf_spec_format(spec),
                        nf_op_is_max(spec->op),     q->trial.judging.outputs,
                        q->trial.judging.inputs[0], nf_view_length(&spec->view)};
    const nf_expected e = nf_reduce(&s);
    const nf_verdict verdict = nf_judge(&s, &e, got);
    q->is_promised |= i == 0 && e.by != NF_BY_SILENCE;
    // "first-operand" specifies nothing past length 2, which is no evidence for it.
    if ((verdict.kind != NF_PASS && !verdict.hazard) || (e.by == NF_BY_NOTHING && s.length > 0))
      hold(&q->candidates[i].counterexample, input, got);
    else
      allowed++;
  }
  hold(&q->first, input, got);
  if (allowed && allowed < q->count)
    hold(&q->decisive, input, got);
  if (q->trial.judging.outputs & NF_INDEX_OUTPUT) {
    const int64_t at =
        got.index - (got.index > INT64_MIN ? q->candidates[0].contract.index_base : 0);
    q->index_varies |= q->has_index && got.index != q->index;
    q->index_is_inside = at >= 0 && at < nf_view_length(&spec->view);
    q->has_index = true;
    q->index = got.index;
  }
}

static bool observe(query *q, nf_input input, nf_error *error) {
  nf_case c = {{input}, .repeat = 1};
  const bool ok = nf_trial_run_case(&q->trial, &c, &q->outcome, error);
  if (ok && !nf_limits_refusal(&q->trial.setup->limits, &input.spec)) {
    nf_tally_count(q->tally, &input.spec, &q->outcome);
    if (q->trial.reply->ending == NF_ENDED_OK) {
      const nf_work w = nf_work_of(&q->trial.judging, &q->candidates[0].contract);
      evaluate(q, &input, nf_result_of(&w, w.got, 0));
    } else if (q->outcome.failure_count) {
      hold(&q->broken, &input, (nf_result){0});
    }
  }
  nf_case_free(&c);
  return ok;
}

// The first dtype is tried at all of these lengths (`is_thorough`), and the others at four.
static bool experiment_on(query *q, nf_experiment e, nf_spec spec, bool is_thorough,
                          nf_error *error) {
  static const int64_t lengths[] = {2, 3, 40, 1100, 4, 5, 8, 300, 70000};
  const nf_limits *limits = &q->trial.setup->limits;
  int64_t last = -1;
  for (int i = 0; i < (is_thorough ? NF_COUNT(lengths) : 4) && !q->broken.is_set; i++) {
    const int64_t n = e.fill ? nf_range_clamp(limits->length, lengths[i]) : 0;
    if (n == last)
      continue;
    last = n;
    spec.view = nf_view_of_rows(nf_max(limits->rows.min, 1), n);
    const int64_t places[] = {0, 1, 2, n / 2, n - 2, n - 1};
    for (int a = 0; a < (e.first ? NF_COUNT(places) : 1); a++) {
      for (int b = e.second ? a + 1 : 0; b < (e.second ? NF_COUNT(places) : 1); b++) {
        const bool fits = !e.first || (places[a] >= 0 && places[a] < n &&
                                       (!e.second || (places[b] > places[a] && places[b] < n)));
        if (fits &&
            !observe(q,
                     nf_experiment_input(e, spec,
                                         json_is_true(json_object_get(q->contract, "by_magnitude")),
                                         places[a], places[b]),
                     error))
          return false;
      }
    }
  }
  return true;
}

static void add_witness(json_t *witnesses, const sample *s, bool has_result) {
  nf_witness w = {{{s->input}, .repeat = 1},
                  {.outputs = nf_ops[s->input.spec.op]->outputs,
                   .value_type = s->input.spec.dtype,
                   .got = s->got}};
  char *input = nf_describe_input(&s->input, 0), *got = nf_describe_got(&w);
  json_array_append_new(witnesses,
                        json_pack("{soso}", "text",
                                  json_sprintf("%s %s of %s gives %s", nf_op_name(s->input.spec.op),
                                               nf_spec_format(&s->input.spec)->name, input,
                                               has_result ? got : "no result"),
                                  "case", nf_case_to_json(&w.c)));
  free(input);
  free(got);
}

// Writes the setting into the contract. A rule such as "all_nan" also gets the index that the
// target returned, if that was constant and outside the slice.
static char *adopt(query *q, const char *rule, const candidate *t) {
  json_t *value = json_deep_copy(t->value);
  if (json_is_object(value) &&
      !(q->trial.setup->limits.ops & ~(unsigned)(NF_OP_ARGMAX | NF_OP_ARGMIN)))
    json_object_clear(value);
  if (json_is_object(value) && q->has_index && !q->index_varies && !q->index_is_inside)
    json_object_set_new(value, "index", json_integer(q->index));
  json_object_set_new(q->contract, rule, value);
  return json_is_string(value) ? nf_strdup(json_string_value(value))
                               : json_dumps(value, JSON_ENCODE_ANY);
}

static bool is_same_sample(const sample *a, const sample *b) {
  return a->input.spec.op == b->input.spec.op && a->input.spec.dtype == b->input.spec.dtype &&
         nf_view_length(&a->input.spec.view) == nf_view_length(&b->input.spec.view) &&
         nf_input_same_values(&a->input, &b->input);
}

static char *conclude(query *q, const char *rule, json_t *witnesses) {
  int fitting = 0, best = -1;
  for (int i = q->count - 1; i >= 0; i--)
    if (!q->candidates[i].counterexample.is_set)
      fitting++, best = i;
  if (q->broken.is_set) {
    add_witness(witnesses, &q->broken, false);
    return nf_strdup("the call fails");
  }
  if (!q->first.is_set)
    return nf_strdup("the target takes no such input");
  if (fitting == q->count && (q->strict > 1 || !q->is_promised) &&
      !(json_is_object(q->candidates[0].value) && q->has_index && !q->index_varies &&
        !q->index_is_inside))
    return nf_strdup("makes no difference here");
  if (best >= 0 && best < q->strict) {
    add_witness(witnesses, q->decisive.is_set ? &q->decisive : &q->first, true);
    return adopt(q, rule, &q->candidates[best]);
  }
  const sample *a = &q->candidates[0].counterexample,
               *b = &q->candidates[q->strict > 1].counterexample;
  add_witness(witnesses, a, true);
  if (best < 0)
    return nf_strdup("no setting fits");
  // If one sample refutes every setting, a second one shows that the target does not always act so.
  if (is_same_sample(a, b) && q->strict > 1)
    b = &q->first;
  if (!is_same_sample(a, b))
    add_witness(witnesses, b, true);
  char *setting = adopt(q, rule, &q->candidates[best]);
  char *text = nf_sprintf("%s: %s", setting,
                          is_same_sample(a, b)                         ? "no stricter setting fits"
                          : a->input.spec.dtype != b->input.spec.dtype ? "depends on dtype"
                          : a->input.spec.op != b->input.spec.op       ? "depends on op"
                                                                       : "depends on position");
  free(setting);
  return text;
}

static bool probe_rule(query *q, const nf_rule_probe *probe, json_t *rules, nf_error *error) {
  const nf_limits *limits = &q->trial.setup->limits;
  bool ok = true;
  q->count = 0;
  q->is_promised = q->has_index = q->index_varies = false;
  while (probe->settings[q->count])
    add_candidate(q, probe->rule, probe->settings[q->count]);
  q->strict = q->count;
  if (probe->otherwise)
    add_candidate(q, probe->rule, probe->otherwise);
  for (int i = 0; ok && i < NF_FLOAT_COUNT * NF_BASIC_COUNT * 2; i++) {
    const nf_spec spec = {(nf_op)(i / 2 % NF_BASIC_COUNT), (nf_dtype)(i / 2 / NF_BASIC_COUNT)};
    const nf_experiment e = probe->experiments[i % 2];
    if ((limits->ops >> spec.op) & 1 && (limits->dtypes >> spec.dtype) & 1 &&
        (i % 2 == 0 || e.fill))
      ok = experiment_on(q, e, spec, (int)spec.dtype == nf_first_bit(limits->dtypes), error);
  }
  json_t *witnesses = json_array();
  char *behaviour = conclude(q, probe->rule, witnesses);
  json_array_append_new(rules, json_pack("{ssssso}", "rule", probe->rule, "behaviour", behaviour,
                                         "witnesses", witnesses));
  free(behaviour);
  for (int i = 0; i < q->count; i++) {
    json_decref(q->candidates[i].value);
    release(&q->candidates[i].counterexample);
  }
  release(&q->first);
  release(&q->decisive);
  release(&q->broken);
  return ok;
}

bool nf_probe(const nf_setup *setup, json_t *contract, json_t *rules, nf_tally *tally,
              nf_error *error) {
  query *q = nf_alloc(sizeof *q);
  nf_setup *unbound = nf_alloc(sizeof *unbound);
  *unbound = *setup;
  unbound->contract = (nf_contract){0}; // so that no input is skipped
  bool ok = nf_trial_start(&q->trial, unbound, error);
  q->tally = tally;
  q->contract = contract;
  const bool is_basic =
      !(setup->limits.ops & ~(nf_mask)NF_BASIC_OPS) && setup->limits.dtypes & NF_FLOATS;
  for (int i = 0; ok && is_basic && i < nf_rule_probe_count; i++)
    ok = probe_rule(q, &nf_rule_probes[i], rules, error);
  ok = ok && (is_basic || nf_fit_contract(&q->trial, contract, rules, tally, error));
  nf_trial_stop(&q->trial);
  free(q);
  free(unbound);
  return ok;
}
