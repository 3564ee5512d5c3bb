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

// Flags that cannot change what the code does: outputs, dependencies, warnings, debugging, and what
// nanfuzz decides for itself. The first kind has a value in the next word.
static const char idle_with_value[] =
    "-@(o|M[FTQJ]|t|odir|?(-)keep-dir|-output-@(file|directory)|-threads|Xcudafe|Xfatbin|Xnvlink|"
    "?(-)diag-@(suppress|warn|error)|-dependency-@(output|target-name)|-serialize-diagnostics)";
static const char idle[] =
    "-@(c|dc|S|E|-compile|-device-c|M|MM|?(M)MD|M[PG]|M[FTQ]?*|o?*|w|W|W[!alp]*|W[alp][!,]*|"
    "?(-)pedantic*|?(-)Werror*|-disable-warnings|g|g[0-9]*|g@(gdb|dwarf|split|line|no-|z)*|"
    "?(-)lineinfo|-generate-line-info|f?(no-)@(pic|PIC|pie|PIE|lto*|fat-lto*|sanitize*|profile*|"
    "coverage*|test-coverage|diagnostics*|color*|message-length*|pch*|module*|deps*)|-coverage|"
    "pg|pipe|v|H|?(-)save-temps*|?(-)keep|?(-)keep-dir=*|t[0-9]*|-threads=*|Xcudafe=*|Xfatbin=*|"
    "?(-)diag-*|?(-)dlto|?(-)rdc=*|-relocatable-device-code=*)";

// nvcc hands a list of flags on to the host compiler.
static void add_host_flags(nf_words *kept, char *list) {
  char *rest = NULL;
  for (char *flag = strtok_r(list, ", \"", &rest); flag; flag = strtok_r(NULL, ", \"", &rest))
    if (!is_one_of(flag, idle))
      nf_words_add(kept, "-Xcompiler=%s", flag);
}

static void keep_meaningful(const json_t *entry, const nf_words *all, int first, nf_words *kept) {
  char *file = path_in(entry, nf_text_at(entry, "file"));
  for (int i = first; i < all->count && all->items[i]; i++) {
    char *word = all->items[i], *next = all->items[i + 1], *path = path_in(entry, word);
    if (next && (is_one_of(word, idle_with_value) ||
                 (is_one_of(word, "?(-)-Werror") && is_one_of(next, "+([a-z])-+([a-z,-])"))))
      i++;
    else if (next && i + 3 < all->count && strcmp(word, "-Xclang") == 0 &&
             strcmp(next, "-include-pch") == 0)
      i += 3;
    else if (next && is_one_of(word, "-@(Xcompiler|-compiler-options)"))
      add_host_flags(kept, all->items[++i]);
    else if (is_one_of(word, "-@(Xcompiler|-compiler-options)=*"))
      add_host_flags(kept, strchr(word, '=') + 1);
    else if (next && is_one_of(word, "-X*([a-z])"))
      nf_words_add(kept, "%s", word), nf_words_add(kept, "%s", all->items[++i]);
    else if (!is_one_of(word, idle) && strcmp(word, "--") != 0 &&
             strcmp(nf_base_name(path), nf_base_name(file)) != 0)
      nf_words_add(kept, "%s", word);
    free(path);
  }
  free(file);
}

// A compiler that has moved, as in a database from another machine, is looked for by its name.
static void add_compiler(nf_words *words, const json_t *entry, const char *compiler) {
  char *path = path_in(entry, compiler);
  nf_words_add(words, "%s",
               strchr(compiler, '/') && nf_is_file(path) ? path : nf_base_name(compiler));
  free(path);
}

static bool read_entry(nf_words *build, const json_t *entry, nf_error *error) {
  const json_t *arguments = json_object_get(entry, "arguments");
  nf_words words = {0}, all = {0}, kept = {0};
  for (size_t i = 0; i < json_array_size(arguments); i++)
    if (json_is_string(json_array_get(arguments, i)))
      nf_words_add(&words, "%s", json_string_value(json_array_get(arguments, i)));
  bool ok = (arguments || nf_words_split(&words, nf_text_at(entry, "command"), error)) &&
            expand(entry, &words, &all, error);
  int at = 0;
  while (at < all.count &&
         is_one_of(nf_base_name(all.items[at]), "@(?(s)ccache|distcc|icecc|env|*=*)"))
    at++;
  ok = ok && (at < all.count ||
              nf_bad_input(error, "the entry for %s has no command", nf_text_at(entry, "file")));
  if (ok) {
    add_compiler(build, entry, all.items[at]);
    keep_meaningful(entry, &all, at + 1, &kept);
  }
  ok = ok && nf_adopt_flags(build, &kept, nf_text_at(entry, "directory"), error);
  nf_words_free(&words);
  nf_words_free(&all);
  nf_words_free(&kept);
  return ok;
}

// CMake defines NAME_EXPORTS for a shared library alone, which is no reason to test it twice.
static bool are_alike(const nf_words *a, const nf_words *b) {
  for (int i = 0; i < a->count; i++)
    if (!nf_words_have(b, a->items[i]) && !is_one_of(a->items[i], "-D*_EXPORTS"))
      return false;
  return true;
}

static bool add_build(nf_recorded_builds *builds, const json_t *entry, size_t number,
                      nf_error *error) {
  nf_words words = {0};
  bool is_new = read_entry(&words, entry, error), ok = is_new;
  for (int i = 0; is_new && i < builds->count; i++)
    is_new =
        !are_alike(&words, &builds->items[i].words) || !are_alike(&builds->items[i].words, &words);
  if (!is_new) {
    nf_words_free(&words);
    return ok;
  }
  builds->items = nf_realloc(builds->items, (size_t)(builds->count + 1) * sizeof *builds->items);
  builds->items[builds->count++] = (nf_recorded_build){
      words, *nf_text_at(entry, "output") ? nf_strdup(nf_text_at(entry, "output"))
                                          : nf_sprintf("entry %zu", number + 1)};
  return true;
}

// A relative directory starts from the database's own.
static void anchor(json_t *entry, const char *database) {
  char *path = nf_absolute(database), *folder = nf_folder_of(path),
       *directory = nf_sprintf("%s/%s", folder, nf_text_at(entry, "directory"));
  if (*nf_text_at(entry, "directory") != '/')
    json_object_set_new(entry, "directory", json_string_nocheck(directory));
  free(path);
  free(folder);
  free(directory);
}

bool nf_read_recorded_builds(nf_recorded_builds *builds, const char *database,
                             const nf_target_desc *target, nf_error *error) {
  json_t *entries = nf_json_load(database, error);
  if (!entries)
    return false;
  char *real = realpath(target->path, NULL);
  bool ok = json_is_array(entries) || nf_bad_input(error, "it is not a list of commands");
  size_t nearest = 0, most = 0;
  for (size_t i = 0; ok && real && i < json_array_size(entries); i++) {
    anchor(json_array_get(entries, i), database);
    const size_t score = nearness(json_array_get(entries, i), real, target->language == NF_CUDA);
    nearest = score > most ? i : nearest;
    most = score > most ? score : most;
    ok = score < SIZE_MAX || add_build(builds, json_array_get(entries, i), i, error);
  }
  ok = ok && (!most || builds->count ||
              add_build(builds, json_array_get(entries, nearest), nearest, error));
  json_decref(entries);
  free(real);
  return ok || nf_failed_in(error, "%s", database);
}

void nf_recorded_builds_free(nf_recorded_builds *builds) {
  for (int i = 0; i < builds->count; i++) {
    nf_words_free(&builds->items[i].words);
    free(builds->items[i].label);
  }
  free(builds->items);
}
