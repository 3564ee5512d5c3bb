// A repro as a Python script. The target's head defines `repro_array`, which hands NumPy memory to
// its library, and `to_numpy`; its call is an expression in `x`, `axis` and `op`.
#include "harness/base/files.h"
#include "harness/case/notation.h"
#include "harness/findings/describe.h"
#include "harness/findings/repro.h"

#include <inttypes.h>
#include <string.h>

static void put_tuple(FILE *out, const int64_t *numbers, int count) {
  fputc('(', out);
  for (int i = 0; i < count; i++)
    fprintf(out, "%s%" PRId64, i ? ", " : "", numbers[i]);
  fputs(count == 1 ? ",)" : ")", out);
}

static void put_input(FILE *out, const nf_input *input, const nf_testee *target) {
  const nf_format *f = nf_spec_format(&input->spec);
  const nf_view *view = &input->spec.view;
  const int64_t pad = NF_PAD_BYTES / f->size;
  int64_t list[NF_MAX_RANK];
  int axes = 0;
  fputs("    shape, strides = ", out);
  put_tuple(out, view->shape, view->rank);
  fputs(", ", out);
  put_tuple(out, view->strides, view->rank);
  for (int d = 0; d < view->rank; d++)
    if (nf_view_reduces(view, d))
      list[axes++] = d;
  fprintf(out, "\n    op, axis = \"%s\", ", nf_op_name(input->spec.op));
  if (target->subject.limits.takes & NF_TAKES_ALL_AXES && nf_view_is_whole(view))
    fputs("None", out);
  else if (target->subject.limits.takes & NF_TAKES_AXIS_SETS)
    put_tuple(out, list, axes);
  else
    fprintf(out, "%d", __builtin_ctz(view->axes));
  fprintf(
      out,
      "\n    # The input, amid values that would win if they were read.\n"
      "    memory, start = np.full(%" PRId64 ", 0x%" PRIx64 ", np.uint%d), %" PRId64 "\n"
      "    x = np.lib.stride_tricks.as_strided(memory[start:], shape, [%d * s for s in strides])\n"
      "    x[...] = 0x%" PRIx64 "  # %s\n",
      nf_view_span(view) + 2 * pad, nf_input_poison(&input->spec), 8 * f->size,
      pad + nf_view_origin(view), f->size, input->fill, nf_number_print(f, input->fill).text);
  for (int64_t i = 0; i < input->mark_count; i++) {
    fputs("    ", out);
    if (view->rank)
      nf_put_element_name(out, view, input->marks[i].position);
    fprintf(out, "%s = 0x%" PRIx64 "  # %s\n", view->rank ? "" : "x[()]", input->marks[i].bits,
            nf_number_print(f, input->marks[i].bits).text);
  }
  const bool is_numpy_type = input->spec.dtype <= NF_F16;
  fprintf(out,
          "%s    dtype = %s.%s\n    x = repro_array(memory.view(dtype), shape, strides, start, "
          "\"%s\")\n",
          is_numpy_type ? "" : "    import ml_dtypes\n\n", is_numpy_type ? "np" : "ml_dtypes",
          f->long_name, target->subject.setup.device == NF_CPU ? "cpu" : "cuda");
}

static void put_allowed(FILE *out, const nf_finding *f) {
  static const char *const words[][2] = {{"||", "or"}, {"&&", "and"}, {" /* NaN */", ""}};
  nf_text text;
  nf_put_allowed(nf_text_open(&text), f);
  char *in_c = nf_text_close(&text);
  for (const char *p = in_c; *p;) {
    int k = 0;
    while (k < NF_COUNT(words) && !nf_starts_with(p, words[k][0]))
      k++;
    fprintf(out, k < NF_COUNT(words) ? "%s" : "%.1s", k < NF_COUNT(words) ? words[k][1] : p);
    p += k < NF_COUNT(words) ? strlen(words[k][0]) : 1;
  }
  free(in_c);
}

