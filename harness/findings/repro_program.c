// The repro's own code, in the common subset of C and C++: it lays out the input as the host did,
// makes the call, and checks what the finding is about.
#include "harness/case/notation.h"
#include "harness/findings/describe.h"
#include "harness/findings/repro.h"

#include <inttypes.h>

static const char cpu_memory[] =
    "// A copy of `host` for the target, and its way back.\n"
    "static void *repro_send(const void *host, size_t bytes) {\n"
    "  void *copy;\n  if (posix_memalign(&copy, 256, bytes + !bytes))\n    exit(2);\n"
    "  return memcpy(copy, host, bytes);\n"
    "}\n"
    "static void repro_fetch(void *host, void *copy, size_t bytes) {\n"
    "  memcpy(host, copy, bytes);\n"
    "  free(copy);\n"
    "}\n";

static const char cuda_memory[] =
    "static void repro_require(cudaError_t error) {\n"
    "  if (error != cudaSuccess) {\n"
    "    printf(\"CUDA error: %s\\n\", cudaGetErrorString(error));\n"
    "    exit(2);\n"
    "  }\n"
    "}\n"
    "// A copy of `host` on the device, and its way back.\n"
    "static void *repro_send(const void *host, size_t bytes) {\n"
    "  void *copy;\n"
    "  repro_require(cudaMalloc(&copy, bytes + 1));\n"
    "  repro_require(cudaMemcpy(copy, host, bytes, cudaMemcpyHostToDevice));\n"
    "  repro_require(cudaDeviceSynchronize());\n"
    "  return copy;\n"
    "}\n"
    "static void repro_fetch(void *host, void *copy, size_t bytes) {\n"
    "  repro_require(cudaDeviceSynchronize());\n"
    "  repro_require(cudaMemcpy(host, copy, bytes, cudaMemcpyDeviceToHost));\n"
    "  repro_require(cudaFree(copy));\n"
    "}\n";

static void put_array(FILE *out, const char *name, const int64_t *numbers, int count) {
  fprintf(out, "  const int64_t %s[] = {%s", name, count ? "" : "0");
  for (int i = 0; i < count; i++)
    fprintf(out, "%s%" PRId64, i ? ", " : "", numbers[i]);
  fputs("};\n", out);
}

static bool has_gaps(const nf_view *view) {
  return nf_view_needs(view) & (NF_TAKES_STRIDES | NF_TAKES_BROADCAST);
}

// Only the names that are used, so that it compiles without warnings.
static void put_names(FILE *out, const nf_spec *spec, const nf_source *source) {
  const nf_view *view = &spec->view;
  const char *call = source->is_call ? "is_max" : source->call;
  fprintf(out, "  typedef %s element;\n  typedef uint%d_t bits;\n  typedef %s repro_index;\n",
          nf_element_type(source->language, spec->dtype), 8 * nf_spec_format(spec)->size,
          nf_index_c_type(source->index_type));
  fprintf(out, "  const int64_t rows = %" PRId64 ", n = %" PRId64 ";\n", nf_view_slices(view),
          nf_view_length(view));
  if (nf_mentions(call, "rank") || has_gaps(view))
    fprintf(out, "  const int rank = %d;\n", view->rank);
  if (nf_mentions(call, "shape") || has_gaps(view))
    put_array(out, "shape", view->shape, view->rank);
  if (nf_mentions(call, "strides") || has_gaps(view))
    put_array(out, "strides", view->strides, view->rank);
  const struct {
    const char *name;
    unsigned value;
  } flags[] = {{"axes", view->axes},
               {"op", 1U << spec->op},
               {"dtype", 1U << spec->dtype},
               {"is_max", nf_op_is_max(spec->op)}};
  for (int i = 0; i < NF_COUNT(flags); i++)
    if (nf_mentions(call, flags[i].name))
      fprintf(out, "  const unsigned %s = %u;\n", flags[i].name, flags[i].value);
}

// A sanitizer sees a wild read only if it leaves the allocation, so there is no padding for one.
static void put_input(FILE *out, const nf_input *input, bool is_sanitized) {
  const nf_format *f = nf_spec_format(&input->spec);
  const nf_view *view = &input->spec.view;
  const int64_t pad = is_sanitized ? 0 : NF_PAD_BYTES / f->size, origin = nf_view_origin(view);
  fprintf(
      out,
      "\n  // The input, amid values that would win if they were read.\n"
      "  const size_t input_count = %" PRId64 ", input_start = %" PRId64 ";\n"
      "  bits *input = (bits *)malloc(input_count * sizeof(bits)), *first = input + input_start;\n"
      "  for (size_t i = 0; i < input_count; i++)\n    input[i] = 0x%" PRIx64 ";\n",
      nf_view_span(view) + 2 * pad, pad + origin, nf_input_poison(&input->spec));
  fputs("  for (int64_t i = 0; i < rows * n; i++) {\n", out);
  if (has_gaps(view))
    fputs("    int64_t at = 0;\n    for (int64_t d = 0, rest = i; d < rank; rest /= shape[d++])\n"
          "      at += rest % shape[d] * strides[d];\n    first[at]",
          out);
  else if (origin > view->offset)
    fprintf(out, "    first[i - %" PRId64 "]", origin - view->offset);
  else
    fputs("    first[i]", out);
  fprintf(out, " = 0x%" PRIx64 "; // %s\n  }\n", input->fill, nf_number_print(f, input->fill).text);
  for (int64_t i = 0; i < input->mark_count; i++) {
    const nf_mark *mark = &input->marks[i];
    fprintf(out, "  first[%" PRId64 "] = 0x%" PRIx64 "; // ",
            nf_view_address(view, mark->position) - origin, mark->bits);
    nf_put_element_name(out, view, mark->position);
    fprintf(out, " = %s\n", nf_number_print(f, mark->bits).text);
  }
}

