// Each rule in turn takes the strictest setting under which the fewest cases fail, until none
// changes. A setting that promises nothing always fits, so those are tried last of all.
#include "harness/search/probe_fit.h"

#include "harness/base/text.h"
#include "harness/case/case_file.h"
#include "harness/case/contract_file.h"
#include "harness/case/mutate.h"
#include "harness/search/failure_text.h"
#include "harness/search/probe_experiments.h"

enum { CASES = 600, MOST_ROUNDS = 4, MOST_RULES = 16 + NF_MOST_RULES };

// A call, with its results kept.
typedef struct {
  nf_input input;
  nf_arrays arrays;
  nf_judging judging;
} sample;

typedef struct {
  const char *key;
  json_t *settings; // a list, the strictest first
  json_t *loosest;  // the setting that promises nothing, or NULL
} rule;

typedef struct {
  sample samples[CASES];
  rule rules[MOST_RULES];
  int count, rule_count;
  json_t *contract;
  nf_outcome outcome;
} fit_state;

static bool take_samples(fit_state *s, nf_trial *trial, nf_tally *tally, nf_error *error) {
  const nf_limits *limits = &trial->setup->limits;
  nf_rng rng = {1};
  for (int i = 0; i < CASES; i++) {
    const int shape = trial->setup->compiles_per_shape ? i % 12 : i;
    nf_recipe recipe = {
        1 + (uint64_t)nf_below_log(&(nf_rng){(uint64_t)shape}, shape % 8 ? 12 : 700), 1,
        .schedule = (uint32_t)shape + 1, .op = (uint8_t)(i / 3), .dtype = (uint8_t)(i / 7)};
    nf_mutate_values(&recipe, &rng);
    nf_case c = {{nf_recipe_input(&recipe, limits)}, .repeat = 1};
    const bool ok = nf_trial_run_case(trial, &c, &s->outcome, error);
    if (ok)
      nf_tally_count(tally, &c.calls[0].spec, &s->outcome);
    if (!ok || !trial->reply || trial->reply->ending != NF_ENDED_OK ||
        nf_is_arithmetic(c.calls[0].spec.op)) {
      nf_case_free(&c);
      if (!ok)
        return false;
      continue;
    }
    const size_t bytes = (size_t)nf_frame_of(&c.calls[0].spec).outputs_end;
    sample *kept = &s->samples[s->count++];
    *kept = (sample){c.calls[0],
                     nf_arrays_of(&c.calls[0]),
                     {c.calls[0].spec, .value_type = trial->judging.value_type,
                      .outputs = trial->judging.outputs,
                      .frame = memcpy(nf_alloc(bytes), trial->channel.frame, bytes)}};
    memcpy(kept->judging.inputs, kept->arrays.values, sizeof kept->judging.inputs);
  }
  return true;
}

// A setting such as that of "empty" may also fix the index, which is stricter and so comes first.
static void add_setting(rule *r, json_t *setting, bool has_index) {
  for (int index = -1; has_index && json_is_object(setting) && index <= 1; index++) {
    json_t *with_index = json_copy(setting);
    json_object_set_new(with_index, "index", json_integer(index));
    json_array_append_new(r->settings, with_index);
  }
  json_array_append_new(r->settings, setting);
}

static void list_rules(fit_state *s, nf_mask ops) {
  for (const nf_family *const *family = nf_families; *family; family++) {
    bool is_used = false;
    for (nf_op op = 0; op < nf_op_count; op++)
      is_used |= ops & nf_bit(op) && nf_family_of(op) == *family;
    for (const nf_rule *own = (*family)->rules; is_used && own && own->key; own++) {
      rule *r = &s->rules[s->rule_count++];
      *r = (rule){own->key, json_array()};
      for (const char *const *word = own->words; *word; word++)
        if (strcmp(*word, "unspecified") == 0)
          r->loosest = json_string(*word);
        else
          json_array_append_new(r->settings, json_string(*word));
    }
  }
  for (const nf_rule_probe *q = nf_rule_probes; q < nf_rule_probes + nf_rule_probe_count; q++) {
    rule *r = &s->rules[s->rule_count++];
    *r = (rule){q->rule, json_array(),
                q->otherwise ? json_loads(q->otherwise, JSON_DECODE_ANY, NULL) : NULL};
    for (const char *const *setting = q->settings; *setting; setting++)
      add_setting(r, json_loads(*setting, JSON_DECODE_ANY, NULL),
                  s->count && s->samples->judging.outputs & NF_INDEX_OUTPUT);
  }
}

typedef struct {
  int failures;
  int64_t judged;
  sample *witness; // the smallest that fails
  nf_failure failure;
} score;

