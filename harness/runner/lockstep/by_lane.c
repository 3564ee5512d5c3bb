// Performs a step with the kernel's own code for it.
#include "harness/runner/lockstep/warp.h"

nf_thread *nf_thread_of(const nf_warp *w, u32 lane) {
  static nf_thread t = {.regions = nf_ptx_regions};
  const u32 *own = nf_narrow(w, 0) + lane;
  t.tid =
      (nf_runner_dim){own[NF_OWN_X * NF_WARP], own[NF_OWN_Y * NF_WARP], own[NF_OWN_Z * NF_WARP]};
  t.ctaid = nf_runner_block_idx;
  t.lane = lane;
  t.warp = w->number;
  t.shared = nf_ptx_regions[NF_SHARED_REGION].host;
  t.local_used = t.local_bytes = w->kernel->local_bytes;
  t.local = w->local + (size_t)lane * t.local_bytes;
  return &t;
}

static bool is_wide(const nf_warp *w, u64 which) { return w->program->routine->sizes[which] == 8; }

static void perform(const nf_warp *w, const nf_step *s, u32 lane, u128 *v) {
  const nf_program *p = w->program;
  for (int i = 0; i < s->count; i++) {
    const u64 which = s->operands[i];
    v[i] = nf_use(s, i) != 'r' && nf_use(s, i) != 'a' ? which
           : which < p->routine->parameters
               ? (uintptr_t)w->parameters + (u64)w->kernel->parameters[2 * which]
           : is_wide(w, which) ? nf_wide(w, p->offsets[which])[lane]
                               : nf_narrow(w, p->offsets[which])[lane];
  }
  p->routine->machine->perform(nf_thread_of(w, lane),
                               &(nf_ptx_frame){0, w->parameters, .place = s->place}, s->shape, v);
}

void nf_perform_each(const nf_warp *w, const nf_step *s, u32 lanes) {
  u128 v[NF_MOST_OPERANDS];
  w->program->gain -= (s64)NF_COST_OF_LANE_ALONE * __builtin_popcount(lanes);
  NF_EACH_OF(lane, lanes) {
    perform(w, s, lane, v);
    for (int i = 0; i < s->count; i++) {
      if (nf_use(s, i) == 'w' && is_wide(w, s->operands[i]))
        nf_wide(w, w->program->offsets[s->operands[i]])[lane] = (u64)v[i];
      else if (nf_use(s, i) == 'w')
        nf_narrow(w, w->program->offsets[s->operands[i]])[lane] = (u32)v[i];
    }
  }
}

static bool have_same_operands(const nf_warp *w, const nf_step *s, u32 lanes) {
  u32 differences = 0;
  for (int i = 0; i < s->count; i++) {
    if ((nf_use(s, i) != 'r' && nf_use(s, i) != 'a') ||
        s->operands[i] < w->program->routine->parameters)
      continue;
    const nf_lanes *own = (const nf_lanes *)(w->file + w->program->offsets[s->operands[i]]);
    const int first = __builtin_ctz(lanes);
    if (is_wide(w, s->operands[i]))
      NF_EACH_LANE(lane) { differences |= (u32)(own->wide[lane] != own->wide[first]) << lane; }
    else
      NF_EACH_LANE(lane) { differences |= (u32)(own->narrow[lane] != own->narrow[first]) << lane; }
  }
  return !(differences & lanes);
}

void nf_perform_once(const nf_warp *w, const nf_step *s, u32 lanes) {
  if (!have_same_operands(w, s, lanes)) {
    nf_perform_each(w, s, lanes);
    return;
  }
  w->program->gain -= NF_COST_OF_LANE_ALONE;
  u128 v[NF_MOST_OPERANDS];
  perform(w, s, (u32)__builtin_ctz(lanes), v);
  for (int i = 0; i < s->count; i++) {
    if (nf_use(s, i) != 'w')
      continue;
    nf_lanes own, *to = (nf_lanes *)(w->file + w->program->offsets[s->operands[i]]),
                  *all = lanes == w->alive ? to : &own;
    const u64 value = (u64)v[i];
    if (is_wide(w, s->operands[i]))
      NF_EACH_LANE(lane) { all->wide[lane] = value; }
    else
      NF_EACH_LANE(lane) { all->narrow[lane] = (u32)value; }
    if (all != to)
      nf_write_lanes(to, all, is_wide(w, s->operands[i]), lanes);
  }
}
