#include "harness/target/adapter.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/target/compile.h"
#include "harness/target/opencl.h"

#include <ctype.h>

static const nf_origin own_call = {"the call that nanfuzz makes", 1};

// It never lets one kind of float pass for another.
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

// The second try takes long long for int64_t, a missing const, and other types for narrow floats;
// or for an op that is not basic, the outputs that are judged.
static void set_call(nf_source *source, const char *function, nf_dtype dtype, bool lenient) {
  free(source->head);
  free(source->call);
  source->head = nf_strdup("");
  if (source->op >= NF_BASIC_COUNT) {
    static const char *const outputs[] = {"", "value", "index", "value, index"};
    const unsigned own = nf_ops[source->op]->outputs;
    source->call = nf_sprintf("%s%s(%s, %s);", source->language == NF_C ? "" : "::", function,
                              nf_ops[source->op]->arguments,
                              outputs[!lenient                 ? own
                                      : source->outputs != own ? source->outputs
                                                               : NF_BOTH_OUTPUTS]);
  } else if (!lenient)
    source->call = nf_sprintf("%s%s(x, rows, n, value, index);",
                              source->language == NF_C ? "" : "::", function);
  else if (source->language != NF_C)
    source->call =
        nf_sprintf("::%s(repro_pointer<element>{x}, rows, n, repro_pointer<element>{value},\n"
                   "    repro_pointer<%s>{index});",
                   function, nf_index_c_type(source->index_type));
  else if (nf_formats[dtype].size >= 4)
    source->call = nf_sprintf("%s((element *)x, rows, n, value, %sindex);", function,
                              nf_index_bits(source->index_type) == 64 ? "(long long *)" : "");
  else
    source->call = nf_sprintf(
        "#define REPRO_TAKES(type) void (*)(const type *, int64_t, int64_t, type *, int64_t *)\n"
        "_Static_assert(_Generic(&%s, REPRO_TAKES(float): 0, REPRO_TAKES(double): 0,\n"
        "    REPRO_TAKES(uint16_t): 0, REPRO_TAKES(uint8_t): 0, default: 1), \"another dtype\");\n"
        "%s((void *)x, rows, n, (void *)value, index);",
        function, function);
}

void nf_put_user_file(FILE *out, const nf_source *source, unsigned dtypes, const char *include) {
  dtypes |= source->value_type.is_set ? 1U << source->value_type.dtype : 0;
  // A header before the file would defeat its feature macros. nvcc includes some anyway.
  const bool has_prelude =
      source->needs_prelude || (source->language == NF_CUDA && !source->is_call);
  if (has_prelude)
    nf_put_type_headers(out, source->language, dtypes);
  fprintf(out, "%s\n", source->head);
  if (source->language != NF_OPENCL)
    fprintf(out, "#define main repro_unused_main\n%s\n#undef main\n", include);
  if (!has_prelude)
    nf_put_type_headers(out, source->language, dtypes);
  if (strstr(source->call, "repro_pointer<"))
    fputs(lenient_pointer, out);
}

// module.c has its type.
static void put_entry(FILE *out, const nf_source *source, unsigned dtypes) {
  fprintf(
      out,
      "%s__attribute__((visibility(\"default\")))\n"
      "int nanfuzz_adapter(int nf_dtype, int nf_is_max, const void *x, int64_t rows, int64_t n,\n"
      "                    void *value, void *index, const void *const *nf_extras, const int64_t "
      "*nf_params, const char **nf_note) %s{\nint nf_ran = 1;\n",
      source->language == NF_C ? "" : "extern \"C\" ", source->language == NF_OPENCL ? "try " : "");
  for (int i = 0; i < NF_DTYPE_COUNT; i++) {
    const char *type = nf_element_type(source->language, (nf_dtype)i);
    if ((dtypes >> i) & 1)
      fprintf(
          out,
          "if (nf_dtype == %d)\nnf_ran = " NF_CALL_FUNCTION
          "((const %s *)x, rows, n, (%s *)value, (%s *)index, nf_is_max, nf_extras, nf_params);\n",
          i, nf_formats[i].name, type,
          nf_source_value_type(source, &(nf_spec){source->op, (nf_dtype)i}),
          nf_index_c_type(source->index_type));
  }
  fputs(source->language == NF_CUDA ? "cudaError_t nf_error = cudaGetLastError();\n"
                                      "*nf_note = cudaGetErrorString(nf_error);\n"
                                    : "int nf_error = 0;\n*nf_note = \"out of memory\";\n",
        out);
  fputs("return nf_ran ? (int)nf_error : 2;\n}\n", out);
  if (source->language == NF_OPENCL)
    fputs("catch (const repro::stopped &nf_stopped) {\nstatic std::string nf_why;\n"
          "*nf_note = (nf_why = nf_stopped.why).c_str();\nreturn nf_stopped.how;\n}\n",
          out);
}

static char *adapter_text(const nf_source *source, unsigned dtypes, const nf_origin *origin) {
  nf_text text;
  FILE *out = nf_text_open(&text);
  char *include = nf_sprintf("#include \"%s\"", source->path);
  nf_put_user_file(out, source, dtypes, include);
  free(include);
  if (source->language == NF_C)
    fputs("#pragma GCC diagnostic error \"-Wincompatible-pointer-types\"\n"
          "#pragma GCC diagnostic error \"-Wimplicit-function-declaration\"\n"
          "#pragma GCC diagnostic error \"-Wint-conversion\"\n",
          out);
  nf_put_call_functions(out, source, dtypes, origin);
  fputs("#line 1 \"nanfuzz's adapter\"\n", out);
  put_entry(out, source, dtypes);
  return nf_text_close(&text);
}

