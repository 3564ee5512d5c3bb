#include "harness/target/adapter.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/target/compile.h"
#include "harness/target/nvrtc_source.h"
#include "harness/target/opencl.h"
#include "harness/target/parameters.h"

#include <ctype.h>

static const nf_origin own_call = {"the call that nanfuzz makes", 1};

// Text for the adapter. The conversion never lets one float type pass for another.
static const char lenient_pointer[] =
    "#include <type_traits>\n"
    "// Converts to a pointer to another spelling of the same thing.\n"
    "template <class Held> struct repro_pointer {\n"
    "  const Held *held;\n"
    "  template <class Asked, class = std::enable_if_t<sizeof(Asked) == sizeof(Held) &&\n"
    "      (std::is_same<std::remove_cv_t<Asked>, Held>::value || std::is_unsigned<Asked>::value "
    "||\n"
    "       (std::is_integral<Held>::value && (std::is_integral<Asked>::value || sizeof(Held) < "
    "4)))>>\n"
    "  operator Asked *() const { return (Asked *)held; }\n"
    "};\n";

// A pointer whose declared type is known to be the tensor's is converted, as its spelling or its
// const may differ. Any other is left for the compiler to check.
static char *call_with_names(const nf_target_desc *target, nf_op op, nf_dtype dtype) {
  const nf_spec spec = nf_spec_within(&target->setup.limits, op, dtype);
  nf_parameters *all = nf_alloc(sizeof *all);
  nf_arguments a;
  nf_text text;
  nf_match_parameters(target, nf_signature_of(&spec), all);
  nf_target_arguments(target, dtype, &a);
  fprintf(nf_text_open(&text), "%s%s(", target->language == NF_C ? "" : "::", target->function);
  for (const nf_parameter *p = all->items; p < all->items + all->count; p++) {
    const nf_tensor *t = a.tensors;
    while (t + 1 < a.tensors + a.tensor_count && strcmp(t->name, p->name) != 0)
      t++;
    const bool converts = strcmp(t->name, p->name) == 0 && p->type == (int)t->dtype &&
                          (nf_bit_count(target->setup.limits.dtypes) == 1 ||
                           nf_signature_of(&spec)->tensors[t->declared].type < NF_TYPE_T);
    fputs(p > all->items ? ", " : "", text.out);
    if (converts && target->language != NF_C)
      fprintf(text.out, "repro_pointer<%s>{%s}", nf_tensor_c_type(target->language, t), p->name);
    else
      fprintf(text.out, "%s%s", converts ? "(void *)" : "", p->name);
  }
  fputs(");", text.out);
  free(all);
  return nf_text_close(&text);
}

// Writes the call of a plain function. A `lenient` call accepts long long for int64_t, a missing
// const, and other types for narrow floats; past the basic ops, it passes the judged outputs.
static void set_call(nf_target_desc *target, bool lenient) {
  const char *function = target->function;
  const nf_dtype dtype = (nf_dtype)nf_first_bit(target->setup.limits.dtypes);
  const nf_op op = nf_first_bit(target->setup.limits.ops);
  free(target->head);
  free(target->statements);
  target->head = nf_strdup("");
  if (nf_has_named_sizes(op)) {
    target->statements = call_with_names(target, op, dtype);
  } else if (op >= NF_BASIC_COUNT) {
    static const char *const outputs[] = {"", "value", "index", "value, index"};
    const unsigned own = nf_ops[op]->outputs;
    target->statements = nf_sprintf(
        "%s%s(%s, %s);", target->language == NF_C ? "" : "::", function, nf_ops[op]->arguments,
        outputs[!lenient                              ? own
                : target->setup.limits.outputs != own ? target->setup.limits.outputs
                                                      : NF_BOTH_OUTPUTS]);
  } else if (!lenient)
    target->statements = nf_sprintf("%s%s(x, rows, n, value, index);",
                                    target->language == NF_C ? "" : "::", function);
  else if (target->language != NF_C)
    target->statements =
        nf_sprintf("::%s(repro_pointer<element>{x}, rows, n, repro_pointer<element>{value},\n"
                   "    repro_pointer<%s>{index});",
                   function, nf_index_c_type(target->setup.worker.index_type));
  else if (nf_formats[dtype].size >= 4)
    target->statements =
        nf_sprintf("%s((element *)x, rows, n, value, %sindex);", function,
                   nf_index_bits(target->setup.worker.index_type) == 64 ? "(long long *)" : "");
  else
    target->statements = nf_sprintf(
        "#define REPRO_TAKES(type) void (*)(const type *, int64_t, int64_t, type *, int64_t *)\n"
        "_Static_assert(_Generic(&%s, REPRO_TAKES(float): 0, REPRO_TAKES(double): 0,\n"
        "    REPRO_TAKES(uint16_t): 0, REPRO_TAKES(uint8_t): 0, default: 1), \"another dtype\");\n"
        "%s((void *)x, rows, n, (void *)value, index);",
        function, function);
}

