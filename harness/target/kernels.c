#include "harness/target/kernels.h"

#include "harness/base/util.h"
#include "harness/target/c_text.h"

#include <ctype.h>
#include <string.h>

typedef struct {
  const char *start;
  int length, line;
  bool follows_space;
} token;

typedef struct {
  token *items;
  int count;
} tokens;

// Without spaces, comments and directives.
static tokens read_tokens(const char *p) {
  tokens t = {0};
  token next = {.line = 1};
  for (const char *end; *p; p = end) {
    end = *p == '#' ? nf_directive_end(p) : nf_token_end(p);
    const bool is_space =
        *p == '#' || isspace((unsigned char)*p) || (*p == '/' && end > p + 1) || *p < 0;
    if (!is_space) {
      if (t.count % 4096 == 0)
        t.items = nf_realloc(t.items, (size_t)(t.count + 4096) * sizeof next);
      t.items[t.count++] = (token){p, (int)(end - p), next.line, next.follows_space};
    }
    next.follows_space = is_space;
    for (; p < end; p++)
      next.line += *p == '\n';
  }
  return t;
}

static bool is(const tokens *t, int i, const char *text) {
  return i >= 0 && i < t->count && t->items[i].length == (int)strlen(text) &&
         nf_starts_with(t->items[i].start, text);
}

static bool is_any(const tokens *t, int i, const char *marks) {
  return strchr(marks, *t->items[i].start);
}

static char *text_of(const tokens *t, int from, int to) {
  nf_text text;
  nf_text_open(&text);
  for (int i = from; i < to; i++)
    fprintf(text.out, "%s%.*s",
            i > from && t->items[i].follows_space && !is(t, i - 1, "(") ? " " : "",
            t->items[i].length, t->items[i].start);
  return nf_text_close(&text);
}

// Splits the list that opens at token `open`, and returns where it closes. Angle brackets nest only
// outside parentheses.
static int read_list(const tokens *t, int open, int end, nf_words *items) {
  int i = open + 1;
  for (int start = i, round = 0, angles = 0; i < end; i++) {
    const bool closes = !round && is_any(t, i, is(t, open, "(") ? ")" : angles ? "" : ">");
    if ((closes || (is(t, i, ",") && !round && !angles)) && i > start) {
      char *item = text_of(t, start, i);
      nf_words_add(items, "%s", item);
      free(item);
      start = i + 1;
    }
    if (closes)
      break;
    round += is_any(t, i, "([") - is_any(t, i, ")]");
    angles += round ? 0 : is(t, i, "<") - (is(t, i, ">") && angles);
  }
  return i;
}

// The declaration is tokens `start` up to `end`. Its parameters are its last list in parentheses.
static nf_kernel read_kernel(const tokens *t, int start, int end, const char *space) {
  nf_kernel k = {.signature = text_of(t, start, end)};
  int name = start;
  for (int i = start, last = start; i < end; i++) {
    nf_words ignored = {0};
    if (is(t, i, "<")) {
      i = read_list(t, i, end, is(t, i - 1, "template") ? &k.template_parameters : &ignored);
    } else if (is(t, i, "(")) {
      nf_words_free(&k.parameters);
      i = read_list(t, i, end, &k.parameters);
      name = last;
    } else {
      last = i;
    }
    nf_words_free(&ignored);
  }
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a kernel has tokens
  k.name = nf_sprintf("%s%.*s", space, t->items[name].length, t->items[name].start);
  k.line = t->items[name].line;
  return k;
}

static bool starts_definition(const tokens *t, int name) {
  nf_words ignored = {0};
  const bool does =
      is(t, name + 1, "(") && is(t, read_list(t, name + 1, t->count, &ignored) + 1, "{");
  nf_words_free(&ignored);
  return does;
}