static void put_call(FILE *out, const char *call, nf_kind kind) {
  fprintf(out,
          "\n  // The outputs, between guards.\n"
          "  const size_t guard = %d, output_count = guard + rows + guard;\n"
          "  bits *values = (bits *)malloc(output_count * sizeof(bits));\n"
          "  repro_index *indices = (repro_index *)malloc(output_count * sizeof(repro_index));\n"
          "  memset(values, 0x%x, output_count * sizeof(bits));\n"
          "  memset(indices, 0x%x, output_count * sizeof(repro_index));\n\n"
          "  element *sent_input = (element *)repro_send(input, input_count * sizeof(bits));\n"
          "  element *sent_values = (element *)repro_send(values, output_count * sizeof(bits));\n"
          "  repro_index *sent_indices = (repro_index *)repro_send(indices, output_count * "
          "sizeof(repro_index));\n"
          "  {\n"
          "    const element *x = sent_input + input_start;\n"
          "    element *value = sent_values + guard;\n"
          "    repro_index *index = sent_indices + guard;\n",
          NF_GUARD_BYTES, NF_POISON_BYTE, NF_POISON_BYTE);
  if (!nf_mentions(call, "value") || !nf_mentions(call, "index"))
    fputs("    (void)value, (void)index;\n", out);
  for (const char *line = call; *line; line += strcspn(line, "\n"), line += *line == '\n')
    fprintf(out, "    %.*s\n", (int)strcspn(line, "\n"), line);
  fputs("  }\n"
        "  repro_fetch(values, sent_values, output_count * sizeof(bits));\n"
        "  repro_fetch(indices, sent_indices, output_count * sizeof(repro_index));\n",
        out);
  if (kind == NF_INPUT_CHANGED)
    fputs("  bits *after = (bits *)malloc(input_count * sizeof(bits));\n"
          "  repro_fetch(after, sent_input, input_count * sizeof(bits));\n",
          out);
  else
    fputs("  repro_fetch(input, sent_input, input_count * sizeof(bits));\n", out);
}

static void put_result_check(FILE *out, const nf_finding *f) {
  const nf_witness *w = &f->witness;
  const nf_spec *spec = &nf_case_input(&w->c)->spec;
  const bool has_value = nf_op_has_value(spec->op), has_index = nf_op_has_index(spec->op);
  if (has_value)
    fprintf(out, "  const bits got = values[guard + %" PRId64 "];\n", w->failure.slice);
  if (has_index)
    fprintf(out, "  const int64_t got_index = indices[guard + %" PRId64 "];\n", w->failure.slice);
  if (w->failure.verdict.kind == NF_UNSTABLE) {
    const char *both = has_index ? has_value ? "got * 1000003ULL + got_index" : "got_index" : "got";
    fprintf(out,
            "  static uint64_t calls, first_result;\n  if (calls++ == 0)\n    first_result = %s;\n"
            "  ok = first_result == (uint64_t)(%s);\n",
            both, both);
  } else {
    fputs("  ok = ", out);
    nf_put_allowed(out, f);
    fputs(";\n", out);
  }
  char *expected = w->failure.verdict.kind == NF_UNSTABLE
                       ? nf_strdup("the result of the first call")
                       : nf_describe_expected(w, &f->target->subject.contract);
  fputs("  if (!ok) {\n    printf(\"expected  %s\\ngot      \", ", out);
  nf_put_c_string(out, expected);
  fputs(");\n", out);
  free(expected);
  if (has_value && (nf_spec_format(spec)->size >= 4 || f->target->source.language == NF_CUDA))
    fputs("    element number;\n    memcpy((void *)&number, &got, sizeof got);\n"
          "    printf(\" %.17g\", (double)number);\n",
          out);
  if (has_value)
    fputs("    printf(\" (bits 0x%llx)\", (unsigned long long)got);\n", out);
  if (has_index)
    fputs("    printf(\" at %lld\", (long long)got_index);\n", out);
  fputs("    printf(\"\\n\");\n  }\n", out);
}

static void put_check(FILE *out, const nf_finding *f) {
  const nf_kind kind = f->witness.failure.verdict.kind;
  if (kind == NF_INPUT_CHANGED)
    fputs("  ok = memcmp(input, after, input_count * sizeof(bits)) == 0;\n  free(after);\n", out);
  else if (kind == NF_WRITE_OUTSIDE)
    fprintf(out,
            "  const uint64_t untouched = 0x%x * 0x0101010101010101ULL;\n"
            "  for (size_t i = 0; i < output_count; i++)\n"
            "    if (i < guard || i >= guard + rows)\n"
            "      ok &= values[i] == (bits)untouched && indices[i] == (repro_index)untouched;\n",
            NF_POISON_BYTE);
  else if (f->witness.failure.slice >= 0)
    put_result_check(out, f);
}

