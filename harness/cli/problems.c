#include "harness/cli/problems.h"

#include "harness/base/files.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 4, MOST_FILE_BYTES = 4 << 20 };

// The number in the last group of the pattern's first match; 0 if it has no group, and -1 if there
// is no match.
static long match(const char *pattern, const char *text) {
  regex_t compiled;
  regmatch_t groups[4];
  if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE))
    abort();
  const size_t last = compiled.re_nsub;
  const bool matches = regexec(&compiled, text, 4, groups, 0) == 0;
  regfree(&compiled);
  return !matches ? -1 : last ? strtol(text + groups[last].rm_so, NULL, 10) : 0;
}

// As in level_1_problem_23_sample_0_kernel.py, 23_Softmax.py or l1_p23.py.
static long number_of(const char *path) {
  return match("(^|problem_?|_p)([0-9]+)[_.]", nf_base_name(path));
}
static long level_of(const char *path) { return match("^.*(level_?|/l)([0-9]+)[_/]", path); }

typedef bool file_test(const char *path, const char *text);

static bool is_problem(const char *path, const char *text) {
  (void)path;
  return match("^def +get_inputs\\>", text) >= 0;
}

// A solution that was cut off, or whose class has another name, is known by its file's name.
static bool is_solution(const char *path, const char *text) {
  return match("\\<ModelNew\\>", text) >= 0 ||
         (number_of(path) >= 0 &&
          (!is_problem(path, text) || match("sample_?[0-9]", nf_base_name(path)) >= 0));
}

static bool find(const char *folder, file_test *is_wanted, int depth, nf_words *paths,
                 nf_error *error) {
  nf_words names = {0};
  bool ok = nf_list_folder(folder, &names, error);
  for (int i = 0; ok && i < names.count; i++) {
    char *path = nf_sprintf("%s%s%s", folder, nf_ends_with(folder, "/") ? "" : "/", names.items[i]),
         *text = NULL;
    // A campaign folder holds copies of the solutions that failed.
    if (nf_is_folder(path) && depth < MOST_DEPTH && strcmp(names.items[i], "findings") != 0)
      ok = find(path, is_wanted, depth + 1, paths, error);
    else if (nf_ends_with(path, ".py"))
      ok = (text = nf_read_file(path, MOST_FILE_BYTES, NULL, error)) != NULL;
    if (text && is_wanted(path, text))
      nf_words_add(paths, "%s", path);
    free(text);
    free(path);
  }
  nf_words_free(&names);
  return ok;
}

static int by_version(const void *a, const void *b) {
  return strverscmp(*(char *const *)a, *(char *const *)b);
}

bool nf_find_solutions(const char *folder, nf_words *paths, nf_error *error) {
  const bool ok = find(folder, is_solution, 0, paths, error);
  if (paths->count)
    qsort(paths->items, (size_t)paths->count, sizeof *paths->items, by_version);
  return ok;
}

bool nf_find_problems(const char *folder, nf_words *paths, nf_error *error) {
  return find(folder, is_problem, 0, paths, error);
}

// A solution's own file may hold its problem too, but the model that wrote it may have changed it.
static int likeness(const char *solution, const char *problem) {
  const char *name = nf_base_name(solution), *other = nf_base_name(problem);
  const long number = number_of(solution), level = level_of(solution), own = level_of(problem);
  const bool is_beside =
      name - solution == other - problem && !strncmp(solution, problem, (size_t)(name - solution));
  const bool has_other_number =
      number >= 0 && number_of(problem) >= 0 && number_of(problem) != number;
  if (strcmp(solution, problem) == 0)
    return 1;
  if (has_other_number || (level >= 0 && own >= 0 && level != own))
    return 0;
  return 8 * (strcmp(name, other) == 0) + 4 * (number >= 0 && number == number_of(problem)) +
         2 * is_beside;
}

static bool holds_solution(const char *path) {
  nf_error ignored;
  char *text = nf_read_file(path, MOST_FILE_BYTES, NULL, &ignored);
  const bool is = text && is_solution(path, text);
  free(text);
  return is;
}

const char *nf_problem_for(const char *solution, const nf_words *problems) {
  const char *best = NULL;
  int most = 0;
  for (int i = 0; i < problems->count; i++) {
    int own = likeness(solution, problems->items[i]);
    own = own > 1 && holds_solution(problems->items[i]) ? 0 : own;
    best = own > most ? problems->items[i] : own == most ? NULL : best;
    most = own > most ? own : most;
  }
  return best;
}
