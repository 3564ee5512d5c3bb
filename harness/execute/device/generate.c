// The kernels that run before the target: they poison the outputs and generate the inputs.
#include "harness/execute/device/checksum.h"

NF_ALWAYS_INLINE nf_slice_type slice_type_of(const nf_thread_state *s) {
  return (nf_slice_type){&s->format, s->task->is_max, s->task->unit};
}

// A unit is a part of a slice with a slice rule of its own. This counts those of a whole call.
NF_ALWAYS_INLINE int64_t unit_count(const nf_task *t) { return t->rows * t->units; }

__attribute__((noinline)) static void draw_slice_rule(const nf_task *t, int call, int64_t unit,
                                                      nf_slice_rule *slice_rule) {
  nf_pattern_slice_rule(&t->series.pattern, &(nf_slice_type){&t->format, t->is_max, t->unit},
                        unit_count(t), call, unit, slice_rule);
}

NF_ALWAYS_INLINE nf_slice_rule *kept_slice_rule(const nf_thread_state *s, int64_t unit) {
  return (nf_slice_rule *)s->scratch + s->call * unit_count(s->task) + unit;
}

typedef struct {
  int64_t start, length;
} place;

NF_ALWAYS_INLINE place place_of(const nf_task *t, int64_t unit) {
  const int64_t row = nf_quotient(unit, t->units), from = (unit - row * t->units) * t->unit;
  return (place){nf_start_of(&t->x, row) + from * t->x.step, nf_min(t->unit, t->length - from)};
}

NF_ALWAYS_INLINE void poison_outputs(const nf_thread_state *s) {
  for (int64_t i = s->thread, count = s->task->outputs_end / 8; i < count; i += s->threads)
    nf_store(8, s->frame, i, NF_POISON_BYTE * (UINT64_MAX / 255));
}

NF_ALWAYS_INLINE void fill_margin(int size, const nf_thread_state *s) {
#pragma nounroll
  for (int64_t i = s->thread, count = nf_margin_count(size, s->task); i < count; i += s->threads)
    nf_store(size, s->input, nf_margin_address(size, s->task, i), s->poison);
}

NF_STAGE(nf_prepare) {
  const nf_thread_state s = nf_thread_state_of(workspace, frames);
  poison_outputs(&s);
  NF_BY_SIZE(fill_margin, s.format.size, &s);
  const bool keeps_slice_rules = nf_keeps_slice_rules(s.task);
  for (int64_t unit = s.thread; keeps_slice_rules && unit < unit_count(s.task); unit += s.threads)
    draw_slice_rule(s.task, s.call, unit, kept_slice_rule(&s, unit));
}

// This function and its callers return what their stores add to the checksum.
NF_ALWAYS_INLINE uint64_t put(int size, const nf_thread_state *s, bool bars_nan, int64_t address,
                              nf_bits x) {
  x = bars_nan ? nf_without_nan(&s->format, x) : x;
  nf_store(size, s->input, address, x);
  return nf_checksum_of(size, s, x, address);
}

NF_ALWAYS_INLINE uint64_t replace(int size, const nf_thread_state *s, int64_t address, nf_bits x) {
  const uint64_t old = nf_checksum_of(size, s, nf_load(size, s->input, address), address);
  return put(size, s, s->task->series.bars_nan, address, x) - old;
}

