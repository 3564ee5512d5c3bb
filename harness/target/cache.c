#include "harness/target/cache.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/target/reads.h"
#include "harness/target/toolkit.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

// An entry is a file: a line with a fingerprint, a line for each file that the build read or
// looked for, a NUL and the module.
enum { FORMAT = 2, MOST_HASHED_BYTES = 16 << 20, MOST_IDLE_DAYS = 14 };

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

// Where the compilers are. A search of PATH is not among a build's reads.
static uint64_t mix_compilers(uint64_t hash, const nf_build *b) {
  const char *const programs[] = {
      b->command->items[0], "cc", "c++", "gcc", "g++", "clang", "clang++", "ld"};
  for (int i = 0; i <= NF_COUNT(programs); i++) {
    char *path = i < NF_COUNT(programs) ? nf_find_program(programs[i]) : nf_find_nvcc();
    char *real = path ? realpath(path, NULL) : NULL;
    hash = mix_text(hash, real ? real : "");
    free(real);
    free(path);
  }
  return hash;
}

// Hashes all that is known before the command runs, except the temporary folder's name.
static uint64_t key_of(const nf_build *b) {
  static const char *const variables[] = {"CPATH",
                                          "C_INCLUDE_PATH",
                                          "CPLUS_INCLUDE_PATH",
                                          "LIBRARY_PATH",
                                          "NVCC_PREPEND_FLAGS",
                                          "NVCC_APPEND_FLAGS",
                                          "NVCC_CCBIN",
                                          "COMPILER_PATH",
                                          "GCC_EXEC_PREFIX",
                                          "CCC_OVERRIDE_OPTIONS",
                                          "LD_RUN_PATH"};
  char *work = nf_folder_of(b->module);
  uint64_t hash = 0;
  for (char *const *word = b->command->items; *word; word++)
    hash = !nf_starts_with(*word, work)    ? mix_text(hash, *word)
           : strcmp(*word, b->module) != 0 ? mix_file(hash, *word)
                                           : hash;
  for (int i = 0; i < NF_COUNT(variables); i++) {
    const char *value = getenv(variables[i]);
    hash = mix_text(hash, value ? value : "");
  }
  free(work);
  return mix_compilers(hash, b);
}

static uint64_t fingerprint(const nf_words *files, const void *module, size_t size) {
  uint64_t hash = XXH3_64bits(module, size);
  for (int i = 0; i < files->count; i++)
    hash = mix_file(hash, files->items[i]);
  return hash;
}

static void add_lines(nf_words *words, char *text) {
  char *rest = NULL;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
    nf_words_add(words, "%s", line);
}

static bool fetch(const nf_build *b, const char *entry) {
  nf_error ignored;
  nf_words files = {0};
  size_t size = 0;
  char *bytes = nf_read_file(entry, SIZE_MAX, &size, &ignored), *list = NULL;
  const size_t start = bytes ? strlen(bytes) + 1 : 0;
  bool ok = bytes && start < size;
  if (ok) {
    const uint64_t stored = strtoull(bytes, &list, 16);
    add_lines(&files, list);
    char *work = nf_folder_of(b->module);
    ok = stored == fingerprint(&files, bytes + start, size - start) &&
         nf_write_bytes(work, nf_base_name(b->module), bytes + start, size - start, &ignored);
    free(work);
  }
  if (ok)
    utimensat(AT_FDCWD, entry, NULL, 0);
  nf_words_free(&files);
  free(bytes);
  return ok;
}

// False if a file has changed since it was read, or if the log lacks the source: then the compiler
// did not write to it.
static bool list_reads(const nf_build *b, json_t *reads, nf_words *files) {
  const char *path;
  json_t *stamp;
  bool has_source = false;
  json_object_foreach(reads, path, stamp) {
    if (nf_differs_from_stamp(path, json_string_value(stamp)))
      return false;
    has_source |= !nf_stamp_is_missing(json_string_value(stamp)) &&
                  (nf_ends_with(path, b->target->path && b->target->language != NF_OPENCL
                                          ? nf_base_name(b->target->path)
                                          : "/stdint.h"));
    nf_words_add(files, "%s", path);
  }
  return has_source;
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

static void store(const nf_build *b, const char *entry, const nf_words *files) {
  nf_error ignored;
  size_t size = 0;
  char *module = nf_read_file(b->module, SIZE_MAX, &size, &ignored), *folder = nf_folder_of(entry);
  if (module) {
    nf_text text;
    fprintf(nf_text_open(&text), "%016" PRIx64 "\n", fingerprint(files, module, size));
    for (int i = 0; i < files->count; i++)
      fprintf(text.out, "%s\n", files->items[i]);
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

static bool run_and_store(const nf_build *b, const char *entry, nf_finished *run, nf_error *error) {
  char *work = nf_folder_of(b->module), *log = nf_sprintf("%s.reads", b->module);
  nf_words settings = {0}, files = {0};
  nf_words_add(&settings, "TMPDIR=%s", work);
  if (entry)
    nf_reads_begin(log, &settings);
  const bool ok = nf_run_with(b->command, &settings, run, error);
  json_t *reads = nf_reads_load(log);
  if (entry && ok && !run->wait_status && list_reads(b, reads, &files))
    store(b, entry, &files);
  unlink(log);
  json_decref(reads);
  nf_words_free(&settings);
  nf_words_free(&files);
  free(log);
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