static score evaluate(fit_state *s, const char *key, json_t *setting) {
  static nf_error never;
  nf_contract contract;
  json_t *candidate = json_copy(s->contract);
  json_object_set(candidate, key, setting);
  char *text = json_dumps(candidate, 0);
  json_decref(nf_contract_parse(text, &contract, &never));
  free(text);
  json_decref(candidate);
  score result = {0};
  for (sample *each = s->samples; each < s->samples + s->count; each++) {
    s->outcome.failure_count = 0;
    s->outcome.judged = s->outcome.skipped = 0;
    nf_judge_frame(&each->judging, &contract, &s->outcome);
    const nf_failure *f = s->outcome.failures, *end = f + s->outcome.failure_count;
    while (f < end && f->verdict.hazard)
      f++;
    // "first-operand" specifies nothing past length 2, which is no evidence for it.
    const bool is_vacuous = contract.nan == NF_NAN_FIRST_OPERAND && s->outcome.skipped;
    result.judged += s->outcome.judged;
    result.failures += f < end || is_vacuous;
    if (f < end && (!result.witness || nf_view_count(&each->input.spec.view) <
                                           nf_view_count(&result.witness->input.spec.view)))
      result.witness = each, result.failure = *f;
  }
  return result;
}

// Chooses a rule's setting, unless the rule makes no difference. Returns whether it changed.
static bool choose(fit_state *s, const rule *r, bool may_loosen) {
  json_t *best = NULL, *setting, *was = json_incref(json_object_get(s->contract, r->key));
  score least = {0}, first = {0};
  bool matters = false;
  for (size_t i = 0;
       (setting = i == json_array_size(r->settings) ? r->loosest : json_array_get(r->settings, i));
       i++) {
    const score own = evaluate(s, r->key, setting);
    first = i ? first : own;
    matters |= own.failures != first.failures || own.judged != first.judged;
    if (!i || (own.failures < least.failures && (may_loosen || setting != r->loosest)))
      least = own, best = setting;
  }
  if (matters)
    json_object_set(s->contract, r->key, best);
  const bool has_changed = matters && !json_equal(was, best);
  json_decref(was);
  return has_changed;
}

// Describes a rule's setting, with a case that another setting would not allow as its witness.
static json_t *report(fit_state *s, const rule *r) {
  json_t *witnesses = json_array(), *chosen = json_object_get(s->contract, r->key);
  const score own = chosen ? evaluate(s, r->key, chosen) : (score){0};
  for (size_t i = 0; chosen && !json_array_size(witnesses) && i < json_array_size(r->settings);
       i++) {
    const score other = evaluate(s, r->key, json_array_get(r->settings, i));
    if (other.failures <= own.failures || !other.witness)
      continue;
    const nf_witness w = {{{other.witness->input}, .repeat = 1}, other.failure};
    const nf_spec *spec = &other.witness->input.spec;
    char *input = nf_describe_input(&other.witness->input, 0), *got = nf_describe_got(&w);
    json_array_append_new(witnesses,
                          json_pack("{soso}", "text",
                                    json_sprintf("%s %s of %s gives %s for output %lld",
                                                 nf_op_name(spec->op), nf_spec_format(spec)->name,
                                                 input, got, (long long)other.failure.output),
                                    "case", nf_case_to_json(&w.c)));
    free(input);
    free(got);
  }
  char *text = !chosen                  ? nf_strdup("makes no difference here")
               : json_is_string(chosen) ? nf_strdup(json_string_value(chosen))
                                        : json_dumps(chosen, JSON_ENCODE_ANY);
  json_t *object = json_pack("{ssssso}", "rule", r->key, "behaviour", text, "witnesses", witnesses);
  free(text);
  return object;
}

bool nf_fit_contract(nf_trial *trial, json_t *contract, json_t *rules, nf_tally *tally,
                     nf_error *error) {
  fit_state *s = nf_alloc(sizeof *s);
  s->contract = contract;
  const bool ok = take_samples(s, trial, tally, error);
  list_rules(s, trial->setup->limits.ops);
  for (int may_loosen = 0; ok && may_loosen < 2; may_loosen++) {
    for (int round = 0, changes = 1; changes && round < MOST_ROUNDS; round++) {
      changes = 0;
      for (int i = 0; i < s->rule_count; i++) // the narrowest rules give way first
        changes += choose(s, &s->rules[may_loosen ? s->rule_count - 1 - i : i], may_loosen);
    }
  }
  const int unexplained =
      ok ? evaluate(s, "format", json_object_get(contract, "format")).failures : 0;
  for (int i = 0; i < s->rule_count; i++) {
    if (ok)
      json_array_append_new(rules, report(s, &s->rules[i]));
    json_decref(s->rules[i].settings);
    json_decref(s->rules[i].loosest);
  }
  if (unexplained)
    json_array_append_new(
        rules, json_pack("{sssos[]}", "rule", "unexplained", "behaviour",
                         json_sprintf("%d of %d cases fit no contract; `fuzz` minimizes them",
                                      unexplained, s->count),
                         "witnesses"));
  for (sample *each = s->samples; each < s->samples + s->count; each++) {
    free((void *)each->judging.frame);
    nf_judging_free(&each->judging);
    nf_arrays_free(&each->arrays);
    nf_input_free(&each->input);
  }
  free(s);
  return ok;
}
