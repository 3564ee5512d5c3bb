#include "harness/search/proof/prover.h"

#include "harness/base/process.h"
#include "harness/case/recipe.h"
#include "harness/search/proof/summaries.h"

enum { MOST_WHOLE_MEMBERS = 32, WHOLE_CONFLICTS = 60000, SPARSE_CONFLICTS = 2000 };
enum { MOST_SUSPECTS = 48, MOST_FORM_WORDS = 1 << 22 };

struct nf_prover {
  nf_replays replays;
  nf_proof_method method;
  nf_problem problem;
  nf_summaries *summaries;
  nf_table proved_forms;
  int64_t too_hard; // the fewest members with which a whole query has given out
  int fruitless;    // searches in a row
  nf_goal *goals;
  nf_proof_outcome *outcome;
};

static bool is_late(const nf_prover *v) {
  return nf_interrupted() || (v->problem.deadline > 0 && nf_now() > v->problem.deadline);
}

static bool is_settled(const nf_prover *v) {
  return v->outcome->witness || v->replays.error->status;
}

// The first reason stands.
static void give_reason(nf_prover *v, const char *reason) {
  if (!v->outcome->reason[0])
    nf_copy_text(v->outcome->reason, sizeof v->outcome->reason, reason);
}

static void try_places(nf_prover *v, nf_goal goal, const nf_places *places, nf_bits fill) {
  if (!is_settled(v) && !is_late(v) &&
      nf_ask_sparse(&v->problem, goal, places, fill, SPARSE_CONFLICTS) == NF_POSSIBLE)
    v->outcome->witness = nf_replay(&v->replays);
}

// Looks for an input that is the same everywhere, but where the proof broke down.
static void search(nf_prover *v, nf_goal goal, bool has_suspects) {
  const nf_problem *p = &v->problem;
  const nf_format *f = p->work->format;
  const bool is_max = nf_op_is_max(p->work->spec->op), is_eager = v->fruitless < 8;
  const nf_bits losing = nf_ops[p->work->spec->op]->of_magnitudes || p->work->contract->by_magnitude
                             ? 0
                             : nf_extreme(f, !is_max);
  const nf_bits fills[] = {losing,  f->is_integer ? 1 : nf_nan(f),   0,
                           f->sign, nf_negated(f, nf_nearest(f, 1)), nf_extreme(f, is_max)};
  const nf_member_set *set = &p->sets[goal.is_danger ? 0 : goal.number];
  const int64_t last = nf_max(set->count - 1, 0);
  const nf_places ends = {3,
                          {set->origin + set->first, set->origin + nf_member_at(set, last / 2),
                           set->origin + nf_member_at(set, last)}};
  nf_places suspects[MOST_SUSPECTS];
  const int count =
      has_suspects ? nf_suspects(v->summaries, suspects, is_eager ? MOST_SUSPECTS : 2) : 0;
  for (int i = 0; i < NF_COUNT(fills) && (is_eager || i == v->fruitless % 64); i++)
    try_places(v, goal, &ends, fills[i]);
  for (int fill = 0; fill < 2; fill++)
    for (int i = 0; i < count; i++)
      try_places(v, goal, &suspects[i], fills[fill]);
  v->fruitless = is_settled(v) ? 0 : v->fruitless + 1;
}

// False if the goal is not proved.
static bool ask_whole(nf_prover *v, nf_goal goal, int64_t members) {
  const bool is_only_way = v->method == NF_BY_WHOLE_QUERY_ALONE;
  if (members > 2 && !is_only_way && (members > MOST_WHOLE_MEMBERS || members >= v->too_hard))
    return false;
  const nf_answer answer =
      nf_ask_whole(&v->problem, goal, &v->proved_forms, is_only_way ? -1 : WHOLE_CONFLICTS);
  if (answer == NF_UNDECIDED)
    v->too_hard = members;
  if (answer == NF_POSSIBLE && !(v->outcome->witness = nf_replay(&v->replays)))
    give_reason(v,
                v->problem.result->opaque[0] ? v->problem.result->opaque
                : goal.is_danger
                    ? v->problem.result->danger_texts[v->problem.result->dangers[goal.number].text]
                    : "a result may depend on memory or a register that was never written");
  return answer == NF_IMPOSSIBLE;
}

static bool give_up(nf_prover *v, nf_goal goal, bool has_suspects) {
  const nf_symbolic_result *r = v->problem.result;
  search(v, goal, has_suspects);
  give_reason(v, r->opaque[0]     ? r->opaque
                 : goal.is_danger ? r->danger_texts[r->dangers[goal.number].text]
                 : has_suspects   ? "no summary fits the way in which the kernel combines its "
                                    "elements, and the call is too large for one whole query"
                                  : "the call is too large for one whole query");
  return false;
}

