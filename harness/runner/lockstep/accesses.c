// Loads and stores of a whole warp. If all lanes are plainly in bounds, they are checked at once.
#include "harness/runner/lockstep/warp.h"

// Where each lane's bytes are, on the host. A lane that takes no part has the first one's.
typedef struct {
  u8 *base;
  u32 offsets[NF_WARP];
} places;

static u64 address_of(const nf_warp *w, const nf_warp_step *s, u32 lane) {
  const u64 own =
      s->has_wide_address ? nf_wide(w, s->address)[lane] : nf_narrow(w, s->address)[lane];
  return s->window ? s->window + (u32)(own + s->offset) : own + s->offset;
}

NF_INLINE bool locate(const nf_warp *w, const nf_warp_step *s, u32 lanes, bool writes, places *p) {
  const u32 bytes = (u32)s->size * s->count;
  const u64 first = address_of(w, s, (u32)__builtin_ctz(lanes));
  const nf_region *r = &nf_ptx_regions[(first >> NF_REGION_SHIFT) % NF_REGIONS];
  const bool is_shared = NF_IS_IN(NF_shared, first);
  const u64 room = r->fast_bytes[writes && !is_shared], shift = s->window + s->offset - r->start;
  if (room >> 32 || first - r->start >= room || (!s->has_wide_address && !s->window))
    return false;
  const u32 own = (u32)(first - r->start), misfit = (u32)r->start;
  u32 high = 0, most = 0, low_bits = 0;
  if (s->has_wide_address)
    NF_EACH_LANE(lane) {
      const u64 offset = nf_wide(w, s->address)[lane] + shift;
      p->offsets[lane] = (u32)offset;
      high |= (u32)(offset >> 32) & nf_lane_mask(lanes, lane);
    }
  else
    NF_EACH_LANE(lane) { p->offsets[lane] = nf_narrow(w, s->address)[lane] + (u32)shift; }
  NF_EACH_LANE(lane) {
    const u32 offset = p->offsets[lane] = nf_lane_mask(lanes, lane) ? p->offsets[lane] : own;
    most = offset > most ? offset : most;
    low_bits |= offset + misfit;
  }
  p->base = r->host;
  bool fits = !high && most < room && !(low_bits & (bytes - 1));
  for (u32 lane = 0; fits && writes && is_shared && lane < NF_WARP; lane++)
    fits = nf_ptx_shared_map[p->offsets[lane] + bytes - 1];
  return fits;
}

// For the usual access, in which all lanes take part, a fixed step apart: the first one's bytes, or
// NULL. Shared variables have gaps between them that no such access can span.
NF_INLINE u8 *locate_evenly(const nf_warp *w, const nf_warp_step *s, u32 step, bool writes) {
  const u64 first = address_of(w, s, 0), span = (u64)step * (NF_WARP - 1);
  const nf_region *r = &nf_ptx_regions[(first >> NF_REGION_SHIFT) % NF_REGIONS];
  const bool is_shared = NF_IS_IN(NF_shared, first);
  const u64 room = r->fast_bytes[writes && !is_shared], offset = first - r->start;
  const u32 bytes = (u32)s->size * s->count;
  u64 wide_gaps = 0;
  u32 gaps = 0;
  if (s->has_wide_address) {
    const u64 *own = nf_wide(w, s->address);
    NF_EACH_LANE(lane) { wide_gaps |= own[lane] ^ (*own + (u64)lane * step); }
  } else {
    const u32 *own = nf_narrow(w, s->address);
    NF_EACH_LANE(lane) { gaps |= own[lane] ^ (*own + lane * step); }
  }
  const bool fits =
      !wide_gaps && !gaps && offset < room && offset + span < room && !(first & (bytes - 1));
  return fits && (!writes || !is_shared ||
                  (nf_ptx_shared_map[offset] && nf_ptx_shared_map[offset + span + bytes - 1]))
             ? r->host + offset
             : NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses): a type
