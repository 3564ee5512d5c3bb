// Reductions: each output is the best of a slice.
#include "reference/members.h"

enum { ABSMAX = NF_BASIC_COUNT };

#define OP(name, is_max, outputs, results, ...)                                                    \
  { name, is_max, outputs, "x, rows, n", .signature = "x: T[rows, n] -> " results, __VA_ARGS__ }
#define VALUE "value: T[rows]"
#define INDEX "index: I[rows]"
static nf_op_row ops[] = {
    [NF_MAX] = OP("max", true, NF_VALUE_OUTPUT, VALUE, ),
    [NF_MIN] = OP("min", false, NF_VALUE_OUTPUT, VALUE, ),
    [NF_ARGMAX] = OP("argmax", true, NF_INDEX_OUTPUT, INDEX, ),
    [NF_ARGMIN] = OP("argmin", false, NF_INDEX_OUTPUT, INDEX, ),
    [NF_MAXLOC] = OP("maxloc", true, NF_BOTH_OUTPUTS, VALUE ", " INDEX, ),
    [NF_MINLOC] = OP("minloc", false, NF_BOTH_OUTPUTS, VALUE ", " INDEX, ),
    [ABSMAX] = OP("absmax", true, NF_BOTH_OUTPUTS, VALUE ", " INDEX, .of_magnitudes = true),
    {0}};

static void shape(const nf_spec *spec, nf_view *outputs) {
  *outputs = nf_view_part(&spec->view, false);
}

// False if one has no magnitude in its dtype, as the lowest integer has not.
NF_ALWAYS_INLINE bool take_magnitudes(int size, nf_format f, const void *x, int64_t count,
                                      void *magnitudes) {
  bool overflows = false;
  for (int64_t i = 0; i < count; i++) {
    const nf_bits element = nf_load(size, x, i);
    nf_store(size, magnitudes, i,
             f.is_integer ? nf_absolute_value(&f, element) : nf_magnitude(&f, element));
    overflows |= element == f.sign;
  }
  return !overflows || !f.is_integer || f.is_unsigned;
}

static bool use_magnitudes(nf_work *w, nf_members *m) {
  const void *x = m->slice.elements;
  void *magnitudes = w->scratch(w, w->length * w->format->size);
  m->slice.elements = magnitudes;
  return NF_BY_SIZE(take_magnitudes, w->format->size, *w->format, x, w->length, magnitudes);
}

static void members(nf_work *w, int64_t output, nf_members *m) {
  (void)output;
  if (w->spec->op == ABSMAX)
    use_magnitudes(w, m);
}

static void judge(nf_work *w) {
  const nf_shortcut shortcut = nf_shortcut_of(w);
  nf_members m;
  for (int64_t row = 0; row < w->rows; row++) {
    nf_members_at(&m, nf_row_of(w, row), row, 0);
    if (w->spec->op != ABSMAX || use_magnitudes(w, &m)) {
      nf_judge_run(w, &shortcut, row, &m);
    } else {
      w->skipped[NF_SKIP_LOWEST_INTEGER]++;
      nf_require_written(w, row, w->outputs, &m.slice);
    }
  }
}

const nf_family nf_reduce_family = {"reduce",          NF_ALONG_AXES,  .sets = NF_WHOLE_SLICES,
                                    .ops = ops,        .shape = shape, .judge = judge,
                                    .members = members};
