// Max pools: each output is the best of a window of a plane.
#include "reference/members.h"

enum { MAXPOOL, ADAPTIVE };
// Each is two parameters, for the height and then the width.
enum { IN = 0, OUT = 2, WINDOW = 4, STRIDE = 6, PAD = 8 };

#define PLANES "x: T[rows, height, width], "
#define OUTPUTS                                                                                    \
  "out_height: i64, out_width: i64 -> value: T[rows, out_height, out_width], index: I[rows, "      \
  "out_height, out_width]"
static nf_op_row ops[] = {
    [MAXPOOL] = {"maxpool",
                 true,
                 NF_BOTH_OUTPUTS,
                 "x, rows, height, width, window_h, window_w, stride_h, "
                 "stride_w, pad_h, pad_w, out_height, out_width",
                 {{"height", NF_IMPLIED, 1},
                  {"width", NF_IMPLIED, 1},
                  {"out_height", NF_IMPLIED, 1},
                  {"out_width", NF_IMPLIED, 1},
                  {"window_h", NF_SIZE, 1},
                  {"window_w", NF_SIZE, 1},
                  {"stride_h", NF_SIZE, 1},
                  {"stride_w", NF_SIZE, 1},
                  {"pad_h", NF_SIZE, 0},
                  {"pad_w", NF_SIZE, 0}},
                 .signature = PLANES "window_h: i64, window_w: i64, stride_h: i64, stride_w: i64, "
                                     "pad_h: i64, pad_w: i64, " OUTPUTS},
    [ADAPTIVE] = {"adaptive-maxpool",
                  true,
                  NF_BOTH_OUTPUTS,
                  "x, rows, height, width, out_height, out_width",
                  {{"height", NF_IMPLIED, 1},
                   {"width", NF_IMPLIED, 1},
                   {"out_height", NF_SIZE, 1},
                   {"out_width", NF_SIZE, 1}},
                  .signature = PLANES OUTPUTS},
    {0}};

static nf_rule rules[] = {{"padding", {"ignored", "zero"}}, {0}};

static bool is_adaptive(const nf_spec *spec) { return nf_ops[spec->op] == &ops[ADAPTIVE]; }
static int64_t side(const nf_spec *spec, int d) {
  return spec->view.shape[spec->view.rank - 2 + d];
}

static int64_t outputs_along(const nf_spec *spec, int d) {
  const int64_t *p = spec->params + d;
  return is_adaptive(spec) ? p[OUT] : (side(spec, d) + 2 * p[PAD] - p[WINDOW]) / p[STRIDE] + 1;
}

static void shape(const nf_spec *spec, nf_view *outputs) {
  for (int d = 0; d < 2; d++)
    outputs->shape[outputs->rank - 2 + d] = outputs_along(spec, d);
}

static const char *refusal(const nf_spec *spec) {
  for (int d = 0; d < 2; d++) {
    const int64_t *p = spec->params + d;
    if (side(spec, d) < 1)
      return "a window of an empty plane holds nothing";
    if (!is_adaptive(spec) && 2 * p[PAD] > p[WINDOW])
      return "the padding is more than half a window, so a window may hold nothing";
    if (!is_adaptive(spec) && p[WINDOW] > side(spec, d) + 2 * p[PAD])
      return "the window is larger than the padded plane";
    if (outputs_along(spec, d) > INT32_MAX / 2)
      return "there are too many windows";
  }
  return NULL;
}

static void fit(nf_spec *spec) {
  for (int d = 0; d < 2; d++) {
    int64_t *p = spec->params + d;
    if (!is_adaptive(spec)) {
      p[STRIDE] = nf_max(p[STRIDE], 1);
      p[PAD] = nf_min(p[PAD], nf_max(p[WINDOW], 1) / 2);
      p[WINDOW] = nf_max(nf_min(p[WINDOW], side(spec, d) + 2 * p[PAD]), 1);
    }
    p[IN] = side(spec, d);
    p[OUT] = nf_max(outputs_along(spec, d), 1);
  }
}

static void make_room(nf_spec *spec) {
  spec->view = (nf_view){3, 6, {nf_view_slices(&spec->view)}};
  for (int d = 0; d < 2; d++) {
    const int64_t *p = spec->params + d;
    spec->view.shape[1 + d] =
        nf_max(nf_max(p[IN], p[WINDOW] - 2 * nf_min(p[PAD], p[WINDOW] / 2)), 1);
  }
  nf_view_make_contiguous(&spec->view);
}

// A window is large only where its stride is, or the plane is small: judging costs their ratio.
static void draw(nf_spec *spec, nf_rng *rng) {
  const int64_t n = nf_max(nf_view_length(&spec->view), 1);
  const int across = (int)nf_below(rng, 2), is_square = nf_one_in(rng, 3);
  const int64_t most_overlap = nf_view_count(&spec->view) <= 1024 ? 8 : nf_one_in(rng, 4) ? 3 : 1;
  spec->params[IN + across] =
      nf_one_in(rng, 6) ? 1 : nf_draw_near_tile(rng, (int64_t)1 << (nf_bit_width(n) + 1) / 2);
  spec->params[IN + 1 - across] = nf_max(n / spec->params[IN + across], 1);
  for (int d = 0; d < 2; d++) {
    int64_t *p = spec->params + d;
    if (is_adaptive(spec)) {
      p[OUT] = 1 + (nf_one_in(rng, 2) ? nf_below_log(rng, p[IN] + 1) : nf_below(rng, p[IN] + 2));
    } else if (d && is_square) {
      p[WINDOW] = p[WINDOW - 1], p[STRIDE] = p[STRIDE - 1], p[PAD] = p[PAD - 1];
    } else {
      p[WINDOW] =
          1 + (nf_one_in(rng, 6) ? nf_below_log(rng, p[IN]) : nf_below(rng, nf_min(p[IN] + 1, 5)));
      p[STRIDE] = nf_max(nf_one_in(rng, 3) ? p[WINDOW] : 1 + nf_below(rng, p[WINDOW] + 1),
                         p[WINDOW] / most_overlap);
      p[PAD] = nf_one_in(rng, 2) ? 0 : nf_below(rng, p[WINDOW] / 2 + 1);
    }
  }
}