#define EVENLY(type, items)                                                                        \
  if (s->size == sizeof(type) && s->count == (items)) {                                            \
    type *restrict at = (type *)locate_evenly(w, s, (items) * sizeof(type), writes);               \
    for (size_t item = 0; at && item < (items); item++) {                                          \
      u32 *restrict own = nf_narrow(w, s->operands[item]);                                         \
      if (writes)                                                                                  \
        NF_EACH_LANE(lane) { at[(size_t)lane * (items) + item] = (type)own[lane]; }                \
      else                                                                                         \
        NF_EACH_LANE(lane) { own[lane] = at[(size_t)lane * (items) + item]; }                      \
    }                                                                                              \
    return at != NULL;                                                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

NF_INLINE bool access_evenly(const nf_warp *w, const nf_warp_step *s, bool writes) {
  if (s->wide || (s->is_signed && s->size < 4))
    return false;
  if (!writes && s->size == 4 && address_of(w, s, 0) == address_of(w, s, 1)) {
    const u32 *at = (const u32 *)locate_evenly(w, s, 0, false);
    for (u32 item = 0; at && item < s->count; item++) {
      u32 *own = nf_narrow(w, s->operands[item]), value = at[item];
      NF_EACH_LANE(lane) { own[lane] = value; }
    }
    return at != NULL;
  }
  EVENLY(u32, 1)
  EVENLY(u32, 4)
  EVENLY(u32, 2)
  EVENLY(u16, 1)
  return false;
}

static u8 *check_lane(const nf_warp *w, const nf_warp_step *s, u32 lane, bool writes) {
  const u64 address = address_of(w, s, lane);
  const u32 bytes = (u32)s->size * s->count;
  if (address - NF_local + bytes <= w->kernel->local_bytes && address >= NF_local &&
      !(address & (bytes - 1)))
    return w->local + (size_t)lane * w->kernel->local_bytes + (u32)address;
  return nf_at(nf_thread_of(w, lane), address, bytes, writes, s->step->place);
}

NF_INLINE u64 read_element(const u8 *at, u32 size, bool is_signed) {
  switch (size) {
  case 1:
    return is_signed ? (u64) * (const s8 *)at : *at;
  case 2:
    return is_signed ? (u64) * (const s16 *)at : *(const u16 *)at;
  case 4:
    return is_signed ? (u64) * (const s32 *)at : *(const u32 *)at;
  default:
    return *(const u64 *)at;
  }
}

static void gather(const nf_warp_step *s, const places *p, u32 item, nf_lanes *restrict to) {
  const u8 *base = p->base + (size_t)item * s->size;
  const bool is_wide = s->wide >> item & 1;
  if (s->size == 4 && !is_wide) {
    for (u32 lane = 0; lane < NF_WARP; lane++)
      to->narrow[lane] = *(const u32 *)(base + p->offsets[lane]);
  } else if (is_wide) {
    for (u32 lane = 0; lane < NF_WARP; lane++)
      to->wide[lane] = read_element(base + p->offsets[lane], s->size, s->is_signed);
  } else {
    for (u32 lane = 0; lane < NF_WARP; lane++)
      to->narrow[lane] = (u32)read_element(base + p->offsets[lane], s->size, s->is_signed);
  }
}

void nf_load_lanes(const nf_warp *w, const nf_warp_step *s, u32 lanes) {
  places p;
  if (lanes == ~0U && access_evenly(w, s, false))
    return;
  if (locate(w, s, lanes, false, &p)) {
    for (u32 item = 0; item < s->count; item++) {
      nf_lanes own, *to = (nf_lanes *)(w->file + s->operands[item]);
      gather(s, &p, item, lanes == w->alive ? to : &own);
      if (lanes != w->alive)
        nf_write_lanes(to, &own, s->wide >> item & 1, lanes);
    }
    return;
  }
  NF_EACH_OF(lane, lanes) {
    const u8 *at = check_lane(w, s, lane, false);
    for (u32 item = 0; item < s->count; item++, at += s->size) {
      if (s->wide >> item & 1)
        nf_wide(w, s->operands[item])[lane] = read_element(at, s->size, s->is_signed);
      else
        nf_narrow(w, s->operands[item])[lane] = (u32)read_element(at, s->size, s->is_signed);
    }
  }
}

NF_INLINE void write_element(u8 *at, u32 size, u64 value) {
  if (size == 4)
    *(u32 *)at = (u32)value;
  else if (size == 2)
    *(u16 *)at = (u16)value;
  else if (size == 8)
    *(u64 *)at = value;
  else
    *at = (u8)value;
}

void nf_store_lanes(const nf_warp *w, const nf_warp_step *s, u32 lanes) {
  places p;
  if (lanes == ~0U && access_evenly(w, s, true))
    return;
  const bool fits = lanes & (lanes - 1) && locate(w, s, lanes, true, &p);
  NF_EACH_OF(lane, lanes) {
    u8 *at = fits ? p.base + p.offsets[lane] : check_lane(w, s, lane, true);
    for (u32 item = 0; item < s->count; item++, at += s->size)
      write_element(at, s->size,
                    s->wide >> item & 1 ? nf_wide(w, s->operands[item])[lane]
                                        : nf_narrow(w, s->operands[item])[lane]);
  }
}
