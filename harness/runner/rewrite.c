// Turns preprocessed CUDA on stdin into C++ on stdout. Macros cover the rest of the language;
// launches, their bounds and __shared__ need this. Exits with 3 for what the runner cannot model.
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
// renamed, and only lends its type to a reference to memory of the runner's.
static void rewrite_declarator(nf_tokens *t, int name, int end, int semicolon, bool is_extern) {
  nf_token *token = &t->items[name];
  if (is_extern) {
    nf_token_add(&token->before, "(&");
    nf_token_add(&token->after, ")");
    nf_token_add(&t->items[end].before, " = ::nf_runner::DynamicShared()");
  } else {
    nf_token_add(&token->before, "nf_shared_");
    nf_token_add(&t->items[semicolon].after,
                 " static auto &%.*s = ::nf_runner::static_shared(nf_shared_%.*s);", token->length,
                 token->start, token->length, token->start);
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

// They move to the start of the kernel's body, if it has one here.
static void rewrite_launch_bounds(nf_tokens *t, int at) {
  const int close = nf_token_partner(t, at + 1);
  int body = close + 1;
  while (body > 0 && body < t->count && !nf_token_is_any(t, body, "{;"))
    body = nf_token_is(t, body, "(") ? nf_token_partner(t, body) + 1 : body + 1;
  const bool has_body = body > 0 && nf_token_is(t, body, "{");
  for (int i = at; i <= close; i++) {
    const nf_token *token = &t->items[i];
    if (has_body && i == at)
      nf_token_add(&t->items[body].after, " if (::nf_runner::is_refused");
    else if (has_body)
      nf_token_add(&t->items[body].after, "%.*s%s", token->length, token->start,
                   i == close                                       ? ") return; "
                   : token->start + token->length == token[1].start ? ""
                                                                    : " ");
    t->items[i].instead = "";
  }
}

static bool is_assembly(const nf_tokens *t, int i) {
  if (!nf_token_is(t, i, "asm") && !nf_token_is(t, i, "__asm__") && !nf_token_is(t, i, "__asm"))
    return false;
  i += 1 + nf_token_is_name(t, i + 1);
  return nf_token_is(t, i, "(") && !nf_token_is(t, i + 1, "\"\"");
}

static bool has_prefix(const nf_tokens *t, int i, const char *prefix) {
  return strncmp(t->items[i].start, prefix, strlen(prefix)) == 0;
}

// Whether the function or block around token `at` orders its memory explicitly.
static bool synchronizes_near(const nf_tokens *t, int at) {
  int start = at;
  while (start >= 0 && !nf_token_is_any(t, start, "({"))
    start = nf_token_is_any(t, start, ")}") ? nf_token_partner(t, start) - 1 : start - 1;
  int close = nf_token_is(t, start, "(") ? nf_token_partner(t, start) : -1;
  if (close > 0 && !nf_token_is(t, close + 1, "{")) // a cast, not a list of parameters
    return synchronizes_near(t, start - 1);
  int end = start < 0 ? t->count : nf_token_partner(t, close > 0 ? close + 1 : start);
  for (int i = start + 1; i < end; i++)
    if (has_prefix(t, i, "__syncwarp") || has_prefix(t, i, "__threadfence"))
      return true;
  int keyword =
      close < 0 && nf_token_is(t, start - 1, ")") ? nf_token_partner(t, start - 1) - 1 : -1;
  bool is_inner = nf_token_is(t, keyword, "if") || nf_token_is(t, keyword, "for") ||
                  nf_token_is(t, keyword, "while");
  return is_inner && synchronizes_near(t, keyword);
}

// volatile is how blocks poll each other, and how old code relies on a warp's lanes running in
// lockstep, which here they do not.
static void note_volatile(nf_tokens *t) {
  bool has_shared = false, has_volatile = false;
  int lockstep = -1;
  for (int i = 0; i < t->count; i++) {
    has_shared |= nf_token_is(t, i, "__shared__");
    if (!t->items[i].in_system_header && nf_token_is(t, i, "volatile") &&
        !nf_token_is(t, i + 1, "(")) {
      has_volatile = true;
      lockstep = lockstep < 0 && !synchronizes_near(t, i) ? i : lockstep;
    }
  }
  if (has_volatile)
    nf_token_add(&t->items[t->count - 1].after,
                 "\nstatic const int nf_volatile = (nf_runner_note_volatile(), 0);");
  if (has_shared && lockstep >= 0)
    nf_token_add(&t->items[t->count - 1].after,
                 "\nstatic const int nf_lockstep = (nf_runner_note_doubt(\"a result is wrong, but "
                 "the volatile on line %d "
                 "may rely on lanes in lockstep; use __syncwarp() there, drop the volatile, or run "
                 "it on a GPU\", true), 0);",
                 t->items[lockstep].line);
}

static bool rewrite(nf_tokens *t) {
  for (int i = 0; i < t->count; i++) {
    if (is_run_of_three(t, i, "<") && !nf_token_is(t, i - 1, "operator"))
      rewrite_launch(t, i);
    else if (nf_token_is(t, i, "__shared__"))
      rewrite_shared(t, i);
    else if (nf_token_is(t, i, "__launch_bounds__") && nf_token_is(t, i + 1, "("))
      rewrite_launch_bounds(t, i);
    else if (!t->items[i].in_system_header && is_assembly(t, i))
      return refuse(t, i, "inline PTX");
    else if (!t->items[i].in_system_header && nf_token_is(t, i, "__activemask"))
      return refuse(t, i, "__activemask(): which lanes run together is up to the GPU");
  }
  note_volatile(t);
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
