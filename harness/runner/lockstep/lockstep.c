#include "harness/runner/lockstep/lockstep.h"

#include "harness/runner/lockstep/warp.h"

#include <stdlib.h>

static nf_warp warps[NF_WARPS];
static u32 warp_count, thread_count;

// They must all wait at one barrier. Returns whether there were any.
static bool open_barrier(void) {
  const nf_warp_step *barrier = NULL;
  for (nf_warp *w = warps; w < warps + warp_count; w++) {
    for (nf_group *g = w->groups; g < w->groups + w->group_count; g++) {
      const nf_warp_step *own = &w->program->steps[g->at];
      if (own->action != NF_DO_BARRIER || (barrier && barrier->target != own->target))
        nf_give_up();
      barrier = own;
      *g = (nf_group){g->at + 1, g->lanes};
    }
  }
  return barrier != NULL;
}

static bool run_block(void) {
  if (warps->program->gain < -NF_FORGIVEN)
    return false;
  const u32 choice = nf_schedule_seed() ? (u32)nf_schedule_random() : 0;
  for (nf_warp *w = warps; w < warps + warp_count; w++) {
    w->alive = nf_low_bits(thread_count - w->number * NF_WARP);
    w->groups[0] = (nf_group){0, w->alive};
    w->group_count = 1;
    memset(w->local, nf_undefined_byte(), (size_t)NF_WARP * w->kernel->local_bytes);
  }
  warps->program->gain += (s64)NF_COST_OF_SWITCH * thread_count;
  do {
    for (u32 i = 0; i < warp_count; i++)
      nf_run_warp(&warps[(choice / 2 + (choice % 2 ? warp_count - 1 - i : i)) % warp_count]);
  } while (open_barrier());
  return true;
}

static void fill_file(const nf_warp *w, nf_runner_dim block) {
  u32(*own)[NF_WARP] = (u32(*)[NF_WARP])w->file;
  const u32 first = w->number * NF_WARP;
  nf_runner_dim at = {first % block.x, first / block.x % block.y, first / block.x / block.y};
  for (u32 lane = 0; lane < NF_WARP; lane++) {
    own[NF_OWN_X][lane] = at.x, own[NF_OWN_Y][lane] = at.y, own[NF_OWN_Z][lane] = at.z;
    own[NF_OWN_LANE][lane] = lane;
    if (++at.x == block.x)
      at = at.y + 1 == block.y ? (nf_runner_dim){0, 0, at.z + 1}
                               : (nf_runner_dim){0, at.y + 1, at.z};
  }
  for (u32 i = 0; i < w->program->constant_count; i++) {
    const nf_constant c = w->program->constants[i];
    if (c.is_wide)
      NF_EACH_LANE(lane) { nf_wide(w, c.at)[lane] = c.value; }
    else
      NF_EACH_LANE(lane) { nf_narrow(w, c.at)[lane] = (u32)c.value; }
  }
}

nf_block_runner *nf_prepare_lockstep(const nf_ptx_unit *unit, const nf_ptx_kernel *kernel,
                                     nf_runner_dim block, u8 *parameters) {
  static u8 *memory;
  static size_t room;
  nf_program *p = nf_program_of(kernel->routine);
  p->gain = p->gain < 0 ? p->gain + NF_FORGIVEN : p->gain < NF_MOST_GAIN ? p->gain : NF_MOST_GAIN;
  if (!p->steps || p->gain < 0)
    return NULL;
  thread_count = block.x * block.y * block.z;
  warp_count = (thread_count + NF_WARP - 1) / NF_WARP;
  const size_t each = p->file_bytes + (size_t)NF_WARP * kernel->local_bytes;
  if (!memory || room < each * warp_count) {
    free(memory);
    memory = nf_require(aligned_alloc(_Alignof(nf_lanes), room = each * warp_count));
    memset(memory, 0, room);
  }
  for (u32 i = 0; i < warp_count; i++) {
    u8 *file = memory + i * each;
    warps[i].program = p, warps[i].kernel = kernel, warps[i].outcomes = unit->outcomes;
    warps[i].file = file, warps[i].local = file + p->file_bytes;
    warps[i].parameters = parameters, warps[i].number = i;
    fill_file(&warps[i], block);
    p->gain -= NF_COST_OF_FILLING_FILE;
  }
  return run_block;
}
