// Shuffles, votes and __syncwarp, for lanes that are at the same step.
#include "harness/runner/lockstep/warp.h"

NF_INLINE void find_sources(const nf_warp *w, const nf_warp_step *s, int mode, s32 *sources) {
  const u32 *b = nf_narrow(w, s->operands[2]), *c = nf_narrow(w, s->operands[3]);
  NF_EACH_LANE(lane) { sources[lane] = nf_shuffle_source(mode, lane, b[lane], c[lane]); }
}

static void shuffle(const nf_warp *w, const nf_warp_step *s, u32 lanes, const u32 *masks) {
  const u32 *given = nf_narrow(w, s->operands[1]), undefined = 0x01010101U * nf_undefined_byte();
  s32 sources[NF_WARP];
  nf_lanes received, is_in_range;
  if (s->mode == NF_SHUFFLE_bfly)
    find_sources(w, s, NF_SHUFFLE_bfly, sources);
  else if (s->mode == NF_SHUFFLE_down)
    find_sources(w, s, NF_SHUFFLE_down, sources);
  else
    find_sources(w, s, s->mode, sources);
  NF_EACH_LANE(lane) {
    const u32 source = sources[lane] < 0 ? lane : (u32)sources[lane], value = given[source];
    received.narrow[lane] = (masks[lane] & lanes) >> source & 1 ? value : undefined;
    is_in_range.narrow[lane] = sources[lane] >= 0;
  }
  nf_write_lanes(nf_narrow(w, s->operands[0]), &received, false, lanes);
  if (s->has_predicate)
    nf_write_lanes(nf_narrow(w, s->address), &is_in_range, false, lanes);
}

static void vote(const nf_warp *w, const nf_warp_step *s, u32 lanes, const u32 *masks) {
  const u32 *given = nf_narrow(w, s->operands[1]), mode = s->mode;
  u32 votes = 0;
  nf_lanes result;
  NF_EACH_LANE(lane) { votes |= (u32)(given[lane] != 0) << lane; }
  NF_EACH_LANE(lane) {
    const u32 voters = masks[lane] & lanes, ballot = votes & voters;
    result.narrow[lane] = mode == NF_VOTE_ballot ? ballot
                          : mode == NF_VOTE_any  ? ballot != 0
                                                 : ballot == voters;
  }
  nf_write_lanes(nf_narrow(w, s->operands[0]), &result, false, lanes);
}

bool nf_exchange_lanes(const nf_warp *w, const nf_warp_step *s, u32 lanes) {
  const u32 *masks = nf_narrow(w, s->operands[4]), first = masks[__builtin_ctz(lanes)];
  u32 named = 0, left_out = 0, differences = 0;
  NF_EACH_LANE(lane) {
    const u32 takes_part = nf_lane_mask(lanes, lane);
    named |= masks[lane] & takes_part;
    left_out |= ~masks[lane] & takes_part & 1U << lane;
    differences |= (masks[lane] ^ first) & takes_part;
  }
  if (named & w->alive & ~lanes)
    return false;
  NF_EACH_OF(lane, differences ? lanes : 0) { // each must have the mask of the first that it names
    left_out |= masks[lane] ^ masks[__builtin_ctz((masks[lane] & lanes) | 1U << lane)];
  }
  if (left_out)
    nf_give_up();
  if (s->action != NF_DO_SYNC_WARP)
    (s->action == NF_DO_SHUFFLE ? shuffle : vote)(w, s, lanes, masks);
  return true;
}