// An element that a danger depends on, or 0.
static int64_t element_behind(nf_problem *p, uint32_t danger) {
  nf_expr x = nf_kernel_expr(p, p->result->dangers[danger].happens);
  while (p->g.nodes[x].in[0]) {
    const nf_expr *in = p->g.nodes[x].in;
    x = in[0] > in[1] && !nf_is_constant(&p->g, in[0])                              ? in[0]
        : in[1] && !nf_is_constant(&p->g, in[1]) && p->g.nodes[x].op != NF_X_SELECT ? in[1]
                                                                                    : in[0];
  }
  return p->g.nodes[x].op == NF_X_ELEMENT ? (int64_t)p->g.nodes[x].value : 0;
}

static int64_t members_of(const nf_problem *p, nf_goal goal) {
  return !goal.is_danger ? p->sets[goal.number].count : p->kind == NF_PAIRS ? 2 : p->work->length;
}

// Proves outputs that count their indices alike, and the dangers that are about their elements.
static bool prove_group(nf_prover *v, int64_t first, int64_t end, bool *is_safe) {
  nf_problem *p = &v->problem;
  const bool has_summaries = p->kind < NF_PAIRS && v->method != NF_BY_WHOLE_QUERY_ALONE;
  int64_t count = 0, low = INT64_MAX, high = -1;
  for (int64_t i = first; i < end; i += p->kind == NF_RANKINGS ? p->work->each : 1) {
    const nf_member_set *set = &p->sets[i];
    if (!has_summaries || set->count <= 2) {
      if (!ask_whole(v, (nf_goal){i}, set->count))
        return give_up(v, (nf_goal){i}, false);
      continue;
    }
    v->goals[count++] = (nf_goal){i};
    low = nf_min(low, set->origin + set->first);
    high = nf_max(high, set->origin + nf_member_at(set, set->count - 1));
  }
  for (uint32_t i = 0; count && i < p->result->danger_count; i++) {
    const int64_t element = is_safe[i] ? -1 : element_behind(p, i);
    if (element >= low && element <= high) {
      v->goals[count++] = (nf_goal){i, true};
      is_safe[i] = true;
    }
  }
  const int64_t proved = count ? nf_prove_by_summaries(v->summaries, p, v->goals, count) : 0;
  for (const nf_goal *goal = v->goals + proved; goal < v->goals + count; goal++)
    if (v->method == NF_BY_SUMMARIES_ALONE || !ask_whole(v, *goal, members_of(p, *goal)))
      return give_up(v, *goal, true);
  return true;
}

static bool prove_all(nf_prover *v) {
  nf_problem *p = &v->problem;
  const uint32_t dangers = p->result->danger_count;
  bool *is_safe = nf_alloc(dangers), ok = true;
  v->goals = nf_realloc(v->goals, ((size_t)p->outputs + dangers) * sizeof *v->goals);
  for (int64_t first = 0, each = p->kind == NF_RUNS ? 1 : p->work->each; ok && first < p->outputs;
       first += each)
    ok = prove_group(v, first, first + each, is_safe);
  for (nf_goal goal = {0, true}; ok && goal.number < dangers; goal.number++)
    ok = is_safe[goal.number] || ask_whole(v, goal, members_of(p, goal)) || give_up(v, goal, false);
  free(is_safe);
  if (v->proved_forms.words.count > MOST_FORM_WORDS)
    nf_table_clear(&v->proved_forms);
  return ok;
}

static void put_dims(FILE *out, nf_runner_dim d) {
  fprintf(out, d.z > 1 ? "dim3(%u, %u, %u)" : d.y > 1 ? "dim3(%u, %u)" : "%u", d.x, d.y, d.z);
}

static void describe_launches(const nf_symbolic_result *r, nf_proof_outcome *outcome) {
  nf_text text;
  FILE *out = nf_text_open(&text);
  for (int i = 0; i < r->launch_count && i < NF_LISTED_LAUNCHES; i++) {
    fputs(i ? ", <<<" : "<<<", out);
    put_dims(out, r->launches[i].grid);
    fputs(", ", out);
    put_dims(out, r->launches[i].block);
    fputs(">>>", out);
  }
  if (r->launch_count > NF_LISTED_LAUNCHES)
    fprintf(out, " and %d more", r->launch_count - NF_LISTED_LAUNCHES);
  char *all = nf_text_close(&text);
  nf_copy_text(outcome->launches, sizeof outcome->launches, all);
  free(all);
}

