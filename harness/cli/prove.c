// nanfuzz prove: proves each op and dtype of each target, and turns counterexamples into findings.
#include "harness/base/process.h"
#include "harness/cli/case_list.h"
#include "harness/cli/invocation.h"
#include "harness/finding/recheck.h"
#include "harness/report/proof_text.h"
#include "harness/search/proof/proofs.h"

#include <inttypes.h>

enum { USUAL_LENGTH = 1024, USUAL_ROWS = 3, MOST_LENGTHS = 1 << 16, MOST_ROW_COUNTS = 64 };
// A proof has at least so many choices of an op's other arguments, and as many drawn layouts.
enum { LEAST_VARIETY = 32, CHOICES_PER_LENGTH = 3, LAYOUT_ROWS = 8 };

typedef struct {
  nf_invocation *run;
  int which;
  const char *case_path; // with --at
  nf_proof_plan plan;
  nf_trial trial; // for triage
} prove_state;

// Why nothing can be proved of a target, or NULL.
static const char *why_unfit(const nf_target_desc *t) {
  bool has_op = false;
  for (nf_op op = 0; op < nf_op_count; op++)
    has_op |= t->setup.limits.ops & nf_bit(op) && nf_can_prove(op);
  return !has_op ? "only an op that compares can be proved, such as max, argmax, cummax or topk; "
                   "`nanfuzz fuzz` tests the others"
         : !t->setup.on_runner ? "a proof is of PTX on the CPU runner, so it needs CUDA or Triton "
                                 "source, and no other device than cpu"
                               : NULL;
}

// A target that is unfit is left out, unless all that its TARGET stands for are.
static bool check_fitness(nf_invocation *run) {
  const nf_catalog *catalog = &run->catalog;
  for (nf_op op = 0; op < nf_op_count; op++)
    if (run->options.asked.setup.limits.ops & nf_bit(op) && !nf_can_prove(op))
      return nf_bad_input(&run->error,
                          "%s cannot be proved, as only reductions, scans, pools, sorts "
                          "and elementwise ops that compare can; `nanfuzz fuzz` tests it",
                          op == nf_kernel_op ? "a kernel with a signature" : nf_op_name(op));
  for (int i = 0; i < catalog->count; i++) {
    const nf_target_desc *t = catalog->items[i];
    bool has_other = false;
    for (int k = 0; k < catalog->count; k++)
      has_other |= (!run->options.operands.count || catalog->items[k]->group == t->group) &&
                   (catalog->items[k]->unavailable || !why_unfit(catalog->items[k]));
    if (!has_other)
      return nf_bad_input(&run->error, "%s: %s", t->name, why_unfit(t));
  }
  return true;
}

static int list_range(nf_range range, int most, int64_t **items) {
  int count = 0;
  *items = nf_alloc((size_t)(most + 1) * sizeof **items);
  for (int64_t n = range.min; n <= range.max && count <= most; n = nf_range_next(range, n))
    (*items)[count++] = n;
  return count;
}

