#include "harness/search/proof/replays.h"

#include "harness/base/process.h"
#include "harness/case/recipe.h"

static bool is_of_values(const nf_spec *spec, int part) {
  return !part || !nf_is_of_indices(&nf_ops[spec->op]->extras[part - 1]);
}

static void draw(nf_replays *r, uint64_t seed, void *const *inputs) {
  uint64_t bytes[sizeof(nf_recipe) / 8 + 1];
  nf_rng rng = {seed};
  for (int i = 0; i < NF_COUNT(bytes); i++)
    bytes[i] = nf_random(&rng);
  const nf_recipe recipe = nf_recipe_from_bytes((const uint8_t *)bytes, sizeof bytes);
  nf_recipe_generate(&recipe, &r->trial->setup->limits, &r->spec, inputs);
}

static void copy_inputs(const nf_replays *r, void *const *to) {
  for (int part = 0; part <= nf_extra_count(&r->spec); part++) {
    const nf_spec own = nf_part_spec(&r->spec, part);
    memcpy(to[part], r->inputs.values[part],
           (size_t)(nf_view_count(&own.view) * nf_spec_format(&own)->size));
  }
}

static void load_inputs(nf_replays *r) { copy_inputs(r, nf_trial_inputs(r->trial, &r->spec)); }

void nf_replays_begin(nf_replays *r, const nf_proof_call *call, nf_error *error) {
  r->error = error;
  r->spec = call->spec;
  r->seed = call->seed;
  r->inputs = nf_arrays_new(&r->spec);
  error->status = NF_EXIT_CLEAN;
  draw(r, r->seed, r->inputs.values);
  for (int part = 1; call->stored && part < nf_part_count(call->stored); part++)
    if (!is_of_values(&r->spec, part))
      nf_input_to_slices(nf_part(call->stored, part), r->inputs.values[part]);
  load_inputs(r);
}

void nf_replays_end(nf_replays *r) { nf_arrays_free(&r->inputs); }

void nf_replays_free(nf_replays *r) {
  for (int i = 0; i < r->kept_count && i < NF_KEPT_COUNTEREXAMPLES; i++)
    nf_input_free(&r->kept[i]);
  free(r->outcome);
}

static nf_witness *call(nf_replays *r, uint32_t order, int repeat) {
  nf_spec spec = r->spec;
  spec.schedule = nf_later_schedule(spec.schedule, order);
  nf_limits_fit_values(&r->trial->setup->limits, &spec, r->inputs.values);
  load_inputs(r);
  if (r->error->status || nf_interrupted() ||
      !nf_trial_run(r->trial, &spec, repeat, r->outcome, r->error) || !r->outcome->failure_count)
    return NULL;
  const nf_arrays copy = nf_arrays_new(&spec);
  copy_inputs(r, copy.values);
  nf_witness *w = nf_alloc(sizeof *w);
  w->c = (nf_case){{nf_input_from_arrays(&spec, &copy)}, .repeat = repeat};
  w->failure = r->outcome->failures[0];
  nf_outcome_message(r->outcome, &w->failure, w->message);
  return w;
}

static nf_witness *keep(nf_replays *r, nf_witness *w) {
  if (!w)
    return NULL;
  nf_input *place = &r->kept[r->kept_count % NF_KEPT_COUNTEREXAMPLES];
  if (r->kept_count++ >= NF_KEPT_COUNTEREXAMPLES)
    nf_input_free(place);
  *place = nf_input_copy(nf_case_input(&w->c));
  return w;
}

nf_witness *nf_replay(nf_replays *r) {
  enum { ORDERS = 4 }; // they also differ in what undefined memory holds
  nf_witness *w = NULL;
  for (uint32_t order = 0; order < ORDERS && !w; order++)
    w = call(r, order, 1);
  return keep(r, w);
}

nf_witness *nf_replay_for_leak(nf_replays *r) { return call(r, 0, NF_LEAK_CALLS); }

// Each row gets the earlier one's elements at its start or at its end, and its fill elsewhere.
static void fit(nf_replays *r, const nf_input *earlier, bool is_at_end) {
  const int64_t length = nf_view_length(&r->spec.view), old = nf_view_length(&earlier->spec.view),
                old_rows = nf_view_slices(&earlier->spec.view);
  for (int part = 0; part < nf_part_count(earlier); part++) {
    const nf_input *own = nf_part(earlier, part);
    for (int64_t i = 0; is_of_values(&r->spec, part) && i < nf_view_count(&r->spec.view); i++) {
      const int64_t at = i % length - (is_at_end ? length - old : 0);
      nf_store(nf_spec_format(&r->spec)->size, r->inputs.values[part], i,
               at >= 0 && at < old ? nf_input_at(own, i / length % old_rows * old + at)
                                   : own->fill);
    }
  }
}

nf_witness *nf_replay_earlier(nf_replays *r) {
  nf_witness *w = NULL;
  for (int i = 0; !w && i < 2 * nf_min(r->kept_count, NF_KEPT_COUNTEREXAMPLES); i++) {
    const nf_input *earlier = &r->kept[(r->kept_count - 1 - i / 2) % NF_KEPT_COUNTEREXAMPLES];
    fit(r, earlier, i % 2);
    w = call(r, earlier->spec.schedule - r->spec.schedule, 1);
  }
  return w;
}

nf_witness *nf_replay_drawn(nf_replays *r) {
  enum { EAGER_ROUNDS = 8, MANY = 64, FEW = 2 };
  nf_witness *w = NULL;
  const int count = r->draws++ < EAGER_ROUNDS ? MANY : FEW;
  for (int i = 0; i < count && !w; i++) {
    draw(r, (uint64_t)r->seed << 8 | (uint64_t)i, r->inputs.values);
    w = call(r, (uint32_t)i, 1);
  }
  return keep(r, w);
}