static void put_function(FILE *out, const nf_finding *f, int which) {
  const nf_input *input = &f->witness.c.calls[which];
  const bool is_judged = which == f->witness.c.before;
  if (is_judged)
    fputs("\nstatic int repro_call(void) {\n", out);
  else
    fprintf(out,
            "\n// The failure needs this call before it.\nstatic int repro_before_%d(void) {\n",
            which);
  put_names(out, &input->spec, &f->target->source);
  put_input(out, input, f->target->subject.setup.is_sanitized);
  if (f->target->subject.on_runner)
    fprintf(out,
            "#ifdef __NANFUZZ_RUNNER__\n  static uint32_t schedule = %" PRIu32
            "U;\n  nf_runner_seed(schedule++);\n#endif\n",
            input->spec.schedule);
  const nf_source *source = &f->target->source;
  char *call = source->is_call ? nf_sprintf("if (!" NF_CALL_FUNCTION
                                            "(x, rows, n, value, index, is_max))\n  exit(2);",
                                            nf_spec_format(&input->spec)->name)
                               : nf_strdup(source->call);
  put_call(out, call, is_judged ? f->witness.failure.verdict.kind : NF_PASS);
  free(call);
  fputs("\n  int ok = 1;\n", out);
  if (is_judged)
    put_check(out, f);
  fputs("  free(input);\n  free(values);\n  free(indices);\n  return ok;\n}\n", out);
}

static void put_leak_main(FILE *out, const nf_finding *f) {
  fputs("\n#include <malloc.h>\n\nstatic long long repro_bytes(void) {\n"
        "  long long resident = 0;\n  FILE *in = fopen(\"/proc/self/statm\", \"r\");\n"
        "  if (!in || fscanf(in, \"%*s %lld\", &resident) != 1)\n    exit(2);\n  fclose(in);\n"
        "  size_t available = 0, total = 0;\n",
        out);
  if (f->target->source.arch)
    fputs("  cudaMemGetInfo(&available, &total);\n", out);
  fprintf(out,
          "  return mallinfo2().uordblks + mallinfo2().hblkhd + 4096 * resident + (total - "
          "available);\n}\n\n"
          "int main(void) {\n  int spans = 0;\n  for (int span = 0; span < %d; span++) {\n"
          "    const long long before = repro_bytes();\n    for (int i = 0; i < %d; i++)\n      "
          "repro_call();\n"
          "    spans += repro_bytes() > before;\n  }\n"
          "  puts(spans < %d ? \"pass\" : \"FAIL: leak\");\n  return spans == %d;\n}\n",
          NF_LEAK_SPANS, f->witness.c.repeat / NF_LEAK_SPANS, NF_LEAK_SPANS, NF_LEAK_SPANS);
}

void nf_put_repro_program(FILE *out, const nf_finding *f) {
  const nf_case *c = &f->witness.c;
  const nf_kind kind = f->witness.failure.verdict.kind;
  fprintf(out, "\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n%s\n%s",
          kind == NF_HANG ? "#include <unistd.h>\n" : "",
          f->target->source.language == NF_CUDA ? cuda_memory : cpu_memory);
  if (f->target->subject.on_runner)
    fputs("#ifdef __NANFUZZ_RUNNER__\nextern \"C\" void nf_runner_seed(uint32_t);\n#endif\n", out);
  for (int i = 0; i <= c->before; i++)
    put_function(out, f, i);
  if (kind == NF_LEAK) {
    put_leak_main(out, f);
    return;
  }
  if (kind == NF_CRASH)
    fputs("\nstatic int repro_returned;\n"
          "static void repro_at_exit(void) { // the target may call exit(0)\n"
          "  if (!repro_returned)\n    _Exit(1);\n}\n",
          out);
  fputs("\nint main(void) {\n", out);
  if (kind == NF_CRASH)
    fputs("  atexit(repro_at_exit);\n", out);
  if (kind == NF_HANG)
    fprintf(out, "  alarm(%.0f); // ends the program if the call does not return\n",
            f->target->subject.setup.timeout + 0.5 +
                1e-6 * (double)(f->traits.length * f->traits.rows));
  for (int i = 0; i < c->before; i++)
    fprintf(out, "  repro_before_%d();\n", i);
  fputs("  int ok = repro_call();\n", out);
  if (c->repeat > 1)
    fprintf(out,
            "  for (int i = 1; ok && i < %d; i++) // it does not fail on every call\n    ok = "
            "repro_call();\n",
            c->repeat);
  if (kind == NF_CRASH)
    fputs("  repro_returned = 1;\n", out);
  fprintf(out, "  puts(ok ? \"pass\" : \"FAIL: %s\");\n  return !ok;\n}\n", nf_kinds[kind].name);
}