static bool choose_sizes(const nf_limits *asked, const nf_limits *limits, nf_proof_sizes *sizes,
                         nf_error *error) {
  const int64_t least = limits->takes & NF_TAKES_EMPTY && asked->length.step ? 0 : 1;
  nf_range lengths = nf_range_intersect(limits->length, (nf_range){least, NF_HUGE, 1}),
           rows = nf_range_intersect(limits->rows, (nf_range){1, NF_HUGE, 1});
  if (!asked->length.step || asked->length.max >= NF_HUGE)
    lengths = nf_range_intersect(lengths, (nf_range){1, nf_max(USUAL_LENGTH, lengths.min), 1});
  sizes->length_count = list_range(lengths, MOST_LENGTHS, &sizes->lengths);
  sizes->row_count = list_range(rows, MOST_ROW_COUNTS, &sizes->rows);
  sizes->layout_rows = rows;
  if ((!asked->rows.step || asked->rows.max >= NF_HUGE) && sizes->row_count > 1) {
    const int64_t longest = nf_max(lengths.max, 1),
                  most = nf_max(nf_min(LAYOUT_ROWS, NF_MOST_PROVED_ELEMENTS / longest),
                                sizes->rows[1]);
    sizes->layout_rows = nf_range_intersect(rows, (nf_range){1, most, 1});
    sizes->rows[1] = nf_max(nf_range_clamp(rows, USUAL_ROWS), sizes->rows[1]);
    sizes->row_count = 2;
  }
  if (!sizes->length_count || !sizes->row_count)
    return nf_bad_input(error, "it takes no such length and number of rows");
  const int variety = (LEAST_VARIETY + sizes->length_count - 1) / sizes->length_count;
  sizes->choices = (int)nf_max(variety, CHOICES_PER_LENGTH);
  sizes->layouts = limits->takes & ~(unsigned)NF_TAKES_EMPTY ? variety : 0;
  if (sizes->length_count > MOST_LENGTHS || sizes->row_count > MOST_ROW_COUNTS)
    return nf_bad_input(error,
                        "a proof is of at most %d lengths and %d numbers of rows; narrow --length "
                        "or --rows",
                        MOST_LENGTHS, MOST_ROW_COUNTS);
  return sizes->lengths[sizes->length_count - 1] <=
             NF_MOST_PROVED_ELEMENTS / sizes->rows[sizes->row_count - 1] ||
         nf_bad_input(error,
                      "a proof is of calls of at most %d elements; narrow --length or --rows",
                      NF_MOST_PROVED_ELEMENTS);
}

static void add_to_ranges(json_t *ranges, int64_t n) {
  json_t *last = json_array_get(ranges, json_array_size(ranges) - 1);
  if (last && json_integer_value(json_array_get(last, 1)) == n - 1)
    json_integer_set(json_array_get(last, 1), n);
  else
    json_array_append_new(ranges, json_pack("[II]", (json_int_t)n, (json_int_t)n));
}

static void add_unknown(json_t *proof, const char *reason, int64_t length) {
  json_t *reasons = json_object_get(proof, "reasons"), *text = nf_json_string(reason);
  size_t i = 0;
  while (i < json_array_size(reasons) &&
         !json_equal(json_object_get(json_array_get(reasons, i), "reason"), text))
    i++;
  if (i == json_array_size(reasons))
    json_array_append_new(reasons, json_pack("{s[]sO}", "lengths", "reason", text));
  add_to_ranges(json_object_get(json_array_get(reasons, i), "lengths"), length);
  add_to_ranges(json_object_get(proof, "unknown"), length);
  json_decref(text);
}

// What the contract says nothing of, or NULL.
static const char *left_out(const nf_proof *proof, const nf_contract *c, int64_t longest) {
  const nf_format *f = &nf_formats[proof->dtype];
  const nf_set_kind kind = nf_family_of(proof->op)->sets;
  if (f->is_integer)
    return nf_ops[proof->op]->of_magnitudes && !f->is_unsigned ? "lowest integer" : NULL;
  return c->nan == NF_NAN_NOT_ALLOWED ? "NaN"
         : c->nan == NF_NAN_FIRST_OPERAND && longest > 2 && kind < NF_PAIRS
             ? "NaN among more than two elements"
         : c->signalling == NF_SIGNALLING_UNSPECIFIED ? "signalling NaN"
                                                      : NULL;
}

static json_t *arguments_of(const nf_proof *proof, const nf_proof_sizes *sizes) {
  static const char *const chosen[] = {[NF_RUNS] = "the offsets",
                                       [NF_WINDOWS] = "the plane and the windows",
                                       [NF_PAIRS] = "the bounds"};
  const nf_op_row *op = nf_ops[proof->op];
  if (!op->params->name || sizes->stored)
    return json_null();
  if (op->family->sets == NF_RANKINGS)
    return json_string("each k");
  return json_sprintf("%d choices of %s at each length", sizes->choices, chosen[op->family->sets]);
}

