#include "harness/target/compile_commands.h"

#include "harness/base/files.h"
#include "harness/base/json.h"
#include "harness/base/util.h"
#include "harness/target/source.h"

#include <fnmatch.h>

const char *nf_find_compile_commands(void) {
  static const char *const places[] = {"compile_commands.json", "build/compile_commands.json"};
  for (int i = 0; i < NF_COUNT(places); i++)
    if (nf_is_file(places[i]))
      return places[i];
  return NULL;
}

static char *path_in(const json_t *entry, const char *path) {
  return path[0] == '/' ? nf_strdup(path)
                        : nf_sprintf("%s/%s", nf_text_at(entry, "directory"), path);
}

// How well an entry's flags suit the file at `real`: higher is better, and 0 is not at all.
static size_t nearness(const json_t *entry, const char *real, bool is_cuda) {
  char *path = path_in(entry, nf_text_at(entry, "file")), *other = realpath(path, NULL);
  size_t common = 0;
  while (other && real[common] && real[common] == other[common])
    common++;
  if (other && strcmp(real, other) == 0)
    common = SIZE_MAX;
  else if (!other || !nf_is_header(real) || nf_ends_with(other, ".cu") != is_cuda)
    common = 0;
  free(path);
  free(other);
  return common;
}

static bool is_one_of(const char *word, const char *patterns) {
  return fnmatch(patterns, word, FNM_EXTMATCH) == 0;
}

// Words in a response file take the place of its name.
static bool expand(const json_t *entry, const nf_words *words, nf_words *all, nf_error *error) {
  bool ok = true;
  for (int i = 0; ok && i < words->count; i++) {
    const char *word = words->items[i], *name = NULL;
    if (is_one_of(word, "@(--options-file|-optf)") && i + 1 < words->count)
      name = words->items[++i];
    else if (is_one_of(word, "@(--options-file=*|-optf=*|@*)"))
      name = word[0] == '@' ? word + 1 : strchr(word, '=') + 1;
    if (!name) {
      nf_words_add(all, "%s", word);
      continue;
    }
    char *path = path_in(entry, name), *text = nf_read_file(path, 16 << 20, NULL, error);
    ok = text && nf_words_split(all, text, error);
    free(path);
    free(text);
  }
  return ok;
}

// Outputs, warnings and architectures are left out: nanfuzz builds for the device that it tests.
static void keep_meaningful(const nf_words *all, nf_words *kept) {
#define WITH_VALUE                                                                                 \
  "-@(I|D|U|isystem|iquote|idirafter|include|ccbin|?(-)@(std|ftz|prec-div|prec-sqrt|fmad|"         \
  "default-stream|maxrregcount)|-@(include-path|define-macro|pre-include|compiler-bindir))"
  static const char with_value[] = WITH_VALUE, joined[] = WITH_VALUE "?*";
#undef WITH_VALUE
  static const char alone[] =
      "-@(O*|m@(arch|tune|fpmath)=*|m?(no-)@(sse|avx|fma|f16c|bmi)*|f?(no-)@(*-math?(-only|-"
      "optimizations)|signed-zeros|"
      "honor-*|?(un)signed-char|strict-aliasing|wrapv|permissive)|ffp-*|?(-)@(use_fast_math|expt-*|"
      "extended-lambda|allow-unsupported-compiler|forward-unknown-to-host-*))";
  for (int i = 1; i < all->count; i++) {
    const char *word = all->items[i];
    if (is_one_of(word, "-X@(compiler|ptxas|linker|cudafe|clang)")) {
      i++;
    } else if (is_one_of(word, with_value) && i + 1 < all->count) {
      nf_words_add(kept, "%s", word);
      nf_words_add(kept, "%s", all->items[++i]);
    } else if (is_one_of(word, joined) || is_one_of(word, alone)) {
      nf_words_add(kept, "%s", word);
    }
  }
}

static bool add_entry_flags(nf_words *flags, const json_t *entry, nf_error *error) {
  const json_t *arguments = json_object_get(entry, "arguments");
  nf_words words = {0}, all = {0}, kept = {0};
  for (size_t i = 0; i < json_array_size(arguments); i++)
    if (json_is_string(json_array_get(arguments, i)))
      nf_words_add(&words, "%s", json_string_value(json_array_get(arguments, i)));
  bool ok = (arguments || nf_words_split(&words, nf_text_at(entry, "command"), error)) &&
            (words.count ||
             nf_bad_input(error, "the entry for %s has no command", nf_text_at(entry, "file"))) &&
            expand(entry, &words, &all, error);
  keep_meaningful(&all, &kept);
  ok = ok && nf_adopt_flags(flags, &kept, nf_text_at(entry, "directory"), error);
  nf_words_free(&words);
  nf_words_free(&all);
  nf_words_free(&kept);
  return ok;
}

bool nf_add_recorded_flags(nf_words *flags, const char *database, const char *file, bool is_cuda,
                           nf_error *error) {
  json_t *entries = nf_json_load(database, error);
  if (!entries)
    return false;
  char *real = realpath(file, NULL);
  const json_t *best = NULL;
  for (size_t i = 0, most = 0; real && i < json_array_size(entries); i++) {
    const size_t score = nearness(json_array_get(entries, i), real, is_cuda);
    best = score > most ? json_array_get(entries, i) : best;
    most = score > most ? score : most;
  }
  const bool ok = (json_is_array(entries) || nf_bad_input(error, "it is not a list of commands")) &&
                  (!best || add_entry_flags(flags, best, error));
  json_decref(entries);
  free(real);
  return ok || nf_failed_in(error, "%s", database);
}
