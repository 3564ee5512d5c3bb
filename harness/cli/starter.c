#include "harness/cli/starter.h"

#include "harness/base/util.h"
#include "harness/target/parameters.h"

#include <fnmatch.h>

static bool matches(const char *text, const char *pattern) {
  return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool is_integer(nf_parameter p) {
  return p.type >= 0 && p.type < NF_TYPE_T && nf_formats[p.type].is_integer && !p.is_bool;
}

static bool is_local(const char *declaration) {
  return matches(declaration, "?(* )?(__)local *[*[]*");
}

static bool is_rows(const char *name) { return matches(name, "?(n|num|n_|num_)@(rows|batch*)"); }
static bool is_length(const char *name) {
  return matches(name, "@(n|?(n|num|n_|num_)col?(umn)s|len?(gth)|size|count)");
}
static bool is_size(const char *name) {
  return is_rows(name) || is_length(name) ||
         matches(name,
                 "@(m|d|@(n|num)_*|*_@(size|len|length|dim|count)|dim|hidden|heads|width|height)");
}

static const char *type_name(nf_parameter p) {
  return p.is_bool             ? "bool"
         : p.type == NF_TYPE_T ? "T"
         : p.type < 0          ? "TODO"
                               : nf_formats[p.type].name;
}

static void put_launch(FILE *out, const nf_kernel *k) {
  fprintf(out, "    call: |\n      %s", k->name);
  for (int i = 0, types = 0; i < k->template_parameters.count; i++) {
    const char *declaration = k->template_parameters.items[i];
    fputs(i ? ", " : "<", out);
    if (matches(declaration, "@(typename|class) *") && !types++)
      fputs("T", out);
    else
      fprintf(out, "TODO /* %s */", nf_read_parameter(declaration, k).name);
  }
  fprintf(out, "%s<<<TODO /* blocks */, TODO /* threads */>>>(",
          k->template_parameters.count ? ">" : "");
}

enum { X, VALUE, INDEX, ROWS, N, ROLES };

// ROLES for a parameter that a reduction has no name for.
static int role_of(nf_parameter p) {
  if (!p.is_pointer)
    return !is_integer(p) ? ROLES : is_rows(p.name) ? ROWS : is_length(p.name) ? N : ROLES;
  if (is_integer(p))
    return p.is_const ? ROLES : INDEX;
  return p.type < 0 ? ROLES : p.is_const || matches(p.name, "@(x|in*|src*|data)") ? X : VALUE;
}

// Only if its name says max or min, and no two parameters could be the same argument.
static bool put_reduction(FILE *out, const nf_kernel *k) {
  static const char *const ops[][3] = {{"min", "argmin", "minloc"}, {"max", "argmax", "maxloc"}},
                           *const names[] = {"x", "value", "index", "rows", "n"};
  nf_parameter found[ROLES] = {0};
  for (int i = 0; i < k->parameters.count; i++) {
    const nf_parameter p = nf_read_parameter(k->parameters.items[i], k);
    const int role = is_local(k->parameters.items[i]) ? ROLES : role_of(p);
    if (role < ROLES ? *found[role].name : p.is_pointer && !is_local(k->parameters.items[i]))
      return false;
    if (role < ROLES)
      found[role] = p;
  }
  const bool has_value = *found[VALUE].name, has_index = *found[INDEX].name,
             is_max = matches(k->name, "*max*");
  if (is_max == matches(k->name, "*min*") || !*found[X].name || !(has_value || has_index) ||
      matches(k->name, "*@(soft|abs|amax|cum|pool|imum|seg|scatter|sparse)*") ||
      (has_index && nf_formats[found[INDEX].type].size < 4))
    return false;
  fprintf(out, "    op: %s # by its name; for anything else, give a signature and a reference\n",
          ops[is_max][has_index ? 1 + has_value : 0]);
  fprintf(out, "    dtype: %s\n", found[X].type == NF_TYPE_T ? "f32" : type_name(found[X]));
  if (has_index)
    fprintf(out, "    index-type: %s\n", type_name(found[INDEX]));
  put_launch(out, k);
  for (int i = 0; i < k->parameters.count; i++) {
    const nf_parameter p = nf_read_parameter(k->parameters.items[i], k);
    fputs(i ? ", " : "", out);
    if (is_local(k->parameters.items[i]))
      fputs("local(TODO /* bytes */)", out);
    else if (role_of(p) == ROLES)
      fprintf(out, "TODO /* %s */", p.name);
    else
      fputs(role_of(p) == X && !p.is_const ? "const_cast<T *>(x)" : names[role_of(p)], out);
  }
  fputs(");\n", out);
  return true;
}

typedef enum { INPUT, OUTPUT, SCALAR, SIZE, OTHER } kind;

// Python gives no types. There, a pointer is known by its name or its use, and may be an input or
// an output.
static kind read_parameter(const nf_kernel *k, int i, bool is_triton, nf_parameter *p) {
  const char *declaration = k->parameters.items[i];
  if (is_triton) {
    *p = (nf_parameter){.type = -1};
    snprintf(p->name, sizeof p->name, "%.*s", (int)strcspn(declaration, ":= "), declaration);
    p->is_pointer = p->is_const =
        matches(p->name, "*ptr*") || nf_words_have(&k->addresses, p->name);
  } else {
    *p = nf_read_parameter(declaration, k);
  }
  if (is_local(declaration) || strstr(declaration, "tl.constexpr") || !*p->name ||
      (!p->is_pointer && matches(p->name, "*stride*")))
    return OTHER;
  if (p->is_pointer)
    return p->is_const ? INPUT : OUTPUT;
  return (is_triton || is_integer(*p)) && is_size(p->name) ? SIZE : SCALAR;
}

// Returns how many it wrote.
static int put_declarations(FILE *out, const nf_kernel *k, bool is_triton, bool are_outputs) {
  int count = 0;
  for (int i = 0; i < k->parameters.count; i++) {
    nf_parameter p;
    const kind own = read_parameter(k, i, is_triton, &p);
    if (are_outputs ? own != OUTPUT : own != INPUT && own != SCALAR)
      continue;
    fprintf(out, "%s%s: %s%s",
            count++       ? ",\n      "
            : are_outputs ? ""
                          : "      ",
            p.name, type_name(p),
            own != SCALAR   ? (is_integer(p) && own == INPUT ? "[TODO] in TODO" : "[TODO]")
            : is_integer(p) ? " in TODO"
            : p.is_bool || p.type < 0 ? ""
                                      : " = TODO");
  }
  return count;
}

static void put_signature(FILE *out, const nf_kernel *k, bool is_triton) {
  fputs(
      is_triton
          ? "    # Move each output to after the arrow. An input that is written in place stays,\n"
            "    # and its bare name goes there.\n"
          : "    # Each pointer that is not const is taken for an output. If the kernel reads it,\n"
            "    # move it before the arrow; if it writes it too, leave its bare name after.\n",
      out);
  int sizes = 0;
  for (int i = 0; i < k->parameters.count; i++) {
    nf_parameter p;
    if (read_parameter(k, i, is_triton, &p) == SIZE)
      fprintf(out, "%s%s", sizes++ ? ", " : "    # Its sizes, for the shapes: ", p.name);
  }
  fprintf(out, "%s    signature: |\n", sizes ? ".\n" : "");
  fputs(put_declarations(out, k, is_triton, false) ? "\n      -> " : "      TODO\n      -> ", out);
  fputs(put_declarations(out, k, is_triton, true) ? "\n" : "TODO\n", out);
  fputs("    reference: TODO # FILE.py:FUNCTION\n", out);
}

void nf_put_starter(FILE *out, const nf_kernel *k, bool is_triton) {
  if (!is_triton && put_reduction(out, k))
    return;
  put_signature(out, k, is_triton);
  if (is_triton)
    fprintf(out, "    call: |\n      %s[(TODO,)](", k->name);
  else
    put_launch(out, k);
  for (int i = 0; i < k->parameters.count; i++) {
    nf_parameter p;
    const bool is_open = read_parameter(k, i, is_triton, &p) == OTHER;
    fputs(i ? ", " : "", out);
    if (is_triton)
      fprintf(out, "%s=%s", p.name, is_open ? "TODO" : p.name);
    else if (is_local(k->parameters.items[i]))
      fputs("local(TODO /* bytes */)", out);
    else
      fprintf(out, is_open ? "TODO /* %s */" : "%s", p.name);
  }
  fputs(is_triton ? ")\n" : ");\n", out);
}