static json_t *proof_to_json(const prove_state *s, const nf_proof *proof) {
  const nf_target_desc *target = s->run->catalog.items[s->which];
  const nf_proof_sizes *sizes = &s->plan.sizes;
  json_t *object = json_pack("{so so ss ss so s[] so ss? s[] s[] s[] s[]}", "target",
                             nf_json_string(target->name), "device", nf_json_string(target->device),
                             "op", nf_op_name(proof->op), "dtype", nf_formats[proof->dtype].name,
                             "contract", nf_json_string(target->setup.contract.name), "rows",
                             "arguments", arguments_of(proof, sizes), "left_out",
                             left_out(proof, &target->setup.contract, proof->launch_length),
                             "proved", "failed", "unknown", "reasons");
  json_object_set_new(object, "layouts", json_integer(sizes->layouts));
  json_object_set_new(object, "case", s->case_path ? nf_json_string(s->case_path) : json_null());
  const bool is_flat = nf_family_of(proof->op)->form == NF_FLAT_ARRAY;
  for (int i = 0; i < (is_flat ? 1 : sizes->row_count); i++)
    add_to_ranges(json_object_get(object, "rows"), is_flat ? 1 : sizes->rows[i]);
  const char *not_tried = proof->is_stopped  ? "not tried after a crash or a hang"
                          : nf_interrupted() ? "interrupted"
                          : s->plan.deadline > 0 && nf_now() > s->plan.deadline ? "out of time"
                                                                                : "not tried";
  for (int i = 0; i < sizes->length_count; i++) {
    const struct nf_length_proof *own = &proof->lengths[i];
    if (own->state == NF_PROVED || own->state == NF_REFUTED)
      add_to_ranges(json_object_get(object, own->state == NF_PROVED ? "proved" : "failed"),
                    sizes->lengths[i]);
    else if (own->state != NF_NO_SUCH_CALL)
      add_unknown(object, own->state == NF_UNKNOWN ? proof->reasons[own->reason] : not_tried,
                  sizes->lengths[i]);
  }
  json_object_set_new(object, "launch",
                      proof->launches[0]
                          ? json_pack("{sI ss si}", "length", (json_int_t)proof->launch_length,
                                      "kernels", proof->launches, "multiprocessors",
                                      proof->multiprocessors)
                          : json_null());
  return object;
}

static bool show_progress(int64_t done, void *context, nf_error *error) {
  const prove_state *s = context;
  nf_status_set(&s->run->status, "%" PRId64 " of %" PRId64 " lengths  %s", done,
                (int64_t)s->plan.count * s->plan.sizes.length_count,
                s->run->catalog.items[s->which]->name);
  return nf_journal_update(s->run, error);
}

// A target is not tested, as far as the exit status goes, unless all of it is proved or newly
// fails.
static void note_shortfall(nf_target_desc *target, const json_t *proof, bool has_new_finding) {
  const json_t *reason = json_array_get(json_object_get(proof, "reasons"), 0);
  const bool fails = json_array_size(json_object_get(proof, "failed"));
  if (target->unavailable || has_new_finding ||
      (!reason && !fails && json_array_size(json_object_get(proof, "proved"))))
    return;
  char *lengths = nf_ranges_text(json_object_get(proof, reason ? "unknown" : "failed"));
  target->unavailable =
      !*lengths ? nf_sprintf("it takes no call of %s at these lengths", nf_text_at(proof, "op"))
                : nf_sprintf("%s %s is %s at %s: %s", nf_text_at(proof, "op"),
                             nf_text_at(proof, "dtype"), reason ? "unknown" : "wrong", lengths,
                             reason ? nf_text_at(reason, "reason")
                                    : "the finding is accepted, but there is no proof");
  free(lengths);
}

