#include "harness/target/cache.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/target/toolkit.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

// An entry is a file: a line with a fingerprint, a line for each input, a NUL and the module.
enum { FORMAT = 1, MOST_HASHED_BYTES = 16 << 20, MOST_IDLE_DAYS = 14 };

static char *cache_folder(void) {
  const char *own = getenv("NANFUZZ_CACHE"), *shared = getenv("XDG_CACHE_HOME"),
             *home = getenv("HOME");
  if (own)
    return *own ? nf_sprintf("%s/builds-%d", own, FORMAT) : NULL;
  if (shared && *shared)
    return nf_sprintf("%s/nanfuzz/builds-%d", shared, FORMAT);
  return home && *home ? nf_sprintf("%s/.cache/nanfuzz/builds-%d", home, FORMAT) : NULL;
}

static uint64_t mix_text(uint64_t hash, const char *text) {
  return XXH3_64bits_withSeed(text, strlen(text) + 1, hash);
}

// Hashes a file's contents; or, if it is large, its size and modification time.
static uint64_t mix_file(uint64_t hash, const char *path) {
  struct stat info;
  nf_error unread;
  size_t size = 0;
  char *bytes = nf_read_file(path, MOST_HASHED_BYTES, &size, &unread);
  if (bytes)
    hash = XXH3_64bits_withSeed(bytes, size, hash);
  else if (stat(path, &info) == 0)
    hash = XXH3_64bits_withSeed(&info.st_mtim, sizeof info.st_mtim, hash + (uint64_t)info.st_size);
  free(bytes);
  return hash * 3 + 1;
}

// The compilers that a command may come to run, and nanfuzz's own parts.
static void add_tools(nf_words *tools) {
  static const char *const programs[] = {"cc", "c++", "gcc", "g++", "clang", "clang++", "ld"};
  static const char *const parts[] = {"runner/build", "runner/exports.txt", "runner/nvcc-options",
                                      "runner/bin/translate"};
  for (int i = 0; i <= NF_COUNT(programs); i++) {
    char *path = i < NF_COUNT(programs) ? nf_find_program(programs[i]) : nf_find_nvcc();
    char *real = path ? realpath(path, NULL) : NULL;
    nf_words_add(tools, "%s", real ? real : "");
    free(real);
    free(path);
  }
  for (int i = 0; i < NF_COUNT(parts); i++)
    nf_add_own_path(tools, "", parts[i]);
}

// Adds the files that the command names, directly or with -L and -l.
static void add_named_files(const nf_build *b, nf_words *files) {
  char *const *words = b->command->items;
  for (int i = 0; words[i]; i++) {
    const char *after_sign = strchr(words[i], '=');
    const char *path = after_sign ? after_sign + 1 : words[i] + (words[i][0] == '@');
    if (nf_is_file(path) && strcmp(path, b->module) != 0)
      nf_words_add(files, "%s", path);
    for (int k = 0; words[k] && nf_starts_with(words[i], "-l"); k++) {
      const char *name = words[i][2] || !words[i + 1] ? words[i] + 2 : words[i + 1];
      if (nf_starts_with(words[k], "-L")) {
        nf_words_add(files, *name == ':' ? "%s/%s" : "%s/lib%s.a", words[k] + 2,
                     name + (*name == ':'));
        nf_words_add(files, "%s/lib%s.so", words[k] + 2, name);
      }
    }
  }
}

// Hashes all that is known before the command runs, except the temporary folder's name.
static uint64_t key_of(const nf_build *b) {
  static const char *const variables[] = {
      "CPATH",        "C_INCLUDE_PATH",     "CPLUS_INCLUDE_PATH",
      "LIBRARY_PATH", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
      "NVCC_CCBIN"};
  char *work = nf_folder_of(b->module);
  uint64_t hash = 0;
  nf_words files = {0};
  for (char *const *word = b->command->items; *word; word++)
    hash = mix_text(hash, nf_starts_with(*word, work) ? "" : *word);
  for (int i = 0; i < NF_COUNT(variables); i++) {
    const char *value = getenv(variables[i]);
    hash = mix_text(hash, value ? value : "");
  }
  add_tools(&files);
  for (int i = 0; i < files.count; i++)
    hash = mix_text(hash, files.items[i]);
  add_named_files(b, &files);
  for (int i = 0; i < files.count; i++)
    hash = mix_file(hash, files.items[i]);
  nf_words_free(&files);
  free(work);
  return hash;
}

// Hashes whether `folder` has a file that could shadow `header` on the include path.
static uint64_t mix_shadows(uint64_t hash, const char *folder, const char *header) {
  const char *end = header + strlen(header);
  for (int parts = 0; parts < 3 && (end = memrchr(header, '/', (size_t)(end - header))); parts++) {
    char *shadow = nf_sprintf("%s%s", folder, end);
    hash = hash * 3 + (access(shadow, F_OK) == 0);
    free(shadow);
  }
  return hash;
}

static uint64_t fingerprint(const nf_build *b, const nf_words *headers, const void *module,
                            size_t size) {
  const nf_words *flags = &b->target->cflags;
  uint64_t hash = XXH3_64bits(module, size);
  for (int i = 0; i < headers->count; i++) {
    hash = mix_shadows(mix_file(hash, headers->items[i]), b->target->folder, headers->items[i]);
    for (int k = 0; k < flags->count; k++)
      if (nf_starts_with(flags->items[k], "-I") || (k && nf_starts_with(flags->items[k - 1], "-i")))
        hash =
            mix_shadows(hash, flags->items[k] + 2 * (flags->items[k][0] == '-'), headers->items[i]);
  }
  return hash;
}

static void add_lines(nf_words *words, char *text) {
  char *rest = NULL;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
    nf_words_add(words, "%s", line);
}

