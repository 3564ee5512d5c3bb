// Turns preprocessed CUDA on stdin into C++ on stdout. Macros cover the rest of the language;
// launches and __shared__ need this. Exits with 3 for what the runner cannot model.
#include "tokens.h"

#include <string.h>

static bool refuse(const nf_tokens *t, int i, const char *what) {
  const nf_token *at = &t->items[i];
  fprintf(stderr, "%.*s:%d: the CPU runner cannot model %s\n", (int)strcspn(at->file + 1, "\""),
          at->file + 1, at->line, what);
  return false;
}

static bool is_run_of_three(const nf_tokens *t, int i, const char *c) {
  return nf_token_is(t, i, c) && nf_token_is(t, i + 1, c) && nf_token_is(t, i + 2, c);
}

static bool is_callee_name(const nf_tokens *t, int i) {
  return nf_token_is_name(t, i) && !nf_token_is(t, i, "else") && !nf_token_is(t, i, "return") &&
         !nf_token_is(t, i, "do");
}

// The first token of the expression that ends at `i`: a::b<T>, table[k], (*pointer), s->member.
static int callee_start(const nf_tokens *t, int i) {
  while (nf_token_is(t, i, "]") && nf_token_partner(t, i) > 0)
    i = nf_token_partner(t, i) - 1;
  if (nf_token_is(t, i, ")"))
    return nf_token_partner(t, i);
  if (nf_token_is(t, i, ">"))
    i = nf_token_partner(t, i) - 1;
  if (!is_callee_name(t, i))
    return -1;
  i -= nf_token_is(t, i - 1, "template");
  if (nf_token_is(t, i - 1, ":") && nf_token_is(t, i - 2, ":"))
    return is_callee_name(t, i - 3) || nf_token_is(t, i - 3, ">") ? callee_start(t, i - 3) : i - 2;
  if (nf_token_is(t, i - 1, ">") && nf_token_is(t, i - 2, "-"))
    return callee_start(t, i - 3);
  return nf_token_is(t, i - 1, ".") ? callee_start(t, i - 2) : i;
}

// Arguments are evaluated once and forwarded to each thread. A null pointer written as 0 or NULL
// and a braced list do not survive forwarding, so a list that has one, and no side effect, is
// evaluated by each thread instead.
static bool must_pass_directly(const nf_tokens *t, int open, int close) {
  bool literal = false;
  for (int i = open + 1; i < close; i++) {
    bool alone = nf_token_is_any(t, i - 1, "(,") && nf_token_is_any(t, i + 1, ",)");
    literal |= nf_token_is(t, i, "{") ||
               (alone && (nf_token_is(t, i, "0") || nf_token_is(t, i, "__null")));
    bool call = nf_token_is(t, i, "(") && i > open + 1 && nf_token_is_name(t, i - 1) &&
                !nf_token_is(t, i - 1, "sizeof");
    bool step = nf_token_is_any(t, i, "+-") && t->items[i].start[1] == t->items[i].start[0];
    if (call || step || nf_token_is(t, i, "="))
      return false;
  }
  return literal;
}

// kernel<<<grid, block>>>(a, b) becomes
// launch([&](const auto &...args) { kernel(args...); }, grid, block)(a, b).
static void rewrite_launch(nf_tokens *t, int at) {
  int start = callee_start(t, at - 1), end = at + 3;
  while (end > 0 && end < t->count &&
         !(is_run_of_three(t, end, ">") && nf_token_is(t, end + 3, "(")))
    end = nf_token_is_any(t, end, "([{") ? nf_token_partner(t, end) + 1 : end + 1;
  int open = end + 3, close = end > 0 ? nf_token_partner(t, open) : -1;
  if (start < 0 || close < 0)
    return; // the compiler will say what is wrong
  nf_token_add(&t->items[start].before,
               " ::nf_runner::launch([&]([[maybe_unused]] const auto &...nf_arguments) { ");
  for (int i = 0; i < 3; i++)
    t->items[at + i].instead = t->items[end + i].instead = "";
  t->items[end].instead = ")";
  nf_token_add(&t->items[at].after, "(");
  if (must_pass_directly(t, open, close)) {
    for (int i = open + 1; i < close; i++) {
      const nf_token *token = &t->items[i];
      bool joined = token->start + token->length == token[1].start;
      nf_token_add(&t->items[at].after, "%.*s%s", token->length, token->start, joined ? "" : " ");
      t->items[i].instead = "";
    }
  } else {
    nf_token_add(&t->items[at].after, "nf_arguments...");
  }
  nf_token_add(&t->items[at].after, "); }, ");
}