static bool report_proof(prove_state *s, nf_proof *proof, nf_error *error) {
  nf_invocation *run = s->run;
  nf_target_desc *target = run->catalog.items[s->which];
  const nf_triage triage = {&run->findings, target, &s->trial, 300,
                            s->plan.deadline > 0 ? s->plan.deadline + 1.5 : 0};
  const nf_finding *worst = NULL;
  bool ok = true;
  for (int i = 0; ok && i < proof->witness_count; i++) {
    nf_witness w = *proof->witnesses[i];
    w.c = nf_case_copy(&w.c);
    ok = nf_triage_run(&triage, &w, false, nf_now() - run->start, error);
    worst = nf_worse_finding(worst, run->findings.last);
  }
  json_t *object = proof_to_json(s, proof);
  json_array_append_new(json_object_get(run->extra, "proofs"), object);
  nf_tally_add(&run->results[s->which].tally, &proof->tally);
  note_shortfall(target, object, worst && nf_finding_fails(&run->findings, worst));
  char *name = s->case_path ? nf_sprintf("prove/%s", s->case_path)
                            : nf_sprintf("prove/%s/%s", nf_op_name(proof->op),
                                         nf_formats[proof->dtype].name);
  const json_t *reason = json_array_get(json_object_get(object, "reasons"), 0);
  nf_invocation_test(run, target, name, reason ? 0 : proof->tally.judged,
                     reason ? nf_text_at(reason, "reason") : NULL, worst);
  nf_text text;
  FILE *out = nf_text_open(&text);
  if (s->case_path)
    nf_put_line(out, s->case_path), fputs(":\n", out);
  else if (s->plan.count > 1)
    fprintf(out, "%s %s:\n", nf_op_name(proof->op), nf_formats[proof->dtype].name);
  nf_put_proof(out, object);
  char *lines = nf_text_close(&text);
  nf_invocation_say(run, "%s", lines);
  free(lines);
  free(name);
  return ok;
}

// For checking one method against the other.
static nf_proof_method method_asked(void) {
  const char *name = getenv("NANFUZZ_PROOF_METHOD");
  return !name                        ? NF_BY_ANY_METHOD
         : strcmp(name, "whole") == 0 ? NF_BY_WHOLE_QUERY_ALONE
                                      : NF_BY_SUMMARIES_ALONE;
}

// Runs the plan, whose proofs and sizes are set.
static bool prove_and_report(prove_state *s, nf_error *error) {
  bool ok = nf_proofs_run(&s->plan, error);
  nf_error *later = nf_alloc(sizeof *later); // what was done before an error is still reported
  for (int i = 0; i < s->plan.count; i++) {
    ok &= report_proof(s, &s->plan.proofs[i], ok ? error : later);
    nf_proof_free(&s->plan.proofs[i]);
  }
  free(later);
  return ok;
}

static bool prove_lengths(prove_state *s, nf_error *error) {
  const nf_limits *limits = &s->plan.setup->limits;
  s->plan.proofs = nf_alloc((size_t)nf_bit_count(limits->ops) * NF_DTYPE_COUNT * sizeof(nf_proof));
  for (nf_op op = 0; op < nf_op_count; op++)
    for (nf_dtype dtype = 0; nf_can_prove(op) && dtype < NF_DTYPE_COUNT; dtype++)
      if (nf_limits_take(limits, op, dtype))
        s->plan.proofs[s->plan.count++] = (nf_proof){op, dtype};
  const bool ok =
      choose_sizes(&s->run->options.asked.setup.limits, limits, &s->plan.sizes, error) &&
      prove_and_report(s, error);
  free(s->plan.proofs);
  free(s->plan.sizes.rows);
  free(s->plan.sizes.lengths);
  return ok;
}

// Cases of other ops and dtypes are for other targets, as in a replay.
static bool can_prove_case(const nf_limits *limits, const nf_case *c) {
  const nf_spec *spec = &nf_case_input(c)->spec;
  return nf_can_prove(spec->op) && nf_limits_take(limits, spec->op, spec->dtype);
}

static bool has_case(const nf_target_desc *target, const nf_case_list *cases) {
  bool has = false;
  for (int i = 0; i < cases->paths.count; i++)
    has |= can_prove_case(&target->setup.limits, cases->cases[i]);
  return has;
}

