// Where lanes diverge, those at the earliest step run, and they join any that they come to.
#include "harness/runner/lockstep/warp.h"

#include <immintrin.h>

static inline u32 lanes_where(const u32 *predicates) {
  u32 lanes = 0;
  for (size_t i = 0; i < NF_WARP; i += 8) {
    const __m256i some = _mm256_load_si256((const __m256i *)(predicates + i));
    lanes |= (u32)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32(some, 31))) << i;
  }
  return lanes;
}

static double number_in(const nf_warp *w, const nf_warp_step *s, int operand, u32 lane) {
  return s->wide >> operand & 1 ? nf_f64(nf_wide(w, s->operands[operand])[lane], false)
                                : nf_f32(nf_narrow(w, s->operands[operand])[lane], false);
}

// Only the outcomes that have not been seen yet are looked for.
static void note_outcomes(const nf_warp *w, const nf_warp_step *s, u32 lanes, u8 *seen) {
  u32 found = 0;
  if (seen[0] & seen[1] & seen[2] & seen[3])
    return;
  if (s->wide & 2) {
    NF_EACH_OF(lane, lanes) {
      found |= 1U << NF_OUTCOME(number_in(w, s, 1, lane), number_in(w, s, 2, lane));
    }
  } else {
    const float *a = (const float *)nf_narrow(w, s->operands[1]),
                *b = (const float *)nf_narrow(w, s->operands[2]);
    NF_EACH_LANE(lane) { found |= 1U << NF_OUTCOME(a[lane], b[lane]) & nf_lane_mask(lanes, lane); }
  }
  for (int i = 0; i < NF_OUTCOMES; i++)
    seen[i] |= found >> i & 1;
}

static inline void apply(const nf_warp *w, const nf_warp_step *s, u32 lanes) {
  nf_lanes own;
  u8 *const file = w->file, *result = file + s->operands[0];
  s->function(lanes == w->alive ? (void *)result : &own, file + s->operands[1],
              file + s->operands[2], file + s->operands[3]);
  if (lanes != w->alive)
    nf_write_lanes(result, &own, s->wide & 1, lanes);
}

static void apply_and_mark(const nf_warp *w, const nf_warp_step *s, u32 lanes) {
  if (s->step->comparison)
    note_outcomes(w, s, lanes, w->outcomes[s->step->comparison - 1]);
  apply(w, s, lanes);
  if (s->step->edge) {
    const u32 holds = lanes_where(nf_narrow(w, s->operands[0]));
    nf_ptx_edges[s->step->edge - 1] |= (lanes & ~holds) != 0;
    nf_ptx_edges[s->step->edge] |= (lanes & holds) != 0;
  }
}

static void split(const nf_warp *w, const nf_warp_step *s, u32 lanes) {
  nf_lanes low, high;
  const nf_lanes *whole = (const nf_lanes *)(w->file + s->operands[1]);
  if (s->wide)
    NF_EACH_LANE(lane) {
      low.narrow[lane] = (u32)whole->wide[lane];
      high.narrow[lane] = (u32)(whole->wide[lane] >> 32);
    }
  else
    NF_EACH_LANE(lane) {
      low.narrow[lane] = (u16)whole->narrow[lane];
      high.narrow[lane] = whole->narrow[lane] >> 16;
    }
  nf_write_lanes(nf_narrow(w, s->operands[0]), &low, false, lanes);
  nf_write_lanes(nf_narrow(w, s->operands[2]), &high, false, lanes);
}

static void park(nf_warp *w, nf_group g) {
  for (nf_group *other = w->groups; g.lanes && other < w->groups + w->group_count; other++) {
    if (other->at == g.at) {
      *other = (nf_group){g.at, g.lanes | other->lanes, g.waits};
      return;
    }
  }
  if (g.lanes)
    w->groups[w->group_count++] = g;
}

// Takes the earliest group that can run, if any. `next` is the first step after it with another.
static nf_group take_group(nf_warp *w, u32 *next) {
  nf_group *best = NULL, taken = {0};
  for (nf_group *g = w->groups; g < w->groups + w->group_count; g++)
    best = !g->waits && (!best || g->at < best->at) ? g : best;
  if (best) {
    taken = *best;
    *best = w->groups[--w->group_count];
  }
  *next = UINT32_MAX;
  for (const nf_group *g = w->groups; g < w->groups + w->group_count; g++)
    *next = g->at > taken.at && g->at < *next ? g->at : *next;
  return taken;
}

static void end_lanes(nf_warp *w, u32 lanes) {
  w->alive &= ~lanes;
  for (nf_group *g = w->groups; g < w->groups + w->group_count;
       g++) // they may have waited for these
    g->waits &= w->program->steps[g->at].action == NF_DO_BARRIER;
}

// Runs the lanes until they diverge, wait or end, or come to the step `next`. Returns how many
// steps.
static s64 run_group(nf_warp *w, u32 at, u32 group, u32 next) {
  u8 *const file = w->file;
  const bool is_whole = group == w->alive;
  s64 count = 0;
  for (const nf_warp_step *const steps = w->program->steps; at < next; at++, count++) {
    const nf_warp_step *s = &steps[at];
    if (s->is_plain && is_whole) {
      const u32 *o = s->operands;
      s->function(file + o[0], file + o[1], file + o[2], file + o[3]);
      continue;
    }
    if (s->has_marks && s->step->label_edge)
      nf_ptx_edges[s->step->label_edge - 1] = 1;
    const u32 lanes =
        s->has_guard ? group & (lanes_where(nf_narrow(w, s->guard)) ^ -(u32)s->is_negated) : group;
    if (s->action == NF_DO_BRANCH && lanes != group && s->step->edge)
      nf_ptx_edges[s->step->edge - 1] = 1;
    if (!lanes)
      continue;
    switch ((nf_action)s->action) {
    case NF_DO_FUNCTION:
      s->has_marks ? apply_and_mark(w, s, lanes) : apply(w, s, lanes);
      continue;
    case NF_DO_EACH:
      nf_perform_each(w, s->step, lanes);
      continue;
    case NF_DO_ONCE:
      nf_perform_once(w, s->step, lanes);
      continue;
    case NF_DO_LOAD:
      nf_load_lanes(w, s, lanes);
      continue;
    case NF_DO_STORE:
      nf_store_lanes(w, s, lanes);
      continue;
    case NF_DO_SPLIT:
      split(w, s, lanes);
      continue;
    case NF_DO_BRANCH:
      if (lanes == w->alive) {
        at = s->target - 1;
        continue;
      }
      park(w, (nf_group){s->target, lanes});
      break;
    case NF_DO_EXIT:
      end_lanes(w, lanes);
      break;
    default:
      w->program->gain += (s64)NF_COST_OF_SWITCH * __builtin_popcount(lanes);
      if (s->action != NF_DO_BARRIER && nf_exchange_lanes(w, s, lanes))
        continue;
      park(w, (nf_group){at, lanes, true});
    }
    park(w, (nf_group){at + 1, group & ~lanes});
    return count;
  }
  park(w, (nf_group){at, group});
  return count;
}

void nf_run_warp(nf_warp *w) {
  u32 next;
  for (nf_group g; (g = take_group(w, &next)).lanes;) {
    const s64 each = NF_COST_OF_THREAD_STEP * __builtin_popcount(g.lanes) -
                     (g.lanes == w->alive ? NF_COST_OF_WHOLE_STEP : NF_COST_OF_MASKED_STEP);
    const s64 steps = run_group(w, g.at, g.lanes, next);
    w->program->gain += each * steps - NF_COST_OF_REGROUPING;
  }
}