// An extern array becomes a reference to the launch's dynamic memory. Any other variable is
// announced to the runner, after the declaration.
static void rewrite_declarator(nf_tokens *t, int name, int end, int semicolon, bool is_extern) {
  nf_token *token = &t->items[name];
  if (is_extern) {
    nf_token_add(&token->before, "(&");
    nf_token_add(&token->after, ")");
    nf_token_add(&t->items[end].before, " = ::nf_runner::DynamicShared()");
  } else {
    nf_token_add(&t->items[semicolon].after,
                 " static const ::nf_runner::Shared nf_shared_%d(&%.*s, sizeof %.*s);", name,
                 token->length, token->start, token->length, token->start);
  }
}

// Blocks run one at a time, so a static variable is shared by exactly one block.
static void rewrite_shared(nf_tokens *t, int at) {
  int start = at, semicolon = at;
  while (start > 0 && !nf_token_is_any(t, start - 1, ";{}"))
    start--;
  while (semicolon >= at && semicolon < t->count && !nf_token_is(t, semicolon, ";"))
    semicolon =
        nf_token_is_any(t, semicolon, "([{") ? nf_token_partner(t, semicolon) : semicolon + 1;
  if (!nf_token_is(t, semicolon, ";"))
    return;

  bool is_extern = false;
  int name = -1;
  for (int i = start; i <= semicolon; i++) {
    if (nf_token_is(t, i, "extern") || nf_token_is(t, i, "static")) {
      is_extern |= nf_token_is(t, i, "extern");
      t->items[i].instead = "";
    } else if (nf_token_is_any(t, i, "([{<") && nf_token_partner(t, i) > i) {
      i = nf_token_partner(t, i);
    } else if (nf_token_is_any(t, i, ",;")) {
      if (name > at)
        rewrite_declarator(t, name, i, semicolon, is_extern);
      name = -1;
    } else if (nf_token_is_name(t, i) &&
               (nf_token_is_any(t, i + 1, "[,;") || nf_token_is(t, i + 1, "__attribute__"))) {
      name = i;
    }
  }
  t->items[at].instead = "";
  int keyword_after = nf_token_is(t, at + 1, "alignas") ? nf_token_partner(t, at + 2) : at;
  nf_token_add(&t->items[keyword_after > at ? keyword_after : at].after, " static ");
}

static bool is_assembly(const nf_tokens *t, int i) {
  if (!nf_token_is(t, i, "asm") && !nf_token_is(t, i, "__asm__") && !nf_token_is(t, i, "__asm"))
    return false;
  i += 1 + nf_token_is_name(t, i + 1);
  return nf_token_is(t, i, "(") && !nf_token_is(t, i + 1, "\"\"");
}

// The last use of a word outside system headers, or -1. A name that merely begins with it counts.
static int find_use(const nf_tokens *t, const char *word) {
  for (int i = t->count - 1; i >= 0; i--)
    if (!t->items[i].in_system_header && strncmp(t->items[i].start, word, strlen(word)) == 0 &&
        (word[0] == '_' || nf_token_is(t, i, word)))
      return i;
  return -1;
}

static bool rewrite(nf_tokens *t) {
  for (int i = 0; i < t->count; i++) {
    if (is_run_of_three(t, i, "<") && !nf_token_is(t, i - 1, "operator"))
      rewrite_launch(t, i);
    else if (nf_token_is(t, i, "__shared__"))
      rewrite_shared(t, i);
    else if (!t->items[i].in_system_header && is_assembly(t, i))
      return refuse(t, i, "inline PTX");
    else if (!t->items[i].in_system_header && nf_token_is(t, i, "__activemask"))
      return refuse(t, i, "__activemask(): which lanes run together is up to the GPU");
  }
  int reads_volatile = find_use(t, "volatile");
  if (reads_volatile < 0)
    return true;
  if (find_use(t, "__shared__") >= 0 && find_use(t, "__syncwarp") < 0 &&
      find_use(t, "__threadfence") < 0)
    return refuse(t, reads_volatile,
                  "lanes in lockstep, which volatile beside __shared__ relies on when there is no "
                  "__syncwarp()");
  nf_token_add(&t->items[t->count - 1].after,
               "\nstatic const int nf_reads_volatile = (nf_runner_note_volatile(), 0);");
  return true;
}

int main(void) {
  nf_tokens tokens = nf_tokens_read(stdin);
  bool ok = rewrite(&tokens);
  if (ok)
    nf_tokens_write(&tokens, stdout);
  nf_tokens_free(&tokens);
  return !ok ? 3 : fflush(stdout) != 0;
}