static void put_result_check(FILE *out, const nf_finding *f) {
  const nf_witness *w = &f->witness;
  const bool has_value = nf_op_has_value(f->traits.op), has_index = nf_op_has_index(f->traits.op);
  const char *shown = has_value && has_index ? "f\"{value} at {got_index}\""
                      : has_value            ? "value"
                                             : "f\"index {got_index}\"";
  fputs("    parts = result if isinstance(result, tuple) else (result,)\n", out);
  if (has_value)
    fprintf(out,
            "    value = to_numpy(parts[0]).astype(dtype).reshape(-1)[%" PRId64
            "]\n    got = int(np.array(value).view(memory.dtype))\n",
            w->failure.slice);
  if (has_index)
    fprintf(out, "    got_index = int(to_numpy(parts[-1]).reshape(-1)[%" PRId64 "])\n",
            w->failure.slice);
  if (w->failure.verdict.kind == NF_UNSTABLE) {
    fprintf(out, "    seen.add(str(%s))\n    return len(seen) == 1\n", shown);
    return;
  }
  char *expected = nf_describe_expected(w, &f->target->subject.contract);
  fputs("    ok = (", out);
  put_allowed(out, f);
  fprintf(out,
          ")\n    if not ok:\n        print(\"expected  %s\")\n        print(\"got      \", %s)\n  "
          "  return ok\n",
          expected, shown);
  free(expected);
}

static void put_function(FILE *out, const nf_finding *f, int which) {
  const nf_kind kind = which == f->witness.c.before ? f->witness.failure.verdict.kind : NF_PASS;
  fprintf(out, kind == NF_PASS ? "\n\ndef repro_before_%d():\n" : "\n\ndef repro_call():\n", which);
  put_input(out, &f->witness.c.calls[which], f->target);
  if (kind == NF_INPUT_CHANGED)
    fputs("    before = to_numpy(x).tobytes()\n", out);
  fprintf(out, "    result = %s\n", f->target->source.call);
  if (kind == NF_INPUT_CHANGED)
    fputs("    return to_numpy(x).tobytes() == before\n", out);
  else if (kind != NF_PASS && f->witness.failure.slice >= 0)
    put_result_check(out, f);
  else
    fprintf(
        out,
        "    return to_numpy(result[0] if isinstance(result, tuple) else result).size == %" PRId64
        "\n",
        nf_view_slices(&f->witness.c.calls[which].spec.view));
}

static void put_main(FILE *out, const nf_finding *f) {
  const nf_case *c = &f->witness.c;
  const nf_kind kind = f->witness.failure.verdict.kind;
  fputs(kind == NF_UNSTABLE ? "\n\nseen = set()\n" : "\n\n", out);
  if (kind == NF_HANG)
    fprintf(out,
            "import signal\n\nsignal.alarm(%.0f)  # ends the script if the call does not return\n",
            f->target->subject.setup.timeout + 1.5);
  for (int i = 0; i < c->before; i++)
    fprintf(out, "repro_before_%d()\n", i);
  if (kind == NF_LEAK)
    fprintf(out,
            "import gc\n\nsizes = []\nfor _ in range(%d):\n    for _ in range(%d):\n        "
            "repro_call()\n    gc.collect()\n"
            "    with open(\"/proc/self/statm\") as pages:\n        "
            "sizes.append(int(pages.read().split()[0]))\n"
            "ok = sizes != sorted(set(sizes))\n",
            NF_LEAK_SPANS, c->repeat > 4096 ? c->repeat : 4096);
  else if (kind == NF_CRASH)
    fputs("try:\n    ok = repro_call()\nexcept SystemExit:\n    ok = False\n", out);
  else if (c->repeat > 1)
    fprintf(out, "ok = all(repro_call() for _ in range(%d))  # it does not fail on every call\n",
            c->repeat);
  else
    fputs("ok = repro_call()\n", out);
  fprintf(out, "print(\"pass\" if ok else \"FAIL: %s\")\nraise SystemExit(not ok)\n",
          nf_kinds[kind].name);
}

bool nf_repro_write_python(nf_finding *f, nf_error *error) {
  const nf_source *source = &f->target->source;
  const nf_kind kind = f->witness.failure.verdict.kind;
  f->repro = "repro.py";
  f->repro_command = nf_strdup(f->target->subject.setup.is_sanitized
                                   ? "compute-sanitizer --error-exitcode 1 python3 repro.py"
                                   : "python3 repro.py");
  nf_text text;
  FILE *out = nf_text_open(&text);
  fprintf(out, "# %s\n#\n# %s in ", f->repro_command, nf_kinds[kind].name);
  nf_put_line(out, f->target->name);
  fprintf(out, ". %s\n# Exits non-zero while the bug is there.\n%s", nf_kinds[kind].rule,
          source->head);
  for (int i = 0; i <= f->witness.c.before; i++)
    put_function(out, f, i);
  put_main(out, f);
  char *script = nf_text_close(&text),
       *copy = source->path ? nf_sprintf("source/%s", nf_base_name(source->path)) : NULL;
  const bool ok = (!copy || nf_copy_file(source->path, f->folder, copy, error)) &&
                  nf_write_file(f->folder, f->repro, script, error);
  free(script);
  free(copy);
  return ok;
}
