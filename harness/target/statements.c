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

static nf_spec first_call(const nf_target_desc *target, nf_dtype dtype) {
  const nf_limits *limits = &target->setup.limits;
  nf_spec spec = nf_spec_within(limits, nf_first_bit(limits->ops), dtype);
  spec.view = nf_view_of_rows(1, 1);
  nf_spec_fit(&spec);
  return spec;
}

void nf_target_arguments(const nf_target_desc *target, nf_dtype dtype, nf_arguments *arguments) {
  const nf_spec spec = first_call(target, dtype);
  nf_arguments_of(&spec, nf_types_of(&target->setup.worker, &spec), arguments);
}

unsigned nf_all_dtypes(const nf_target_desc *target, unsigned dtypes) {
  nf_arguments a;
  nf_target_arguments(target, (nf_dtype)nf_first_bit(dtypes), &a);
  for (int i = 0; i < a.tensor_count + a.scalar_count; i++)
    dtypes |= 1U << (i < a.tensor_count ? a.tensors[i].dtype : a.scalars[i - a.tensor_count].dtype);
  return dtypes;
}

static const char *c_type(nf_language language, nf_dtype dtype, bool is_bool) {
  return !is_bool || language == NF_OPENCL ? nf_element_type(language, dtype)
         : language == NF_C                ? "_Bool"
                                           : "bool";
}

const char *nf_tensor_c_type(nf_language language, const nf_tensor *t) {
  return c_type(language, t->dtype, t->is_bool);
}

void nf_put_argument_names(FILE *out, nf_language language, const nf_spec *spec,
                           const nf_arguments *a) {
  for (const nf_tensor *t = a->tensors; t < a->tensors + a->tensor_count; t++)
    if (!nf_is_start(t, spec))
      fprintf(out, "  %s%s *%s = (%s *)repro_tensors[%td];\n  (void)%s;\n",
              t->is_output ? "" : "const ", nf_tensor_c_type(language, t), t->name,
              nf_tensor_c_type(language, t), t - a->tensors, t->name);
  for (const nf_scalar *s = a->scalars; s < a->scalars + a->scalar_count; s++)
    fprintf(out, "  %s %s;\n  __builtin_memcpy((void *)&%s, &repro_scalars[%td], sizeof %s);\n",
            c_type(language, s->dtype, s->is_bool), s->name, s->name, s - a->scalars, s->name);
}

// With named sizes it has 32 bytes for each element of the call's tensors.
static void put_scratch_names(FILE *out, const nf_spec *spec) {
  fputs("  const int64_t scratch_bytes = (4 << 20) + ", out);
  if (nf_has_named_sizes(spec->op))
    fputs("32 * repro_elements;\n", out);
  else
    fprintf(out, "%d * rows * (n + 2);\n", spec->op < NF_BASIC_COUNT ? 8 : 32);
  fputs("  void *const scratch = repro_scratch(scratch_bytes);\n  if (!scratch)\n    return 0;\n",
        out);
}

static void put_call_function(FILE *out, const nf_target_desc *target, nf_dtype dtype,
                              const nf_origin *origin) {
  const char *call = target->statements, *type = nf_element_type(target->language, dtype);
  const nf_spec spec = first_call(target, dtype);
  nf_arguments a;
  nf_target_arguments(target, dtype, &a);
  int first_output = 0;
  while (first_output + 1 < a.tensor_count && !a.tensors[first_output].is_output)
    first_output++;
  fprintf(out,
          "static int " NF_CALL_FUNCTION
          "(void *const *repro_tensors, const int64_t *repro_scalars) {\n",
          nf_formats[dtype].name);
  nf_put_argument_names(out, target->language, &spec, &a);
  if (nf_mentions(call, "T") || nf_mentions(call, "element"))
    fprintf(out, "  typedef %s %s;\n", type, target->call ? "T" : "element");
  if (target->language == NF_CUDA && nf_mentions(call, "stream"))
    fputs("  const cudaStream_t stream = 0;\n", out);
  if (target->language == NF_OPENCL)
    fprintf(out,
            "  static repro::program repro_program(\"%s\");\n"
            "  repro::tensors.assign(repro_tensors, repro_tensors + %d);\n",
            types[dtype].opencl, a.tensor_count);
  if (uses_scratch(call))
    put_scratch_names(out, &spec);
  fputs("  {\n", out);
  if (origin) {
    fprintf(out, "#line %d ", origin->line);
    nf_put_c_string(out, origin->file);
    fputc('\n', out);
  }
  fprintf(out, "%s\n;}\n", call);
  if (uses_scratch(call))
    fprintf(out, "  repro_guard((char *)scratch, scratch_bytes, (char *)repro_tensors[%d] - 1);\n",
            first_output);
  fputs("  return 1;\n}\n", out);
}

void nf_put_call_functions(FILE *out, const nf_target_desc *target, unsigned dtypes,
                           const nf_origin *origin) {
  nf_arguments a;
  nf_target_arguments(target, (nf_dtype)nf_first_bit(dtypes), &a);
  fputs("#undef T\n#undef stream\n#undef scratch\n", out);
  for (int i = 0; i < a.tensor_count + a.scalar_count; i++)
    fprintf(out, "#undef %s\n",
            i < a.tensor_count ? a.tensors[i].name : a.scalars[i - a.tensor_count].name);
  if (uses_scratch(target->statements))
    put_scratch(out, target->language);
  for (int i = 0; i < NF_DTYPE_COUNT; i++)
    if ((dtypes >> i) & 1)
      put_call_function(out, target, (nf_dtype)i, origin);
}