// With `is_coalesced`, a warp writes consecutive elements. Only that case is worth unrolling.
NF_ALWAYS_INLINE uint64_t generate_background(nf_fill_kind fill_kind, int size, bool is_coalesced,
                                              const nf_thread_state *s, const nf_slice_rule *kept,
                                              int64_t start, nf_piece p) {
  enum { AT_ONCE = 4 };
  nf_format format = nf_sized_format(size, s);
  format.is_integer &= !is_coalesced;
  const nf_slice_type slice_type = {&format, s->task->is_max, s->task->unit};
  const bool bars_nan = !is_coalesced && s->task->series.bars_nan;
  const nf_slice_rule rule = {fill_kind,
                              kept->shift,
                              kept->top,
                              kept->state,
                              {kept->few[0], kept->few[1], kept->few[2], kept->few[3]}};
  uint64_t sum = 0;
  uint32_t i = (uint32_t)(p.from + p.lane);
#pragma nounroll
  for (; is_coalesced && i + (AT_ONCE - 1) * NF_WARP_LANES < (uint32_t)p.to;
       i += AT_ONCE * NF_WARP_LANES) {
#pragma unroll
    for (uint32_t k = 0; k < AT_ONCE * NF_WARP_LANES; k += NF_WARP_LANES)
      sum += put(size, s, false, start + i + k,
                 nf_background_at(fill_kind, &rule, &slice_type, i + k));
  }
#pragma nounroll
  for (; i < (uint32_t)p.to; i += (uint32_t)p.lanes)
    sum += put(
        size, s, bars_nan, start + i * s->step,
        nf_background_at(fill_kind, &rule, &slice_type, nf_is_ramp(fill_kind) ? i : i % NF_PERIOD));
  return sum;
}

// The fast case is contiguous floats, with NaNs allowed, within the first period of the fill.
NF_ALWAYS_INLINE uint64_t generate_piece(int size, const nf_thread_state *s,
                                         const nf_slice_rule *rule, int64_t start, nf_piece p) {
  const bool is_coalesced = p.lanes > 1 && s->step == 1 && p.to <= NF_PERIOD && size > 1 &&
                            !s->format.is_integer && !s->task->series.bars_nan;
  uint64_t sum =
      is_coalesced
          ? NF_BY_FILL_KIND(generate_background, rule->fill_kind, size, true, s, rule, start, p)
          : NF_BY_FILL_KIND(generate_background, rule->fill_kind, size, false, s, rule, start, p);
#pragma nounroll
  for (int k = 0; k < rule->overlay_count; k++) {
    const nf_overlay overlay = rule->overlays[k];
    const int64_t skipped =
        overlay.first < p.from ? nf_round_up(p.from - overlay.first, overlay.step) : 0;
    if (p.lanes > 1)
      __nvvm_bar_warp_sync(~0U);
#pragma nounroll
    for (int64_t i = overlay.first + skipped + p.lane * overlay.step; i <= overlay.last && i < p.to;
         i += p.lanes * overlay.step)
      sum += replace(size, s, start + i * s->step, overlay.value);
  }
  return sum;
}

NF_STAGE(nf_generate_tiles) {
  const nf_thread_state s = nf_thread_state_of(workspace, frames);
  const nf_tiling tiling = s.task->of_unit;
  uint64_t sum = 0;
  for (int64_t i = s.thread / NF_WARP_LANES, count = unit_count(s.task) * tiling.tiles; i < count;
       i += s.threads / NF_WARP_LANES) {
    const int64_t unit = nf_quotient(i, tiling.tiles);
    const place at = place_of(s.task, unit);
    sum += NF_BY_SIZE(generate_piece, s.format.size, &s, kept_slice_rule(&s, unit), at.start,
                      nf_tile_of(&s, tiling, i - unit * tiling.tiles, at.length));
  }
  nf_warp_add(&s, &s.call_report->generated, sum);
}

NF_STAGE(nf_generate_units) {
  const nf_thread_state s = nf_thread_state_of(workspace, frames);
  uint64_t sum = 0;
  for (int64_t unit = s.thread; unit < unit_count(s.task); unit += s.threads) {
    const place at = place_of(s.task, unit);
    nf_slice_rule slice_rule;
    draw_slice_rule(s.task, s.call, unit, &slice_rule);
    sum += generate_piece(s.format.size, &s, &slice_rule, at.start,
                          (nf_piece){0, (int)at.length, 0, 1});
  }
  nf_warp_add(&s, &s.call_report->generated, sum);
}