static bool prove_cases(prove_state *s, const nf_case_list *cases, nf_error *error) {
  const nf_limits *limits = &s->plan.setup->limits;
  bool ok = true;
  for (int i = 0; ok && i < cases->paths.count; i++) {
    nf_case c = nf_case_fitted(cases->cases[i], limits);
    const nf_input *call = nf_case_input(&c);
    nf_proof proof = {call->spec.op, call->spec.dtype};
    int64_t rows = nf_view_slices(&call->spec.view), length = nf_view_length(&call->spec.view);
    if (can_prove_case(limits, &c)) {
      s->case_path = cases->paths.items[i];
      s->plan.proofs = &proof;
      s->plan.count = 1;
      s->plan.sizes = (nf_proof_sizes){&rows, &length, 1, 1, .stored = call};
      ok = prove_and_report(s, error);
    }
    nf_case_free(&c);
  }
  return ok && (s->case_path ||
                nf_cannot_test(
                    error, "no case is of an op and a dtype that it takes and that can be proved"));
}

static bool prove_target(nf_invocation *run, int which, const nf_case_list *cases, double deadline,
                         nf_error *error) {
  const nf_target_desc *target = run->catalog.items[which];
  prove_state s = {run, which};
  s.plan = (nf_proof_plan){&target->setup,
                           .jobs = nf_invocation_jobs(run, target),
                           method_asked(),
                           deadline,
                           run->options.stop_on_first,
                           show_progress,
                           &s};
  nf_invocation_say(run, "proving %s on %s\n", target->name, target->device);
  const bool ok = run->options.at.count ? prove_cases(&s, cases, error) : prove_lengths(&s, error);
  nf_trial_stop(&s.trial);
  return ok;
}

bool nf_command_prove(nf_invocation *run) {
  nf_options *o = &run->options;
  json_object_set_new(run->extra, "proofs", json_array());
  if (!o->asked.asked_device)
    nf_set_text(&o->asked.asked_device, "cpu");
  nf_case_list cases = {0};
  bool ok = true;
  for (int i = 0; ok && i < o->at.count; i++)
    ok = nf_case_list_add(&cases, o->at.items[i], o, &run->error);
  ok = ok && nf_invocation_prepare(run, o->operands.count) && check_fitness(run) &&
       nf_case_list_complete(&cases, &run->catalog, o, &run->error);
  // A project's corpus need not have a case for each of its targets.
  const bool is_for_project = o->at.count && !o->operands.count;
  bool has_any_case = false;
  for (int i = 0; ok && is_for_project && i < run->catalog.count; i++)
    has_any_case |= !why_unfit(run->catalog.items[i]) && has_case(run->catalog.items[i], &cases);
  const double end = o->time > 0 ? nf_now() + o->time : 0;
  for (int i = 0; ok && i < run->catalog.count; i++) {
    nf_target_desc *target = run->catalog.items[i];
    nf_error error;
    if (target->unavailable || (o->stop_on_first && nf_findings_new(&run->findings, NULL)))
      continue;
    const char *why = why_unfit(target)                           ? why_unfit(target)
                      : has_any_case && !has_case(target, &cases) ? "no case is for it"
                                                                  : NULL;
    if (why) {
      nf_invocation_say(run, "leaving out %s: %s\n", target->name, why);
      nf_invocation_test(run, target, "prove", 0, why, NULL);
      continue;
    }
    const double share = end > 0 ? nf_now() + (end - nf_now()) / (run->catalog.count - i) : 0;
    ok = prove_target(run, i, &cases, share, &error) || nf_invocation_give_up(run, i, &error);
  }
  const nf_limits *asked = &o->asked.setup.limits;
  if (is_for_project && !asked->ops && !asked->dtypes)
    ok = ok && nf_case_list_check_taken(&cases, &run->catalog, &run->error);
  nf_case_list_free(&cases);
  return ok;
}