void nf_put_user_file(FILE *out, const nf_target_desc *target, unsigned dtypes,
                      const char *include) {
  dtypes = nf_all_dtypes(target, dtypes);
  // A header before the file would defeat its feature macros. nvcc includes some anyway.
  const bool has_prelude = target->needs_prelude || (target->language == NF_CUDA && !target->call);
  if (has_prelude)
    nf_put_type_headers(out, target->language, dtypes);
  fprintf(out, "%s\n", target->head);
  if (target->language != NF_OPENCL)
    fprintf(out, "#define main repro_unused_main\n%s\n#undef main\n",
            target->rewritten ? target->rewritten : include);
  if (!has_prelude)
    nf_put_type_headers(out, target->language, dtypes);
  if (strstr(target->statements, "repro_pointer<"))
    fputs(lenient_pointer, out);
}

// The signature must match the one that execute/module.c calls.
static void put_entry(FILE *out, const nf_target_desc *target, unsigned dtypes) {
  fprintf(out,
          "%s__attribute__((visibility(\"default\")))\n"
          "int nanfuzz_adapter(int nf_dtype, void *const *nf_tensors, const int64_t *nf_scalars,\n"
          "                    const char **nf_note) %s{\nint nf_ran = 1;\n",
          target->language == NF_C ? "" : "extern \"C\" ",
          target->language == NF_OPENCL ? "try " : "");
  for (int i = 0; i < NF_DTYPE_COUNT; i++)
    if ((dtypes >> i) & 1)
      fprintf(out, "if (nf_dtype == %d)\nnf_ran = " NF_CALL_FUNCTION "(nf_tensors, nf_scalars);\n",
              i, nf_formats[i].name);
  fputs(target->language == NF_CUDA ? "cudaError_t nf_error = cudaGetLastError();\n"
                                      "*nf_note = cudaGetErrorString(nf_error);\n"
                                    : "int nf_error = 0;\n*nf_note = \"out of memory\";\n",
        out);
  fputs("return nf_ran ? (int)nf_error : 2;\n}\n", out);
  if (target->language == NF_OPENCL)
    fputs("catch (const repro::stopped &nf_stopped) {\nstatic std::string nf_why;\n"
          "*nf_note = (nf_why = nf_stopped.why).c_str();\nreturn nf_stopped.how;\n}\n",
          out);
}

static char *adapter_text(const nf_target_desc *target) {
  const unsigned dtypes = (unsigned)target->setup.limits.dtypes;
  nf_text text;
  FILE *out = nf_text_open(&text);
  char *include = nf_sprintf("#include \"%s\"", target->path);
  nf_put_user_file(out, target, dtypes, include);
  free(include);
  if (target->language == NF_C)
    fputs("#pragma GCC diagnostic error \"-Wincompatible-pointer-types\"\n"
          "#pragma GCC diagnostic error \"-Wimplicit-function-declaration\"\n"
          "#pragma GCC diagnostic error \"-Wint-conversion\"\n",
          out);
  nf_put_call_functions(out, target, dtypes, target->call ? &target->call_origin : &own_call);
  fputs("#line 1 \"nanfuzz's adapter\"\n", out);
  put_entry(out, target, dtypes);
  return nf_text_close(&text);
}

bool nf_compile_adapter(const nf_target_desc *target, nf_error *error) {
  static const char *const endings[] = {
      [NF_C] = "c", [NF_CXX] = "cpp", [NF_CUDA] = "cu", [NF_OPENCL] = "cpp"};
  char *text = adapter_text(target), *folder = nf_folder_of(target->setup.worker.module);
  char *file = nf_sprintf("%s/adapter.%s", folder, endings[target->language]);
  nf_words inputs = {0};
  if (target->language == NF_OPENCL) {
    nf_words_add(&inputs, "-DNANFUZZ_IN_WORKER");
    nf_add_own_path(&inputs, "-I", "include");
  }
  nf_words_add(&inputs, "%s", file);
  bool ok =
      nf_write_file(folder, nf_base_name(file), text, error) && nf_compile(target, &inputs, error);
  if (!ok && target->language == NF_OPENCL && strstr(error->text, "CL/cl.h"))
    nf_error_set(error, NF_EXIT_CANNOT_TEST,
                 "a .cl file needs OpenCL's C headers; Debian has them in opencl-c-headers");
  nf_words_free(&inputs);
  free(text);
  free(folder);
  free(file);
  return ok;
}