static bool fetch(const nf_build *b, const char *entry) {
  nf_error ignored;
  nf_words headers = {0};
  size_t size = 0;
  char *bytes = nf_read_file(entry, SIZE_MAX, &size, &ignored), *list = NULL;
  const size_t start = bytes ? strlen(bytes) + 1 : 0;
  bool ok = bytes && start < size;
  if (ok) {
    const uint64_t stored = strtoull(bytes, &list, 16);
    add_lines(&headers, list);
    char *work = nf_folder_of(b->module);
    ok = stored == fingerprint(b, &headers, bytes + start, size - start) &&
         nf_write_bytes(work, nf_base_name(b->module), bytes + start, size - start, &ignored);
    free(work);
  }
  if (ok)
    utimensat(AT_FDCWD, entry, NULL, 0);
  nf_words_free(&headers);
  free(bytes);
  return ok;
}

// Lists each header once, leaving out temporary files. False if one is missing or is newer than the
// build: then the compiler's list was misread, or the file changed meanwhile.
static bool select_headers(nf_words *found, const char *work, struct timespec start,
                           nf_words *headers) {
  nf_words_sort(found);
  for (int i = 0; i < found->count; i++) {
    const char *path = found->items[i];
    struct stat info;
    if (nf_starts_with(path, work) || *path == '<' || nf_ends_with(path, ":") ||
        strcmp(path, "\n") == 0 || (i && strcmp(path, found->items[i - 1]) == 0))
      continue;
    if (stat(path, &info) != 0 || info.st_ctim.tv_sec > start.tv_sec ||
        (info.st_ctim.tv_sec == start.tv_sec && info.st_ctim.tv_nsec > start.tv_nsec))
      return false;
    nf_words_add(headers, "%s", path);
  }
  return true;
}

// With flags such as -MD, a compiler writes its dependencies elsewhere and our list is incomplete.
static bool is_complete(const nf_build *b, const nf_words *headers) {
  for (int i = 0; i < headers->count; i++)
    if (b->target->inputs.count ? nf_ends_with(headers->items[i], "nanfuzz/target.h")
                                : strcmp(headers->items[i], b->target->path) == 0)
      return true;
  return false;
}

static void remove_unused(const char *folder) {
  nf_error ignored;
  nf_words names = {0};
  nf_list_folder(folder, &names, &ignored);
  for (int i = 0; i < names.count; i++) {
    struct stat info;
    char *path = nf_sprintf("%s/%s", folder, names.items[i]);
    if (stat(path, &info) == 0 && time(NULL) - info.st_mtime > MOST_IDLE_DAYS * 86400)
      unlink(path);
    free(path);
  }
  nf_words_free(&names);
}

static void store(const nf_build *b, const char *entry, const nf_words *headers) {
  nf_error ignored;
  size_t size = 0;
  char *module = nf_read_file(b->module, SIZE_MAX, &size, &ignored), *folder = nf_folder_of(entry);
  if (module) {
    nf_text text;
    fprintf(nf_text_open(&text), "%016" PRIx64 "\n", fingerprint(b, headers, module, size));
    for (int i = 0; i < headers->count; i++)
      fprintf(text.out, "%s\n", headers->items[i]);
    fputc('\0', text.out);
    fwrite(module, 1, size, text.out);
    char *bytes = nf_text_close(&text);
    nf_write_bytes(folder, nf_base_name(entry), bytes, text.size, &ignored);
    remove_unused(folder);
    free(bytes);
  }
  free(module);
  free(folder);
}

// gcc and clang each have an environment variable that makes them list the files that they read. It
// reaches them through nvcc and the CPU runner's build script.
static bool run_and_store(const nf_build *b, const char *entry, nf_finished *run, nf_error *error) {
  nf_error ignored;
  struct timespec start;
  char *work = nf_folder_of(b->module), *by_clang = nf_sprintf("%s.headers", b->module);
  nf_words settings = {0}, found = {0}, headers = {0};
  nf_words_add(&settings, "SUNPRO_DEPENDENCIES=/dev/fd/%d", NF_FIRST_FD);
  nf_words_add(&settings, "CC_PRINT_HEADERS=1");
  nf_words_add(&settings, "CC_PRINT_HEADERS_FILE=%s", by_clang);
  nf_words_add(&settings, "TMPDIR=%s", work);
  clock_gettime(CLOCK_REALTIME, &start);
  const bool ok = nf_run_with(b->command, &settings, run, error);
  char *listed = nf_read_file(by_clang, SIZE_MAX, NULL, &ignored);
  if (listed)
    add_lines(&found, listed);
  if (entry && ok && !run->wait_status && nf_words_split(&found, run->answer, &ignored) &&
      select_headers(&found, work, start, &headers) && is_complete(b, &headers))
    store(b, entry, &headers);
  unlink(by_clang);
  nf_words_free(&settings);
  nf_words_free(&found);
  nf_words_free(&headers);
  free(listed);
  free(by_clang);
  free(work);
  return ok;
}

// NULL where the cache is turned off.
static char *entry_of(const nf_build *build) {
  char *folder = cache_folder(),
       *entry = folder ? nf_sprintf("%s/%016" PRIx64, folder, key_of(build)) : NULL;
  free(folder);
  return entry;
}

bool nf_take_from_cache(const nf_build *build) {
  char *entry = entry_of(build);
  const bool found = entry && fetch(build, entry);
  free(entry);
  return found;
}

bool nf_run_cached(const nf_build *build, nf_finished *finished, nf_error *error) {
  char *entry = entry_of(build);
  *finished = (nf_finished){0};
  const bool ok = (entry && fetch(build, entry)) || run_and_store(build, entry, finished, error);
  free(entry);
  return ok;
}
