#include "harness/target/statements.h"

#include "harness/base/json.h"
#include "harness/base/util.h"

// OpenCL has no type for bf16 and f8, so a kernel gets their bits.
static const struct {
  const char *host, *cuda, *opencl, *header;
} types[NF_DTYPE_COUNT] = {
    [NF_F32] = {"float", "float", "float"},
    [NF_F64] = {"double", "double", "double"},
    [NF_F16] = {"uint16_t", "__half", "half", "cuda_fp16.h"},
    [NF_BF16] = {"uint16_t", "__nv_bfloat16", "ushort", "cuda_bf16.h"},
    [NF_F8E4M3] = {"uint8_t", "__nv_fp8_e4m3", "uchar", "cuda_fp8.h"},
    [NF_F8E5M2] = {"uint8_t", "__nv_fp8_e5m2", "uchar", "cuda_fp8.h"},
    [NF_I8] = {"int8_t", "int8_t", "char"},
    [NF_I16] = {"int16_t", "int16_t", "short"},
    [NF_I32] = {"int32_t", "int32_t", "int"},
    [NF_I64] = {"int64_t", "int64_t", "long"},
    [NF_U8] = {"uint8_t", "uint8_t", "uchar"},
    [NF_U16] = {"uint16_t", "uint16_t", "ushort"},
    [NF_U32] = {"uint32_t", "uint32_t", "uint"},
    [NF_U64] = {"uint64_t", "uint64_t", "ulong"},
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

const char *const nf_index_type_names[] = {"i8",  "u8",  "i16", "u16", "i32",
                                           "u32", "i64", "u64", NULL};

static int index_number(nf_index_type type) {
  return 2 * __builtin_ctz((unsigned)nf_index_bits(type) / 8) + type.is_unsigned;
}

const char *nf_index_type_name(nf_index_type type) {
  return nf_index_type_names[index_number(type)];
}

const char *nf_index_c_type(nf_index_type type) {
  static const char *const names[] = {"int8_t",  "uint8_t",  "int16_t", "uint16_t",
                                      "int32_t", "uint32_t", "int64_t", "uint64_t"};
  return names[index_number(type)];
}

bool nf_index_type_parse(const char *text, nf_index_type *type, nf_error *error) {
  int number = 0;
  const bool ok = nf_choose(text, nf_index_type_names, &number, error);
  *type = (nf_index_type){8 << number / 2, number % 2};
  return ok;
}

// Writes the allocator of `scratch`, which grows and is kept between calls, like a workspace.
static void put_scratch(FILE *out, nf_language language) {
  static const struct way {
    const char *release, *fails_to_allocate, *fill;
  } host = {"free(held)", "!(held = aligned_alloc(256, (bytes + 255) / 256 * 256))", "memset"},
    cuda = {"cudaFree(held)", "cudaMalloc(&held, bytes)", "cudaMemset"},
    opencl = {"repro::release(held)", "!(held = repro::allocate(bytes))", "repro::fill"};
  const struct way *way = language == NF_CUDA ? &cuda : language == NF_OPENCL ? &opencl : &host;
  fprintf(out,
          "#include <stdlib.h>\n#include <string.h>\n"
          "static void *repro_scratch(size_t bytes) {\n"
          "  static void *held;\n  static size_t size;\n"
          "  if (bytes > size) {\n    %s;\n    size = %s ? 0 : bytes;\n"
          "    if (size)\n      %s(held, 0x7b, size);\n    else\n      held = NULL;\n"
          "  }\n  return held;\n}\n",
          way->release, way->fails_to_allocate, way->fill);
}

const char *nf_value_c_type(const nf_target_desc *target, const nf_spec *spec) {
  return nf_element_type(target->language, nf_value_dtype(target->setup.worker.value_type, spec));
}

void nf_put_argument_names(FILE *out, const nf_target_desc *target, const nf_spec *spec,
                           const char *call) {
  const nf_op_row *op = nf_ops[spec->op];
  const char *type = nf_element_type(target->language, spec->dtype);
  for (int i = 0; op->extras[i].name; i++) {
    const char *own =
        nf_is_of_indices(&op->extras[i]) ? nf_index_c_type(target->setup.worker.index_type) : type;
    if (op->extras[i].role != NF_STARTS && nf_mentions(call, op->extras[i].name))
      fprintf(out, "  const %s *const %s = (const %s *)repro_extras[%d];\n", own,
              op->extras[i].name, own, i);
  }
  for (int i = 0; op->params[i].name; i++) {
    const char *name = op->params[i].name;
    if (nf_mentions(call, name) && op->params[i].kind == NF_ELEMENT)
      fprintf(out, "  %s %s;\n  memcpy((void *)&%s, &repro_params[%d], sizeof %s);\n", type, name,
              name, i, name);
    else if (nf_mentions(call, name))
      fprintf(out, "  const int64_t %s = repro_params[%d];\n", name, i);
  }
}

static void put_call_function(FILE *out, const nf_target_desc *target, nf_dtype dtype,
                              const nf_origin *origin) {
  const char *call = target->statements, *type = nf_element_type(target->language, dtype);
  const nf_spec spec = {nf_first_bit(target->setup.limits.ops), dtype};
  fprintf(out,
          "static int " NF_CALL_FUNCTION
          "(const %s *x, int64_t rows, int64_t n, %s *value, %s *index, int is_max,\n"
          "    const void *const *repro_extras, const int64_t *repro_params) {\n"
          "  (void)x, (void)rows, (void)n, (void)value, (void)index, (void)is_max;\n"
          "  (void)repro_extras, (void)repro_params;\n",
          nf_formats[dtype].name, type, nf_value_c_type(target, &spec),
          nf_index_c_type(target->setup.worker.index_type));
  nf_put_argument_names(out, target, &spec, call);
  if (nf_mentions(call, "T") || nf_mentions(call, "element"))
    fprintf(out, "  typedef %s %s;\n", type, target->call ? "T" : "element");
  if (target->language == NF_CUDA && nf_mentions(call, "stream"))
    fputs("  const cudaStream_t stream = 0;\n", out);
  if (target->language == NF_OPENCL)
    fprintf(out, "  static repro::program repro_program(\"%s\");\n", types[dtype].opencl);
  if (nf_mentions(call, "scratch") || nf_mentions(call, "scratch_bytes"))
    fprintf(
        out,
        "  const int64_t scratch_bytes = (4 << 20) + %d * rows * (n + 2);\n"
        "  void *const scratch = repro_scratch(scratch_bytes);\n  if (!scratch)\n    return 0;\n",
        spec.op < NF_BASIC_COUNT ? 8 : 32);
  fputs("  {\n", out);
  if (origin) {
    fprintf(out, "#line %d ", origin->line);
    nf_put_c_string(out, origin->file);
    fputc('\n', out);
  }
  fprintf(out, "%s\n;}\n  return 1;\n}\n", call);
}

void nf_put_call_functions(FILE *out, const nf_target_desc *target, unsigned dtypes,
                           const nf_origin *origin) {
  const nf_op_row *op = nf_ops[nf_first_bit(target->setup.limits.ops)];
  static const char *const names[] = {"x", "rows", "n", "value", "index", "T", "stream", "scratch"};
  for (int i = 0; i < NF_COUNT(names); i++)
    fprintf(out, "#undef %s\n", names[i]);
  for (const nf_extra *e = op->extras; e->name; e++)
    fprintf(out, "#undef %s\n", e->name);
  for (const nf_param *p = op->params; p->name; p++)
    fprintf(out, "#undef %s\n%s", p->name, p->kind == NF_ELEMENT ? "#include <string.h>\n" : "");
  if (nf_mentions(target->statements, "scratch") ||
      nf_mentions(target->statements, "scratch_bytes"))
    put_scratch(out, target->language);
  for (int i = 0; i < NF_DTYPE_COUNT; i++)
    if ((dtypes >> i) & 1)
      put_call_function(out, target, (nf_dtype)i, origin);
}