// Windows up to 4, with each stride up to one more and each padding; the squarest plane.
static void fix(nf_spec *spec, int64_t unit, int number) {
  static const uint8_t windows[][3] = {{2, 2, 0}, {3, 2, 1}, {3, 1, 1}, {1, 1, 0}, {2, 1, 1},
                                       {3, 3, 0}, {2, 1, 0}, {4, 2, 2}, {3, 2, 0}, {2, 3, 1},
                                       {1, 2, 0}, {4, 4, 1}, {3, 4, 1}, {4, 1, 0}, {2, 2, 1},
                                       {4, 3, 2}, {4, 5, 0}};
  const bool is_rows = spec->view.rank == 2 && spec->view.axes == 2 && unit > 0;
  int64_t height = 1;
  for (int64_t h = 2; h * h <= unit; h++)
    height = unit % h ? height : h;
  if (is_rows) {
    spec->view = (nf_view){3, 6, {spec->view.shape[0], height, unit / height}};
    nf_view_make_contiguous(&spec->view);
  }
  for (int d = 0; d < 2; d++) {
    const uint8_t *window =
        windows[(number + d * (number / NF_COUNT(windows) + number % 2)) % NF_COUNT(windows)];
    int64_t *p = spec->params + d;
    if (is_adaptive(spec))
      p[OUT] = 1 + (number * (3 + 2 * d)) % ((d ? unit / height : height) + 1);
    else
      p[WINDOW] = window[0], p[STRIDE] = window[1], p[PAD] = window[2];
  }
}

static nf_set_rules set_rules(const nf_spec *spec, const nf_contract *contract) {
  nf_set_rules r = {true, .pads_with_zero = nf_setting(contract, rules)};
  for (int d = 0; d < 2; d++) {
    const int64_t *p = spec->params + d;
    r.sides[d] = (nf_side){side(spec, d), outputs_along(spec, d), is_adaptive(spec) ? 0 : p[WINDOW],
                           p[STRIDE], p[PAD]};
  }
  return r;
}

static void members(nf_work *w, int64_t output, nf_members *m) {
  const nf_set_rules r = set_rules(w->spec, w->contract);
  const int64_t across = r.sides[1].out, size = w->format->size;
  const nf_reach down = nf_reach_of(&r.sides[0], output % w->each / across),
                 along = nf_reach_of(&r.sides[1], output % across);
  m->width = along.to - along.from;
  m->pitch = side(w->spec, 1);
  m->start = down.from * m->pitch + along.from;
  m->counts_in_row = true;
  m->slice.length = (down.to - down.from) * m->width;
  char *window = w->scratch(w, m->slice.length * size);
  for (int64_t h = 0; h < down.to - down.from; h++)
    memcpy(window + h * m->width * size,
           (const char *)m->slice.elements + (m->start + h * m->pitch) * size,
           (size_t)(m->width * size));
  m->slice.elements = window;
  if (r.pads_with_zero && (down.is_padded || along.is_padded)) {
    m->contract = *w->contract;
    m->contract.initial = (nf_constant){NF_CONSTANT_NUMBER, 0};
    m->slice.contract = &m->contract;
  }
}

NF_ALWAYS_INLINE void judge_plane(int size, nf_shortcut s, nf_set_rules r, nf_work *w,
                                  int64_t row) {
  const void *x = nf_row_of(w, row).elements;
  const int64_t pitch = r.sides[1].in, across = r.sides[1].out;
  for (int64_t output = row * w->each, i = 0; output < (row + 1) * w->each; i++) {
    const nf_reach down = nf_reach_of(&r.sides[0], i);
    for (int64_t k = 0; k < across; k++, output++) {
      const nf_reach along = nf_reach_of(&r.sides[1], k);
      nf_leader l = NF_NO_LEADER;
      for (int64_t h = down.from; h < down.to; h++)
        for (int64_t at = h * pitch + along.from; at < h * pitch + along.to; at++)
          nf_lead(&s, &l, nf_load(size, x, at), at);
      if (nf_is_leader(size, &s, &l, output) &&
          !(r.pads_with_zero && (down.is_padded || along.is_padded)))
        nf_count_pass(w, &l);
      else
        nf_judge_output(w, output);
    }
  }
}

static void judge(nf_work *w) {
  const nf_shortcut shortcut = nf_shortcut_of(w);
  const nf_set_rules r = set_rules(w->spec, w->contract);
  for (int64_t row = 0; row < w->rows; row++)
    NF_BY_SIZE(judge_plane, w->format->size, shortcut, r, w, row);
}

const nf_family nf_pool_family = {"pool",
                                  NF_PLANES,
                                  .sets = NF_WINDOWS,
                                  .ops = ops,
                                  .rules = rules,
                                  .shape = shape,
                                  .refusal = refusal,
                                  .fit = fit,
                                  .make_room = make_room,
                                  .draw = draw,
                                  .fix = fix,
                                  .judge = judge,
                                  .members = members,
                                  .set_rules = set_rules};