// Gives the reason, if the call did not end well. False if there are no expressions.
static bool check_ending(nf_prover *v, const nf_symbolic_result *result, bool has_run) {
  const nf_outcome *ending = v->replays.outcome;
  const nf_reply *reply = v->replays.trial->reply;
  if (result->refusal[0])
    give_reason(v, result->refusal);
  else if (!has_run)
    give_reason(v, v->replays.error->text);
  else if (reply->ending != NF_ENDED_OK || ending->failure_count || reply->message[0])
    give_reason(v, ending->skip_reason ? ending->skip_reason
                   : reply->message[0] ? reply->message
                                       : "the call did not end");
  if (v->outcome->reason[0])
    return false;
  if (reply->notices.count) {
    char *text = nf_sprintf("%s: %s",
                            reply->notices.items->kind == NF_RACE
                                ? "the result may depend on the order of the threads"
                                : "a copy leaves its tensor",
                            strchr(reply->notices.items->text, '\n') + 1);
    give_reason(v, text);
    free(text);
  }
  v->outcome->multiprocessors =
      reply->knows_device ? nf_multiprocessors_in(v->replays.spec.schedule) : 0;
  return true;
}

static void run_and_prove(nf_prover *v) {
  nf_replays *r = &v->replays;
  nf_trial *trial = r->trial;
  nf_symbolic_result *result =
      nf_symbolic_result_in(trial->channel.frame, trial->channel.frame_bytes);
  result->refusal[0] = '\0';
  trial->reply = NULL;
  const bool has_run = nf_trial_run_symbolic(trial, &r->spec, r->outcome, r->error);
  if (!has_run && (!trial->reply || trial->reply->ending != NF_ENDED_UNMODELLED))
    return;
  r->error->status = NF_EXIT_CLEAN;
  if (!check_ending(v, result, has_run))
    return;
  nf_judging call = {r->spec, .value_type = r->spec.dtype, trial->judging.outputs};
  memcpy(call.inputs, r->inputs.values, sizeof call.inputs);
  nf_work work = nf_work_of(&call, &trial->setup->contract);
  nf_problem_load(&v->problem, result, &work, !trial->setup->worker.index_type.is_unsigned);
  describe_launches(result, v->outcome);
  const bool keeps_memory = result->kept_allocations > 0; // a workspace, or a leak
  if (prove_all(v) && !v->outcome->reason[0])
    v->outcome->state = NF_PROVED;
  nf_judging_free(&call);
  if (keeps_memory && v->outcome->state == NF_PROVED)
    v->outcome->witness = nf_replay_for_leak(r);
}

bool nf_prove_call(nf_prover *v, const nf_proof_call *call, nf_proof_outcome *outcome,
                   nf_error *error) {
  const nf_spec *spec = &call->spec;
  *(v->outcome = outcome) = (nf_proof_outcome){NF_UNKNOWN};
  nf_replays_begin(&v->replays, call, error);
  const bool replays = v->method == NF_BY_ANY_METHOD;
  if (replays)
    outcome->witness = nf_replay_earlier(&v->replays);
  if (nf_view_needs(&spec->view) & NF_TAKES_BROADCAST ||
      (nf_view_count(&spec->view) && !nf_view_step(&spec->view) && nf_view_length(&spec->view) > 1))
    outcome->state = NF_NO_SUCH_CALL;
  else if (!is_settled(v))
    run_and_prove(v);
  if (replays && outcome->state != NF_PROVED && !is_settled(v) && !is_late(v))
    outcome->witness = nf_replay_drawn(&v->replays);
  outcome->state = outcome->witness                            ? NF_REFUTED
                   : outcome->state != NF_PROVED && is_late(v) ? NF_NOT_TRIED
                                                               : outcome->state;
  nf_replays_end(&v->replays);
  return !error->status;
}

nf_prover *nf_prover_new(nf_trial *trial, nf_proof_method method, double deadline) {
  nf_prover *v = nf_alloc(sizeof *v);
  *v = (nf_prover){{trial, nf_alloc(sizeof(nf_outcome))},
                   method,
                   {.deadline = deadline},
                   nf_summaries_new(),
                   .too_hard = INT64_MAX};
  return v;
}

void nf_prover_free(nf_prover *v) {
  nf_replays_free(&v->replays);
  nf_problem_free(&v->problem);
  nf_summaries_free(v->summaries);
  nf_table_free(&v->proved_forms);
  free(v->goals);
  free(v);
}
