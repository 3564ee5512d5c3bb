#include "harness/target/description.h"

#include "harness/base/files.h"
#include "harness/base/util.h"

void nf_set_text(char **field, const char *text) {
  char *copy = text ? nf_strdup(text) : NULL;
  free(*field);
  *field = copy;
}

// The colon that ends the file's name, which has a dot in it; or NULL.
static char *function_colon(const char *selector) {
  const char *dot = strchr(nf_base_name(selector), '.');
  return dot ? strchr(dot, ':') : NULL;
}

// PLUGIN.cu/ENTRY names one target of a plug-in file.
static void trim_to_file(char *path) {
  for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    if (nf_is_file(path))
      return;
    *slash = '/';
  }
}

void nf_target_select(nf_target_desc *t, const char *operand) {
  char *selector = nf_strdup(operand);
  free(t->selector);
  t->selector = selector;
  char *at = strrchr(t->selector, '@');
  if (at && !strpbrk(at, "/.")) {
    *at = '\0';
    nf_set_text(&t->asked_device, at + 1);
  }
  nf_set_text(&t->file, t->selector);
  char *colon = function_colon(t->file);
  nf_set_text(&t->function, colon ? colon + 1 : NULL);
  if (colon)
    *colon = '\0';
  else
    trim_to_file(t->file);
  for (size_t end = strlen(t->selector); end > 1 && t->selector[end - 1] == '/'; end--)
    t->selector[end - 1] = '\0';
  nf_set_text(&t->name, t->selector);
}

bool nf_names_function(const char *operand) {
  nf_target_desc *t = nf_alloc(sizeof *t);
  nf_target_select(t, operand);
  const bool result = t->function != NULL;
  nf_target_free(t);
  return result;
}

char *nf_target_spelling(const nf_target_desc *target) {
  const int device = target->setup.worker.device;
  if (device >= NF_OPENCL_FIRST)
    return nf_sprintf("%s@opencl:%d", target->name, device - NF_OPENCL_FIRST);
  return nf_sprintf(device == NF_CPU ? "%s@cpu"
                    : device         ? "%s@cuda:%d"
                                     : "%s@cuda",
                    target->name, device);
}

#define TEXTS_OF(t)                                                                                \
  {                                                                                                \
    &(t)->name, &(t)->selector, &(t)->file, &(t)->function, &(t)->call, &(t)->asked_device,        \
        &(t)->asked_contract, &(t)->helpers[NF_REFERENCE], &(t)->helpers[NF_PREPARER],             \
        &(t)->helpers[NF_CHECK], &(t)->compile_commands, &(t)->unavailable, &(t)->summary,         \
        &(t)->version, &(t)->device, &(t)->gpu, &(t)->driver, &(t)->arch, &(t)->path,              \
        &(t)->folder, &(t)->head, &(t)->rewritten, &(t)->statements, &(t)->prebuilt,               \
        &(t)->compiler, &(t)->build                                                                \
  }

nf_target_desc *nf_target_copy(const nf_target_desc *target) {
  nf_target_desc *copy = memcpy(nf_alloc(sizeof *copy), target, sizeof *copy);
  char **const texts[] = TEXTS_OF(copy);
  for (int i = 0; i < NF_COUNT(texts); i++)
    *texts[i] = *texts[i] ? nf_strdup(*texts[i]) : NULL;
  copy->cflags = copy->ldflags = copy->inputs = (nf_words){0};
  nf_words_extend(&copy->cflags, &target->cflags);
  nf_words_extend(&copy->ldflags, &target->ldflags);
  nf_words_extend(&copy->inputs, &target->inputs);
  json_incref(copy->contract);
  return copy;
}

void nf_target_clear(nf_target_desc *target) {
  char **const texts[] = TEXTS_OF(target);
  for (int i = 0; i < NF_COUNT(texts); i++)
    free(*texts[i]);
  nf_words_free(&target->cflags);
  nf_words_free(&target->ldflags);
  nf_words_free(&target->inputs);
  json_decref(target->contract);
}

void nf_target_free(nf_target_desc *target) {
  nf_target_clear(target);
  free(target);
}
