// A libFuzzer harness for each reader of users' files; ci/fuzz-readers chooses with --reader=NAME.
// Whatever nanfuzz also writes is written, and must then be read again.
#include "harness/base/text.h"
#include "harness/base/util.h"
#include "harness/case/case_file.h"
#include "harness/case/contract_file.h"
#include "harness/case/notation.h"
#include "harness/case/npy.h"
#include "harness/cli/project_file.h"
#include "harness/finding/known.h"
#include "harness/target/kernels.h"

#include <string.h>

static nf_error error;

// These give the text of what they read, or NULL.
static char *print(json_t *object) {
  char *text = object ? nf_json_print(object) : NULL;
  json_decref(object);
  return text;
}

static char *read_case(const char *data, size_t size) {
  json_t *object = nf_json_parse(data, size, &error);
  nf_case c;
  const bool ok = object && nf_case_from_json(object, &c, &error);
  json_decref(object);
  char *text = ok ? nf_case_print(&c) : NULL;
  if (ok)
    nf_case_free(&c);
  return text;
}

static char *read_contract(const char *data, size_t size) {
  nf_contract contract;
  char *copy = memcpy(nf_alloc(size + 1), data, size);
  json_t *written = nf_contract_parse(copy, &contract, &error);
  char *text = print(written ? nf_contract_to_json(&contract, written) : NULL);
  json_decref(written);
  free(copy);
  return text;
}

// An entry's case may be a path, and this must open no file of the machine's.
static bool names_a_file(const json_t *object) {
  const json_t *list = json_object_get(object, "findings");
  for (size_t i = 0; i < json_array_size(list); i++)
    if (json_is_string(json_object_get(json_array_get(list, i), "case")))
      return true;
  return false;
}

static char *read_known(const char *data, size_t size) {
  json_t *object = nf_json_parse(data, size, &error);
  nf_known known = {0};
  char *text =
      print(object && !names_a_file(object) && nf_known_from_json(&known, object, ".", &error)
                ? nf_known_to_json(&known)
                : NULL);
  nf_known_free(&known);
  json_decref(object);
  return text;
}

static char *read_npy(const char *data, size_t size) {
  nf_array array;
  if (!nf_npy_parse(data, size, NF_DTYPE_BF16 | NF_DTYPE_F8E4M3, &array, &error))
    return NULL;
  nf_case c = {{nf_array_input(&array, size % (1U << array.view.rank))}, .repeat = 1};
  char *text = nf_case_print(&c);
  nf_case_free(&c);
  return text;
}

static char *read_project(const char *data, size_t size) {
  nf_project_file_free(nf_project_parse(data, size, &error));
  return NULL;
}

static char *read_kernels(const char *data, size_t size) {
  char *copy = memcpy(nf_alloc(size + 1), data, size);
  nf_kernels kernels = size % 3 ? nf_find_kernels(copy, size % 2) : nf_find_triton_kernels(copy);
  nf_kernels_free(&kernels);
  free(copy);
  return NULL;
}

// The least call of a signature is sized, too. Its own text must parse again.
static char *read_signature(const char *data, size_t size) {
  static nf_signature signature;
  char *copy = memcpy(nf_alloc(size + 1), data, size);
  const bool ok = nf_signature_read(copy, &signature, &error);
  free(copy);
  nf_binding binding = {&signature};
  for (int i = 0; ok && i < signature.param_count; i++)
    binding.params[i] = (double)(size % 5);
  for (int t = 0; ok && t < signature.tensor_count; t++)
    nf_tensor_view(&binding, t);
  return ok ? nf_strdup(signature.text) : NULL;
}

char *read_ptx(const char *data, size_t size); // fuzz_ptx.c

static const struct {
  const char *option;
  char *(*read)(const char *, size_t), *(*read_again)(const char *, size_t);
} readers[] = {{"--reader=case", read_case, read_case},
               {"--reader=contract", read_contract, read_contract},
               {"--reader=known", read_known, read_known},
               {"--reader=npy", read_npy, read_case},
               {"--reader=project", read_project},
               {"--reader=kernels", read_kernels},
               {"--reader=signature", read_signature, read_signature},
               {"--reader=ptx", read_ptx}};
static int chosen;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  while (chosen < NF_COUNT(readers) &&
         (*argc < 2 || strcmp((*argv)[1], readers[chosen].option) != 0))
    chosen++;
  if (chosen == NF_COUNT(readers))
    abort();
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  error.text[0] = '\0';
  char *text = readers[chosen].read((const char *)data, size);
  char *again = text ? readers[chosen].read_again(text, strlen(text)) : NULL;
  if (text && !again) {
    fprintf(stderr, "what was written cannot be read: %s\n%s", error.text, text);
    abort();
  }
  free(text);
  free(again);
  return 0;
}
