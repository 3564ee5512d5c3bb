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

// `scratch` grows and is kept between calls, like a workspace. It lies between guards, and a write
// to one is passed on to the guard before `value`. On the CPU runner, its bounds are checked
// instead.
static const char scratch_on_host[] =
    "#define REPRO_ALLOCATE(bytes) aligned_alloc(256, ((bytes) + 255) / 256 * 256)\n"
    "#define REPRO_RELEASE free\n#define REPRO_FILL memset\n"
    "static void repro_guard(char *scratch, size_t bytes, char *alarm) {\n"
    "  for (int i = 0; i < 2 * REPRO_GUARD; i++) {\n"
    "    char *at = i < REPRO_GUARD ? scratch - 1 - i : scratch + bytes + i - REPRO_GUARD;\n"
    "    if (alarm && *at != 0x7b)\n      *alarm = 0;\n    *at = 0x7b;\n  }\n}\n";
static const char scratch_in_cuda[] =
    "static void *repro_allocate(size_t bytes) {\n"
    "  void *memory;\n  return cudaMalloc(&memory, bytes) ? NULL : memory;\n}\n"
    "#define REPRO_ALLOCATE repro_allocate\n#define REPRO_RELEASE cudaFree\n"
    "#define REPRO_FILL(...) (cudaMemset(__VA_ARGS__), cudaDeviceSynchronize())\n"
    "#ifdef __NANFUZZ_RUNNER__\n#undef REPRO_GUARD\n#define REPRO_GUARD 0\n"
    "extern \"C\" void nf_ptx_resize(uint64_t, uint64_t);\n"
    "static void repro_guard(char *scratch, size_t bytes, char *) {\n"
    "  nf_ptx_resize((uint64_t)scratch, bytes);\n}\n#else\n"
    "static __global__ void repro_guard_kernel(char *scratch, size_t bytes, char *alarm) {\n"
    "  char *at = blockIdx.x ? scratch - 1 - threadIdx.x : scratch + bytes + threadIdx.x;\n"
    "  if (alarm && *at != 0x7b)\n    *alarm = 0;\n  *at = 0x7b;\n}\n"
    "static void repro_guard(char *scratch, size_t bytes, char *alarm) {\n"
    "  repro_guard_kernel<<<2, REPRO_GUARD>>>(scratch, bytes, alarm);\n}\n#endif\n";
static const char scratch_in_opencl[] =
    "#define REPRO_ALLOCATE repro::allocate\n#define REPRO_RELEASE repro::release\n"
    "#define REPRO_FILL repro::fill\n"
    "static void repro_guard(char *scratch, size_t bytes, char *alarm) {\n"
    "  for (char *guard : {scratch - REPRO_GUARD, scratch + bytes}) {\n"
    "    if (alarm && repro::read(guard, REPRO_GUARD) != std::string(REPRO_GUARD, 0x7b))\n"
    "      repro::fill(alarm, 0, 1);\n    repro::fill(guard, 0x7b, REPRO_GUARD);\n  }\n}\n";

static void put_scratch(FILE *out, nf_language language) {
  fprintf(out,
          "#include <stdlib.h>\n#include <string.h>\n#define REPRO_GUARD 1024\n%s"
          "static char *repro_scratch(size_t bytes) {\n"
          "  static char *held;\n  static size_t size;\n"
          "  if (bytes > size) {\n    REPRO_RELEASE(held);\n"
          "    held = (char *)REPRO_ALLOCATE(bytes + 2 * REPRO_GUARD);\n"
          "    size = held ? bytes : 0;\n    if (!held)\n      return NULL;\n"
          "    REPRO_FILL(held, 0x7b, size + 2 * REPRO_GUARD);\n  }\n"
          "  repro_guard(held + REPRO_GUARD, bytes, NULL);\n  return held + REPRO_GUARD;\n}\n",
          language == NF_CUDA     ? scratch_in_cuda
          : language == NF_OPENCL ? scratch_in_opencl
                                  : scratch_on_host);
}

static bool uses_scratch(const char *call) {
  return nf_mentions(call, "scratch") || nf_mentions(call, "scratch_bytes");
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
    fprintf(out,
            "  static repro::program repro_program(\"%s\");\n"
            "  repro::tensors = {x, value, index, repro_extras[0], repro_extras[1]};\n",
            types[dtype].opencl);
  if (uses_scratch(call))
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
  fprintf(out, "%s\n;}\n%s  return 1;\n}\n", call,
          uses_scratch(call) ? "  repro_guard((char *)scratch, scratch_bytes, (char *)value - 1);\n"
                             : "");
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
  if (uses_scratch(target->statements))
    put_scratch(out, target->language);
  for (int i = 0; i < NF_DTYPE_COUNT; i++)
    if ((dtypes >> i) & 1)
      put_call_function(out, target, (nf_dtype)i, origin);
}