static nf_kernels find(const char *text, bool is_opencl, const char *name) {
  enum { MOST_DEPTH = 64 };
  nf_kernels found = {0};
  tokens t = read_tokens(text);
  char space[1024] = "";
  size_t outer[MOST_DEPTH] = {0}; // the length of `space` outside each open brace
  bool is_kernel = false;
  for (int i = 0, start = 0, depth = 0; i < t.count; i++) {
    is_kernel |= name        ? is(&t, i, name) && starts_definition(&t, i)
                 : is_opencl ? is(&t, i, "__kernel") || is(&t, i, "kernel")
                             : is(&t, i, "__global__");
    if (!is_any(&t, i, "{};"))
      continue;
    if (is(&t, i, "{") && is_kernel) {
      found.items = nf_realloc(found.items, (size_t)(found.count + 1) * sizeof *found.items);
      found.items[found.count++] = read_kernel(&t, start, i, space);
    }
    const size_t length = strlen(space);
    if (is(&t, i, "{") && depth++ < MOST_DEPTH)
      outer[depth - 1] = length;
    if (is(&t, i, "{") && is(&t, start, "namespace") && i > start + 1) {
      char *inner = text_of(&t, start + 1, i);
      snprintf(space + length, sizeof space - length, "%s::", inner);
      free(inner);
    }
    if (is(&t, i, "}") && depth > 0 && --depth < MOST_DEPTH)
      space[outer[depth]] = '\0';
    start = i + 1;
    is_kernel = false;
  }
  free(t.items);
  return found;
}

nf_kernels nf_find_kernels(const char *text, bool is_opencl) { return find(text, is_opencl, NULL); }
nf_kernels nf_find_functions(const char *text, const char *name) { return find(text, false, name); }

// `def` points at that word. Without its comments, the head reads as C does.
static nf_kernel read_python_head(const char *def, int line) {
  const char *end = def;
  for (int depth = 0; *end && !(*end == ')' && depth == 1);
       end = *end == '#' ? strchrnul(end, '\n') : end + 1)
    depth += (*end == '(') - (*end == ')');
  char *head = nf_sprintf("%.*s)", (int)(end - def), def);
  for (char *p = head; (p = strchr(p, '#'));)
    memset(p, ' ', strcspn(p, "\n"));
  tokens t = read_tokens(head);
  nf_kernel k = read_kernel(&t, 0, t.count, "");
  k.line = line;
  free(t.items);
  free(head);
  return k;
}

// The body is taken to last until the next decorator.
static void read_addresses(const char *body, nf_words *addresses) {
  const char *end = strstr(body, "\n@");
  for (const char *p = body; (p = strstr(p, "tl.")) && (!end || p < end); p++) {
    char function[32], name[64];
    if (sscanf(p, "tl.%31[a-z_](%*[ \t\r\n(]%63[A-Za-z0-9_]", function, name) != 2 &&
        sscanf(p, "tl.%31[a-z_](%63[A-Za-z0-9_]", function, name) != 2)
      continue;
    if (strcmp(function, "load") == 0 || strcmp(function, "store") == 0 ||
        strcmp(function, "make_block_ptr") == 0 || nf_starts_with(function, "atomic_"))
      nf_words_add(addresses, "%s", name);
  }
}

nf_kernels nf_find_triton_kernels(const char *p) {
  nf_kernels found = {0};
  bool is_kernel = false;
  for (int line = 1; *p; line++, p += strcspn(p, "\n"), p += *p != '\0') {
    const char *word = p + strspn(p, " \t");
    if (is_kernel && nf_starts_with(word, "def ")) {
      found.items = nf_realloc(found.items, (size_t)(found.count + 1) * sizeof *found.items);
      found.items[found.count] = read_python_head(word, line);
      read_addresses(word, &found.items[found.count++].addresses);
    }
    is_kernel = (is_kernel && !nf_starts_with(word, "def ")) ||
                nf_starts_with(word, "@triton.jit") || nf_starts_with(word, "@jit");
  }
  return found;
}

void nf_kernels_free(nf_kernels *kernels) {
  for (int i = 0; i < kernels->count; i++) {
    free(kernels->items[i].name);
    free(kernels->items[i].signature);
    nf_words_free(&kernels->items[i].template_parameters);
    nf_words_free(&kernels->items[i].parameters);
    nf_words_free(&kernels->items[i].addresses);
  }
  free(kernels->items);
}
