#include "harness/target/builds.h"

#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/base/util.h"
#include "harness/target/compile_commands.h"
#include "harness/target/source.h"

#include <fnmatch.h>

enum { NEWEST_MODELLED = 90 };

static bool matches(const char *word, const char *pattern) {
  return fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

// Whether the word at `i` is an option that names an architecture, or the value of one.
static bool is_about_architecture(const nf_words *flags, int i) {
#define OPTION "?(-)-@(arch|code|gencode|gpu-architecture|gpu-code|generate-code)"
  return matches(flags->items[i], OPTION "?(=*)") || (i && matches(flags->items[i - 1], OPTION));
#undef OPTION
}

static bool names_architecture(const nf_words *flags) {
  bool does = false;
  for (int i = 0; i < flags->count; i++)
    does |= is_about_architecture(flags, i);
  return does;
}

static void add_label(nf_target_desc *t, const char *label) {
  char *both = nf_sprintf("%s%s%s", t->build ? t->build : "", t->build ? ", " : "", label);
  free(t->build);
  t->build = both;
}

// nvcc is found as for any other target, since the database may be from a machine with a GPU.
static bool take_compiler(nf_target_desc *t, const char *compiler, nf_error *error) {
  const bool is_nvcc = nf_starts_with(nf_base_name(compiler), "nvcc");
  char *found = strchr(compiler, '/') ? nf_strdup(compiler) : nf_find_program(compiler);
  if (t->language == NF_C &&
      (is_nvcc ? nf_is_header(t->path) : strstr(nf_base_name(compiler), "++") != NULL))
    t->language = NF_CXX;
  const bool ok =
      (is_nvcc || t->language != NF_CUDA ||
       nf_cannot_test(error,
                      "its project compiles it with %s, and nanfuzz builds CUDA with nvcc alone; "
                      "set compile-commands to \"\" and give its flags",
                      compiler)) &&
      (is_nvcc || found ||
       nf_cannot_test(error, "its project compiles it with %s, which is not here", compiler));
  t->language = is_nvcc ? NF_CUDA : t->language;
  nf_set_text(&t->compiler, is_nvcc && !strchr(compiler, '/') ? "" : compiler);
  free(found);
  return ok;
}

// The user's flags come after the project's, so that they can override them.
static bool adopt(nf_target_desc *t, const nf_words *recorded, nf_error *error) {
  nf_words own = t->cflags, flags = {0};
  for (int i = 1; i < recorded->count; i++)
    if (!is_about_architecture(recorded, i) || !names_architecture(&own))
      nf_words_add(&flags, "%s", recorded->items[i]);
  t->cflags = (nf_words){0};
  const bool ok =
      nf_take_language(t, &flags, &t->cflags, error) && take_compiler(t, recorded->items[0], error);
  nf_words_extend(&t->cflags, &own);
  nf_words_free(&own);
  nf_words_free(&flags);
  return ok;
}

bool nf_add_recorded_builds(nf_catalog *catalog, nf_target_desc *t, nf_build_adder *add,
                            nf_error *error) {
  const char *database = t->compile_commands ? t->compile_commands : nf_find_compile_commands();
  nf_recorded_builds builds = {0};
  bool ok = !database || !*database || t->language >= NF_OPENCL ||
            nf_read_recorded_builds(&builds, database, t, error);
  for (int i = 0; ok && i < builds.count; i++) {
    nf_target_desc *copy = nf_target_copy(t);
    if (builds.count > 1)
      add_label(copy, builds.items[i].label);
    ok = adopt(copy, &builds.items[i].words, error) && add(catalog, copy, error);
    nf_target_free(copy);
  }
  ok = ok && (builds.count || add(catalog, t, error));
  nf_recorded_builds_free(&builds);
  return ok;
}

// The virtual architectures that the flags name, such as 90a, which decide what the source means.
static nf_words list_architectures(const nf_words *flags) {
  nf_words all = {0};
  for (int i = 0; i < flags->count; i++) {
    const char *word = flags->items[i], *name = strstr(word, "compute_");
    name = name ? name : strstr(word, "sm_");
    if (!name || !is_about_architecture(flags, i) || matches(word, "?(-)-?(gpu-)code=*") ||
        (i && matches(flags->items[i - 1], "?(-)-?(gpu-)code")))
      continue;
    name = strchr(name, '_') + 1;
    char *number = nf_sprintf("%.*s", (int)strspn(name, "0123456789af"), name);
    if (strtol(number, NULL, 10) <= NEWEST_MODELLED && !nf_words_have(&all, number))
      nf_words_add(&all, "%s", number);
    free(number);
  }
  return all;
}

bool nf_add_architectures(nf_catalog *catalog, nf_target_desc *t, nf_build_adder *add,
                          nf_error *error) {
  nf_words all =
      t->language == NF_CUDA && !t->arch ? list_architectures(&t->cflags) : (nf_words){0};
  bool ok = all.count > 1 || add(catalog, t, error);
  for (int i = 0; ok && all.count > 1 && i < all.count; i++) {
    nf_target_desc *copy = nf_target_copy(t);
    char *label = nf_sprintf("sm_%s", all.items[i]);
    add_label(copy, label);
    nf_words_add(&copy->cflags, "-DNANFUZZ_ARCHITECTURE=compute_%s", all.items[i]);
    ok = add(catalog, copy, error);
    free(label);
    nf_target_free(copy);
  }
  nf_words_free(&all);
  return ok;
}
