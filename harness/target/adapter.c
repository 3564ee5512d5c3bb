// The wrapper around a user's row function. It includes the user's file, so the function may be
// static, overloaded, a template or in a namespace, and the compiler checks its signature.
#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/target/compile.h"

#include <ctype.h>

static const struct {
  const char *host, *cuda, *header;
} types[NF_DTYPE_COUNT] = {
    [NF_F32] = {"float", "float"},
    [NF_F64] = {"double", "double"},
    [NF_F16] = {"uint16_t", "__half", "cuda_fp16.h"},
    [NF_BF16] = {"uint16_t", "__nv_bfloat16", "cuda_bf16.h"},
    [NF_F8E4M3] = {"uint8_t", "__nv_fp8_e4m3", "cuda_fp8.h"},
    [NF_F8E5M2] = {"uint8_t", "__nv_fp8_e5m2", "cuda_fp8.h"},
};

const char *nf_element_type(nf_language language, nf_dtype dtype) {
  return language == NF_CUDA ? types[dtype].cuda : types[dtype].host;
}

void nf_put_type_headers(FILE *out, nf_language language, unsigned dtypes) {
  for (int i = 0; language == NF_CUDA && i < NF_DTYPE_COUNT; i++)
    if ((dtypes >> i) & 1 && types[i].header)
      fprintf(out, "#include <%s>\n", types[i].header);
}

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

// The second try takes long long for int64_t, a missing const, and other types for narrow floats.
static void set_call(nf_source *source, const char *function, nf_dtype dtype, bool lenient) {
  free(source->head);
  free(source->call);
  source->head = nf_strdup(lenient && source->language != NF_C ? lenient_pointer : "");
  if (!lenient)
    source->call = nf_sprintf("%s%s(x, rows, n, value, index);",
                              source->language == NF_C ? "" : "::", function);
  else if (source->language != NF_C)
    source->call =
        nf_sprintf("::%s(repro_pointer<element>{x}, rows, n, repro_pointer<element>{value},\n"
                   "    repro_pointer<int64_t>{index});",
                   function);
  else if (nf_formats[dtype].size >= 4)
    source->call = nf_sprintf("%s((element *)x, rows, n, value, (long long *)index);", function);
  else
    source->call = nf_sprintf(
        "#define REPRO_TAKES(type) void (*)(const type *, int64_t, int64_t, type *, int64_t *)\n"
        "_Static_assert(_Generic(&%s, REPRO_TAKES(float): 0, REPRO_TAKES(double): 0,\n"
        "    REPRO_TAKES(uint16_t): 0, REPRO_TAKES(uint8_t): 0, default: 1), \"another dtype\");\n"
        "%s((void *)x, rows, n, (void *)value, index);",
        function, function);
}

static char *adapter_text(const nf_source *source, nf_dtype dtype) {
  nf_text text;
  FILE *out = nf_text_open(&text);
  fputs("#include <stdint.h>\n", out);
  nf_put_type_headers(out, source->language, 1U << dtype);
  fprintf(out, "%s#define main repro_unused_main\n#include \"%s\"\n", source->head, source->path);
  if (source->language == NF_C)
    fputs("#pragma GCC diagnostic error \"-Wincompatible-pointer-types\"\n"
          "#pragma GCC diagnostic error \"-Wimplicit-function-declaration\"\n"
          "#pragma GCC diagnostic error \"-Wint-conversion\"\n",
          out);
  else
    fputs("extern \"C\"\n", out);
  fprintf(out,
          "__attribute__((visibility(\"default\")))\n"
          "int nanfuzz_adapter(const void *nf_x, int64_t rows, int64_t n, void *nf_value,\n"
          "                    int64_t *index, const char **nf_note) {\n"
          "typedef %s element;\n"
          "const element *x = (const element *)nf_x;\n"
          "element *value = (element *)nf_value;\n"
          "#line 1 \"the call that nanfuzz makes\"\n%s\n",
          nf_element_type(source->language, dtype), source->call);
  if (source->language == NF_CUDA)
    fputs("cudaError_t nf_error = cudaGetLastError();\n"
          "*nf_note = cudaGetErrorString(nf_error);\n"
          "return nf_error;\n}\n",
          out);
  else
    fputs("*nf_note = \"\";\nreturn 0;\n}\n", out);
  return nf_text_close(&text);
}

static bool try_adapter(nf_source *source, const char *function, nf_dtype dtype, bool lenient,
                        const char *module, nf_error *error) {
  static const char *const endings[] = {[NF_C] = "c", [NF_CXX] = "cpp", [NF_CUDA] = "cu"};
  set_call(source, function, dtype, lenient);
  char *text = adapter_text(source, dtype), *folder = nf_folder_of(module);
  char *file = nf_sprintf("%s/adapter.%s", folder, endings[source->language]);
  bool ok = nf_write_file(folder, nf_base_name(file), text, error) &&
            nf_compile(source, file, &(nf_words){0}, module, error);
  free(text);
  free(folder);
  free(file);
  return ok;
}

// A library is called as it is. Its repro declares the function, and links it.
static void declare_binary(nf_source *source, const char *function) {
  source->language = source->arch ? NF_CUDA : NF_C;
  source->head = nf_sprintf("%svoid %s(const void *, int64_t, int64_t, void *, int64_t *);\n",
                            source->arch ? "extern \"C\" " : "", function);
  source->call = nf_sprintf("%s(x, rows, n, value, index);", function);
  nf_words_add(&source->ldflags, "-L%s", source->folder);
  nf_words_add(&source->ldflags, "-l:%s", nf_base_name(source->path));
  nf_words_add(&source->ldflags, "-Xlinker");
  nf_words_add(&source->ldflags, "-rpath=%s", source->folder);
  free(source->path);
  source->path = NULL;
}

bool nf_compile_function(nf_source *source, const char *function, nf_dtype dtype,
                         const char *module, nf_error *error) {
  bool is_name = isalpha((unsigned char)function[0]) || function[0] == '_';
  for (const char *p = function; *p; p++)
    is_name &= isalnum((unsigned char)*p) || strchr("_:<>, ", *p);
  if (!is_name)
    return nf_bad_input(error, "\"%s\" is not a function's name", function);
  if (source->language == NF_BINARY) {
    declare_binary(source, function);
    return true;
  }
  if (try_adapter(source, function, dtype, false, module, error))
    return true;
  if (error->status != NF_EXIT_BAD_INPUT || !strstr(error->text, "the call that nanfuzz makes"))
    return false;
  nf_error *second = nf_alloc(sizeof *second);
  bool ok = try_adapter(source, function, dtype, true, module, second);
  free(second);
  const char *type = nf_element_type(source->language, dtype);
  return ok || nf_failed_in(error,
                            "for --dtype %s, nanfuzz calls\n  void %s(const %s *x, int64_t rows, "
                            "int64_t n, %s *value, int64_t *index)\nand with that call",
                            nf_formats[dtype].name, function, type, type);
}
