#include "harness/target/nvrtc_source.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/target/c_text.h"

#include <ctype.h>
#include <string.h>

enum { MOST_DEPTH = 64, MOST_BYTES = 32 << 20 };

// In the file's own folder or one that a -I names; or NULL.
static char *find_header(const nf_target_desc *target, const char *from, const char *line) {
  char name[256], opening = nf_included_by(line, name), *own = nf_folder_of(from), *found = NULL;
  for (int i = opening == '"' ? -1 : 0; opening && !found && i < target->cflags.count; i++) {
    if (i >= 0 && !nf_starts_with(target->cflags.items[i], "-I"))
      continue;
    char *path = nf_sprintf("%s/%s", i < 0 ? own : target->cflags.items[i] + 2, name);
    found = nf_is_file(path) && !strpbrk(path, "\"\\\n") ? realpath(path, NULL) : NULL;
    free(path);
  }
  free(own);
  return found;
}

static bool is_pragma_once(const char *line) {
  int length = 0;
  sscanf(line, "%*[ \t#]pragma once%n", &length);
  return length;
}

// An #include may lie in an #if, so each gets the header's text, unless it is within that header.
static void put_with_headers(FILE *out, const nf_target_desc *target, const char *path,
                             nf_words *open, nf_words *all) {
  nf_error *ignored = nf_alloc(sizeof *ignored);
  char *text = nf_read_file(path, MOST_BYTES, NULL, ignored);
  free(ignored);
  if (!nf_words_have(all, path))
    nf_words_add(all, "%s", path);
  int id = 0, number = 1;
  while (id < all->count && strcmp(all->items[id], path) != 0)
    id++;
  nf_words_add(open, "%s", path);
  fprintf(out, "#ifndef NANFUZZ_ONCE_%d\n#line 1 \"%s\"\n", id, path);
  for (const char *line = text; text && *line; line += strcspn(line, "\n"), line += *line == '\n') {
    char *header = ftell(out) < MOST_BYTES && open->count < MOST_DEPTH
                       ? find_header(target, path, line)
                       : NULL;
    if (header && !nf_words_have(open, header))
      put_with_headers(out, target, header, open, all);
    else if (!header && is_pragma_once(line))
      fprintf(out, "#define NANFUZZ_ONCE_%d\n", id);
    else if (!header)
      fprintf(out, "%.*s\n", (int)strcspn(line, "\n"), line);
    // A #line in a branch that is not taken has no effect, so each branch's end has one too.
    const char *directive = line + strspn(line, " \t");
    directive = *directive == '#' ? directive + 1 + strspn(directive + 1, " \t") : "";
    number++;
    if (header || nf_starts_with(directive, "endif") || nf_starts_with(directive, "else"))
      fprintf(out, "#line %d \"%s\"\n", number, path);
    free(header);
  }
  fputs("#endif\n", out);
  free(open->items[--open->count]);
  open->items[open->count] = NULL;
  free(text);
}

// The last part of a name that starts at `p` and ends at its parameters, such as `f` for
// `float a::b<int>::f(int)`; `operator` has its sign too.
static char *bare_name(const char *p) {
  const char *name = p, *end = p;
  for (int angles = 0; *p && *p != '"' && (angles || *p != '('); p = nf_token_end(p)) {
    if (!angles && nf_starts_with(p, "operator") && nf_token_end(p) == p + strlen("operator")) {
      const char *sign = nf_token_end(p) + strspn(nf_token_end(p), " ");
      return nf_sprintf("operator%.*s", (int)(strcspn(sign + 1, "( ") + 1), sign);
    }
    angles += (*p == '<') - (*p == '>');
    if (!angles && (isalpha((unsigned char)*p) || *p == '_'))
      name = p, end = nf_token_end(p);
  }
  return nf_sprintf("%.*s", (int)(end - name), name);
}

static nf_words names_in(const char *messages) {
  static const char key[] = "error: calling a __host__ function(\"";
  nf_words names = {0};
  for (const char *p = messages; (p = strstr(p, key));) {
    char *name = bare_name(p += strlen(key));
    nf_words_add(&names, "%s", name);
    free(name);
  }
  return names;
}

static const char *next_token(const char *p) {
  for (;;) {
    if (*p == '#')
      p = nf_directive_end(p);
    else if (isspace((unsigned char)*p) || (*p == '/' && nf_token_end(p) > p + 1))
      p = nf_token_end(p);
    else
      return p;
  }
}

static const char *past_brackets(const char *p, const char pair[2]) {
  int depth = 0;
  do {
    depth += (*p == pair[0]) - (*p == pair[1]);
    p = next_token(nf_token_end(p));
  } while (depth > 0 && *p);
  return p;
}

static bool is_word(const char *p, const char *word) {
  return nf_starts_with(p, word) && nf_token_end(p) == p + strlen(word);
}

// Where its specifiers start.
static const char *past_template_heads(const char *p) {
  for (p = next_token(p);;) {
    const char *second = *p ? next_token(nf_token_end(p)) : p;
    if (is_word(p, "template") && *second == '<')
      p = past_brackets(second, "<>");
    else if (*second == ':' &&
             (is_word(p, "public") || is_word(p, "private") || is_word(p, "protected")))
      p = next_token(second + 1);
    else
      return p;
  }
}

static bool needs_mark(const char *start, const char *end, const nf_words *names) {
  char *head = nf_sprintf("%.*s", (int)(end - start), start), *name = bare_name(head);
  const bool needs = strchr(head, '(') && nf_words_have(names, name) &&
                     !nf_mentions(head, "__device__") && !nf_mentions(head, "__host__") &&
                     !nf_mentions(head, "__global__");
  free(head);
  free(name);
  return needs;
}

// It goes into namespaces and classes, but not into what follows a list of parameters.
static char *with_marks(const char *text, const nf_words *names) {
  nf_text marked;
  FILE *out = nf_text_open(&marked);
  const char *copied = text;
  for (const char *start = past_template_heads(text), *p = start; *p;
       p = start = past_template_heads(p)) {
    bool is_function = false;
    while (*p && !strchr(";{}", *p)) {
      is_function |= *p == '(';
      p = *p == '(' ? past_brackets(p, "()") : next_token(nf_token_end(p));
    }
    if (needs_mark(start, p, names)) {
      fprintf(out, "%.*s__device__ ", (int)(start - copied), copied);
      copied = start;
    }
    const bool is_class = is_word(start, "struct") || is_word(start, "class");
    p = *p == '{' && is_function && !is_class ? past_brackets(p, "{}") : p + (*p != '\0');
  }
  fputs(copied, out);
  return nf_text_close(&marked);
}

bool nf_mark_device_functions(nf_target_desc *target, const char *messages) {
  nf_words names = names_in(messages), open = {0}, all = {0};
  if (names.count && !target->rewritten) {
    nf_text text;
    put_with_headers(nf_text_open(&text), target, target->path, &open, &all);
    target->rewritten = nf_text_close(&text);
  }
  char *marked = names.count ? with_marks(target->rewritten, &names) : NULL;
  const bool differs = marked && strcmp(marked, target->rewritten) != 0;
  if (differs)
    nf_set_text(&target->rewritten, marked);
  free(marked);
  nf_words_free(&names);
  nf_words_free(&open);
  nf_words_free(&all);
  return differs;
}