static bool compile_adapter(const nf_source *source, unsigned dtypes, const nf_origin *origin,
                            const char *module, nf_error *error) {
  static const char *const endings[] = {
      [NF_C] = "c", [NF_CXX] = "cpp", [NF_CUDA] = "cu", [NF_OPENCL] = "cpp"};
  char *text = adapter_text(source, dtypes, origin), *folder = nf_folder_of(module);
  char *file = nf_sprintf("%s/adapter.%s", folder, endings[source->language]);
  nf_words options = {0};
  if (source->language == NF_OPENCL) {
    nf_words_add(&options, "-DNANFUZZ_IN_WORKER");
    nf_add_own_path(&options, "-I", "include");
  }
  bool ok = nf_write_file(folder, nf_base_name(file), text, error) &&
            nf_compile(source, file, &options, module, error);
  if (!ok && options.count && strstr(error->text, "CL/cl.h"))
    nf_error_set(error, NF_EXIT_CANNOT_TEST,
                 "a .cl file needs OpenCL's C headers; Debian has them in opencl-c-headers");
  nf_words_free(&options);
  free(text);
  free(folder);
  free(file);
  return ok;
}

bool nf_compile_call(nf_source *source, const char *call, nf_origin origin, unsigned dtypes,
                     const char *module, nf_error *error) {
  source->is_call = true;
  if (source->language == NF_OPENCL)
    return nf_opencl_adopt_call(source, call, error) &&
           compile_adapter(source, dtypes, &origin, module, error);
  source->head = nf_strdup("");
  source->call = nf_strdup(call);
  return compile_adapter(source, dtypes, &origin, module, error);
}

bool nf_compile_again(const nf_source *source, unsigned dtypes, const char *module,
                      nf_error *error) {
  return compile_adapter(source, dtypes, &own_call, module, error);
}

static bool is_in_call_alone(const char *messages) {
  const char *first = strstr(messages, "error:"), *call = strstr(messages, own_call.file);
  return call && (!first || call < first);
}

static bool try_function(nf_source *source, const char *function, unsigned dtypes, bool lenient,
                         const char *module, nf_error *error) {
  set_call(source, function, (nf_dtype)__builtin_ctz(dtypes), lenient);
  if (compile_adapter(source, dtypes, &own_call, module, error))
    return true;
  if (source->needs_prelude || source->language == NF_CUDA || error->status != NF_EXIT_BAD_INPUT ||
      lenient)
    return false;
  const bool is_in_call = is_in_call_alone(error->text);
  source->needs_prelude = !is_in_call;
  return !is_in_call && compile_adapter(source, dtypes, &own_call, module, error);
}

// A library is called as it is. Its repro declares the function, and links it.
static void declare_binary(nf_source *source, const char *function) {
  source->language = source->arch ? NF_CUDA : NF_C;
  source->head = nf_sprintf("%svoid %s(const void *, int64_t, int64_t, void *, %s *);\n",
                            source->arch ? "extern \"C\" " : "", function,
                            nf_index_c_type(source->index_type));
  source->call = nf_sprintf("%s(x, rows, n, value, index);", function);
  nf_words_add(&source->ldflags, "-L%s", source->folder);
  nf_words_add(&source->ldflags, "-l:%s", nf_base_name(source->path));
  nf_words_add(&source->ldflags, "-Xlinker");
  nf_words_add(&source->ldflags, "-rpath=%s", source->folder);
  free(source->path);
  source->path = NULL;
}

bool nf_compile_function(nf_source *source, const char *function, unsigned dtypes,
                         const char *module, nf_error *error) {
  bool is_name = isalpha((unsigned char)function[0]) || function[0] == '_';
  for (const char *p = function; *p; p++)
    is_name &= isalnum((unsigned char)*p) || strchr("_:<>, ", *p) ||
               (*p == '-' && memchr(function, '<', (size_t)(p - function)));
  if (!is_name)
    return nf_bad_input(error, "\"%s\" is not a function's name", function);
  if (source->language == NF_BINARY) {
    declare_binary(source, function);
    return true;
  }
  if (try_function(source, function, dtypes, false, module, error))
    return true;
  if (error->status != NF_EXIT_BAD_INPUT || !strstr(error->text, own_call.file))
    return false;
  nf_error *second = nf_alloc(sizeof *second);
  bool ok = try_function(source, function, dtypes, true, module, second);
  free(second);
  const bool is_one = __builtin_popcount(dtypes) == 1;
  const nf_dtype first = (nf_dtype)__builtin_ctz(dtypes);
  const char *type = is_one ? nf_element_type(source->language, first) : "T";
  if (!ok && source->op >= NF_BASIC_COUNT) {
    set_call(source, function, first, false);
    return nf_failed_in(error,
                        "for %s, with elements of %s, sizes of int64_t and indices of %s, nanfuzz "
                        "calls\n  %s\nand with that call",
                        nf_op_name(source->op), type, nf_index_c_type(source->index_type),
                        source->call);
  }
  return ok || nf_failed_in(error,
                            "for %s--dtype %s, nanfuzz calls\n  void %s(const %s *x, int64_t rows, "
                            "int64_t n, %s *value, %s *index)\nand with that call",
                            is_one ? "" : "each ", is_one ? nf_formats[first].name : "T", function,
                            type, type, nf_index_c_type(source->index_type));
}