// Writes whole 16-byte packs, and then the elements on either side of them.
NF_STAGE(nf_generate_background) {
  const nf_thread_state s = nf_thread_state_of(workspace, frames);
  const nf_task *t = s.task;
  const int size = s.format.size;
  const nf_bits x = t->series.pattern.suite_slices.suite_slices->background;
  const uint64_t wide = nf_widen(size, x), change = wide ^ nf_wide_poison(&s);
  const int64_t from = t->dense - t->input, to = t->dense_end - t->input, first = (from + 15) / 16,
                end = to / 16;
  uint64_t sum = 0;
#pragma unroll 4
  for (int64_t i = first + s.thread; i < end; i += s.threads) {
    ((nf_pack *)s.input)[i] = (nf_pack){wide, wide};
    sum += nf_checksum_pack((nf_pack){change, change}, i);
  }
  if (from + s.thread * size < first * 16)
    sum += put(size, &s, false, from / size + s.thread, x);
  if (end * 16 + s.thread * size < to)
    sum += put(size, &s, false, end * 16 / size + s.thread, x);
  nf_warp_add(&s, &s.call_report->generated, sum);
}

// The checksum uses `from`, not what memory holds, so that a write by the target still shows.
NF_ALWAYS_INLINE uint64_t change(const nf_thread_state *s, int64_t start, int64_t at, nf_bits from,
                                 nf_bits to) {
  const int size = s->format.size;
  const int64_t address = start + at * s->step;
  return at < 0 ? 0 : put(size, s, false, address, to) - nf_checksum_of(size, s, from, address);
}

// Scattered writes are slow, so a planted value that is already in position is not written again.
NF_STAGE(nf_move_suite_slices) {
  const nf_thread_state s = nf_thread_state_of(workspace, frames);
  const nf_task *t = s.task;
  const nf_suite_slices *suite = &t->series.pattern.suite_slices;
  const nf_slice_type slice_type = slice_type_of(&s);
  uint64_t sum = 0;
  if (t->moves_suite_slices) // else nf_prepare has run
    poison_outputs(&s);
  for (int64_t row = s.thread; row < t->rows; row += s.threads) {
    const int64_t start = nf_start_of(&t->x, row), slice = s.call * t->rows + row;
    nf_planted_values now = nf_suite_slice_values(suite, &slice_type, slice);
    if (t->moves_suite_slices) {
      nf_planted_values old =
          nf_suite_slice_values(suite, &slice_type, slice + t->earlier_first - suite->first);
      if (old.planted_at == now.planted_at && old.planted == now.planted)
        old.planted_at = now.planted_at = -1;
      sum += change(&s, start, old.partner_at, old.partner, old.background);
      sum += change(&s, start, old.planted_at, old.planted, old.background);
    }
    sum += change(&s, start, now.partner_at, now.background, now.partner);
    sum += change(&s, start, now.planted_at, now.background, now.planted);
  }
  nf_warp_add(&s, &s.call_report->generated, sum);
}

// Writes the op's other inputs. Indices are padded with zeros; values keep the poison after them.
NF_STAGE(nf_generate_extras) {
  const nf_thread_state s = nf_thread_state_of(workspace, frames);
  const nf_task *t = s.task;
  const nf_flat_input x = {&s.format, t->is_max, s.input + t->x.origin * s.format.size, s.step};
  const uint64_t poison = nf_wide_poison(&s);
  uint64_t sum = 0;
  for (int which = 0; which < t->extra_count; which++) {
    const nf_placed_extra e = t->extras[which];
    const bool is_of_indices = e.role == NF_IDS || e.role == NF_BOUNDS;
    const int64_t count = is_of_indices ? (e.end - e.at) / e.size : e.count,
                  start = (e.at - t->input) / e.size;
    for (int64_t i = s.thread; i < count; i += s.threads) {
      nf_bits own = i < e.count ? nf_extra_at(&t->series.pattern.extras, e.role, &x, i) : 0;
      own = t->series.bars_nan && !is_of_indices ? nf_without_nan(&s.format, own) : own;
      nf_store(e.size, s.input, start + i, own);
      if (e.role == NF_STARTS)
        nf_store(e.size, s.frame + t->value, i, own);
      sum += nf_checksum_term(
          e.size, (own ^ poison >> i * e.size % 8 * 8) & UINT64_MAX >> (64 - 8 * e.size),
          start + i);
    }
  }
  nf_warp_add(&s, &s.call_report->generated, sum);
}