bool nf_compile_call(nf_target_desc *target, nf_error *error) {
  if (target->language == NF_OPENCL)
    return nf_opencl_adopt_call(target, error) && nf_compile_adapter(target, error);
  target->head = nf_strdup("");
  target->statements = nf_strdup(target->call);
  while (!nf_compile_adapter(target, error))
    if (target->language != NF_CUDA || !nf_mark_device_functions(target, error->text))
      return false;
  return true;
}

static bool is_in_call_alone(const char *messages) {
  const char *first = strstr(messages, "error:"), *call = strstr(messages, own_call.file);
  return call && (!first || call < first);
}

static bool try_function(nf_target_desc *target, bool lenient, nf_error *error) {
  set_call(target, lenient);
  if (nf_compile_adapter(target, error))
    return true;
  if (target->needs_prelude || target->language == NF_CUDA || error->status != NF_EXIT_BAD_INPUT ||
      lenient)
    return false;
  const bool is_in_call = is_in_call_alone(error->text);
  target->needs_prelude = !is_in_call;
  return !is_in_call && nf_compile_adapter(target, error);
}

// A library is called as it is. Its repro declares the function, and links it.
static void declare_binary(nf_target_desc *target, const char *function) {
  target->language = target->arch ? NF_CUDA : NF_C;
  target->head = nf_sprintf("%svoid %s(const void *, int64_t, int64_t, void *, %s *);\n",
                            target->arch ? "extern \"C\" " : "", function,
                            nf_index_c_type(target->setup.worker.index_type));
  target->statements = nf_sprintf("%s(x, rows, n, value, index);", function);
  nf_words_add(&target->ldflags, "-L%s", target->folder);
  nf_words_add(&target->ldflags, "-l:%s", nf_base_name(target->path));
  nf_words_add(&target->ldflags, "-Xlinker");
  nf_words_add(&target->ldflags, "-rpath=%s", target->folder);
  target->includes_file = false;
}

bool nf_compile_function(nf_target_desc *target, nf_error *error) {
  const char *function = target->function;
  const nf_op op = nf_first_bit(target->setup.limits.ops);
  const unsigned dtypes = (unsigned)target->setup.limits.dtypes;
  bool is_name = isalpha((unsigned char)function[0]) || function[0] == '_';
  for (const char *p = function; *p; p++)
    is_name &= isalnum((unsigned char)*p) || strchr("_:<>, ", *p) ||
               (*p == '-' && memchr(function, '<', (size_t)(p - function)));
  if (!is_name)
    return nf_bad_input(error, "\"%s\" is not a function's name", function);
  if (target->language == NF_BINARY) {
    declare_binary(target, function);
    return true;
  }
  if (try_function(target, false, error))
    return true;
  if (error->status != NF_EXIT_BAD_INPUT || !strstr(error->text, own_call.file))
    return false;
  nf_error *second = nf_alloc(sizeof *second);
  bool ok = !nf_has_named_sizes(op) && try_function(target, true, second);
  free(second);
  const bool is_one = __builtin_popcount(dtypes) == 1;
  const nf_dtype first = (nf_dtype)__builtin_ctz(dtypes);
  const char *type = is_one ? nf_element_type(target->language, first) : "T";
  if (!ok && op >= NF_BASIC_COUNT) {
    set_call(target, false);
    return nf_failed_in(error,
                        "for %s, with elements of %s, sizes of int64_t and indices of %s, nanfuzz "
                        "calls\n  %s\nand with that call",
                        nf_op_name(op), type, nf_index_c_type(target->setup.worker.index_type),
                        target->statements);
  }
  return ok || nf_failed_in(error,
                            "for %s--dtype %s, nanfuzz calls\n  void %s(const %s *x, int64_t rows, "
                            "int64_t n, %s *value, %s *index)\nand with that call",
                            is_one ? "" : "each ", is_one ? nf_formats[first].name : "T", function,
                            type, type, nf_index_c_type(target->setup.worker.index_type));
}
