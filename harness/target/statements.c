#include "harness/target/statements.h"

#include "harness/base/json.h"
#include "harness/base/util.h"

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
  fputs("#include <stdint.h>\n", out);
  for (int i = 0; language == NF_CUDA && i < NF_DTYPE_COUNT; i++)
    if ((dtypes >> i) & 1 && types[i].header)
      fprintf(out, "#include <%s>\n", types[i].header);
}

static const char *const index_names[] = {"i8",  "u8",  "i16", "u16", "i32",
                                          "u32", "i64", "u64", NULL};

static int index_number(nf_index_type type) {
  return 2 * __builtin_ctz((unsigned)nf_index_bits(type) / 8) + type.is_unsigned;
}

const char *nf_index_type_name(nf_index_type type) { return index_names[index_number(type)]; }

const char *nf_index_c_type(nf_index_type type) {
  static const char *const names[] = {"int8_t",  "uint8_t",  "int16_t", "uint16_t",
                                      "int32_t", "uint32_t", "int64_t", "uint64_t"};
  return names[index_number(type)];
}

bool nf_index_type_parse(const char *text, nf_index_type *type, nf_error *error) {
  int number = 0;
  const bool ok = nf_choose(text, index_names, &number, error);
  *type = (nf_index_type){8 << number / 2, number % 2};
  return ok;
}

// It grows as needed, and is kept between calls, as a library's workspace is.
static void put_scratch(FILE *out, bool is_cuda) {
  fprintf(out,
          "#include <stdlib.h>\n#include <string.h>\n"
          "static void *repro_scratch(size_t bytes) {\n"
          "  static void *held;\n  static size_t size;\n"
          "  if (bytes > size) {\n    %s;\n    size = %s ? 0 : bytes;\n"
          "    if (size)\n      %s(held, 0x7b, size);\n    else\n      held = NULL;\n"
          "  }\n  return held;\n}\n",
          is_cuda ? "cudaFree(held)" : "free(held)",
          is_cuda ? "cudaMalloc(&held, bytes)"
                  : "!(held = aligned_alloc(256, (bytes + 255) / 256 * 256))",
          is_cuda ? "cudaMemset" : "memset");
}

static void put_call_function(FILE *out, const nf_source *source, nf_dtype dtype,
                              const nf_origin *origin) {
  const char *call = source->call, *type = nf_element_type(source->language, dtype);
  fprintf(out,
          "static int " NF_CALL_FUNCTION
          "(const %s *x, int64_t rows, int64_t n, %s *value, %s *index, int is_max) {\n"
          "  (void)x, (void)rows, (void)n, (void)value, (void)index, (void)is_max;\n",
          nf_formats[dtype].name, type, type, nf_index_c_type(source->index_type));
  if (nf_mentions(call, "T") || nf_mentions(call, "element"))
    fprintf(out, "  typedef %s %s;\n", type, source->is_call ? "T" : "element");
  if (source->language == NF_CUDA && nf_mentions(call, "stream"))
    fputs("  const cudaStream_t stream = 0;\n", out);
  if (nf_mentions(call, "scratch") || nf_mentions(call, "scratch_bytes"))
    fputs("  const int64_t scratch_bytes = (4 << 20) + 8 * rows * (n + 2);\n"
          "  void *const scratch = repro_scratch(scratch_bytes);\n  if (!scratch)\n    return 0;\n",
          out);
  fputs("  {\n", out);
  if (origin) {
    fprintf(out, "#line %d ", origin->line);
    nf_put_c_string(out, origin->file);
    fputc('\n', out);
  }
  fprintf(out, "%s\n;}\n  return 1;\n}\n", call);
}

void nf_put_call_functions(FILE *out, const nf_source *source, unsigned dtypes,
                           const nf_origin *origin) {
  static const char *const names[] = {"x", "rows", "n", "value", "index", "T", "stream", "scratch"};
  for (int i = 0; i < NF_COUNT(names); i++)
    fprintf(out, "#undef %s\n", names[i]);
  if (nf_mentions(source->call, "scratch") || nf_mentions(source->call, "scratch_bytes"))
    put_scratch(out, source->language == NF_CUDA);
  for (int i = 0; i < NF_DTYPE_COUNT; i++)
    if ((dtypes >> i) & 1)
      put_call_function(out, source, (nf_dtype)i, origin);
}
