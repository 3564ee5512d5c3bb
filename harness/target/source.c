#include "harness/target/source.h"

#include "harness/base/files.h"
#include "harness/base/json.h"
#include "harness/base/util.h"

#include <ctype.h>

static const struct {
  const char *ending;
  nf_language language;
  bool is_header;
} endings[] = {{".c", NF_C},           {".cpp", NF_CXX},      {".cc", NF_CXX},
               {".cxx", NF_CXX},       {".cu", NF_CUDA},      {".cuh", NF_CUDA, true},
               {".so", NF_BINARY},     {".py", NF_PYTHON},    {".h", NF_C, true},
               {".hpp", NF_CXX, true}, {".hh", NF_CXX, true}, {".hxx", NF_CXX, true},
               {".inl", NF_CXX, true}, {".cl", NF_OPENCL}};

static int ending_of(const char *path) {
  for (int i = 0; i < NF_COUNT(endings); i++)
    if (nf_ends_with(path, endings[i].ending))
      return i;
  return -1;
}

bool nf_is_header(const char *path) {
  return ending_of(path) >= 0 && endings[ending_of(path)].is_header;
}

// A header's name does not say whether it is CUDA.
static bool holds_cuda(const char *path, const char *call, nf_error *error) {
  char *text = nf_read_file(path, 64 << 20, NULL, error);
  const bool is_cuda = (call && strstr(call, "<<<")) ||
                       (text && (strstr(text, "__global__") || strstr(text, "__device__")));
  free(text);
  return is_cuda;
}

static bool find_language(nf_target_desc *target, nf_error *error) {
  const int ending = ending_of(target->path);
  target->language = ending < 0 ? NF_BINARY : endings[ending].language;
  if (nf_is_header(target->path) && holds_cuda(target->path, target->call, error))
    target->language = NF_CUDA;
  return ending >= 0 || strstr(nf_base_name(target->path), ".so.") ||
         nf_bad_input(error,
                      "a target's file must end in .c, .cpp, .cu, .cl, .so or .py, or be a header");
}

bool nf_take_language(nf_target_desc *target, const nf_words *flags, nf_words *rest,
                      nf_error *error) {
  for (int i = 0; i < flags->count; i++) {
    int language = 0;
    const char *flag = flags->items[i];
    if (!nf_starts_with(flag, "-x") || (!flag[2] && i + 1 == flags->count) ||
        target->language >= NF_BINARY)
      nf_words_add(rest, "%s", flag);
    else if (flag[2] == '\0' && strcmp(flags->items[i + 1], "cuda") == 0) // as clang has it
      target->language = NF_CUDA, i++;
    else if (nf_choose(flag[2] ? flag + 2 + (flag[2] == '=') : flags->items[++i],
                       (const char *const[]){"c", "c++", "cu", "cl", NULL}, &language, error))
      target->language = (nf_language)language;
    else
      return nf_failed_in(error, "-x");
  }
  return true;
}

static char *from_base(const char *base, const char *path) {
  char *joined = path[0] == '/' || !*base ? nf_strdup(path) : nf_sprintf("%s/%s", base, path);
  char *absolute = nf_absolute(joined);
  free(joined);
  return absolute;
}

// The option that a folder follows, in the same word or the next; or NULL.
static const char *folder_option(const char *flag) {
  static const char *const options[] = {"-I", "-L", "-isystem", "-iquote", "-idirafter"};
  for (int i = 0; i < NF_COUNT(options); i++)
    if (nf_starts_with(flag, options[i]))
      return options[i];
  return NULL;
}

bool nf_adopt_flags(nf_words *to, const nf_words *from, const char *base, nf_error *error) {
  for (int i = 0; i < from->count; i++) {
    const char *flag = from->items[i], *option = folder_option(flag);
    const char *rest = option ? flag + strlen(option) + (flag[strlen(option)] == '=') : flag;
    if (option && !*rest && i + 1 < from->count)
      rest = from->items[++i];
    if (strpbrk(rest, "\r\n"))
      return nf_bad_input(error, "a compiler flag holds a line break");
    char *path = from_base(base, rest);
    if (!option || !*rest) {
      nf_words_add(to, "%s", flag[0] != '-' && nf_is_file(path) ? path : flag);
    } else if (option[2]) {
      nf_words_add(to, "%s", option);
      nf_words_add(to, "%s", path);
    } else {
      nf_words_add(to, "%s%s", option, path);
    }
    if (option && option[1] == 'L' && *rest) { // so that what is linked is also found when it runs
      nf_words_add(to, "-Xlinker");
      nf_words_add(to, "-rpath=%s", path);
    }
    free(path);
  }
  return true;
}

bool nf_source_open(nf_target_desc *target, nf_error *error) {
  target->path = nf_absolute(target->file);
  target->includes_file = true;
  target->folder = nf_folder_of(target->path);
  if (!nf_is_file(target->file))
    return nf_bad_input(error, "there is no such file");
  for (const char *p = target->path; *p; p++)
    if (iscntrl((unsigned char)*p) || *p == '"' || *p == '\\')
      return nf_bad_input(error, "a path with \", \\ or a control character cannot be #included");
  nf_words cflags = target->cflags, ldflags = target->ldflags, rest = {0};
  target->cflags = target->ldflags = (nf_words){0};
  const bool ok = find_language(target, error) && nf_take_language(target, &cflags, &rest, error) &&
                  nf_adopt_flags(&target->cflags, &rest, "", error) &&
                  nf_adopt_flags(&target->ldflags, &ldflags, "", error);
  nf_words_free(&cflags);
  nf_words_free(&ldflags);
  nf_words_free(&rest);
  return ok;
}
