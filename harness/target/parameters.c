#include "harness/target/parameters.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/target/c_text.h"

#include <ctype.h>

// A word that makes another narrower or wider comes after it.
static const struct {
  const char *words;
  nf_dtype dtype;
} types[] = {{"int signed int32_t", NF_I32},
             {"char int8_t", NF_I8},
             {"short int16_t", NF_I16},
             {"long int64_t ptrdiff_t ssize_t", NF_I64},
             {"uint8_t uchar bool _Bool", NF_U8},
             {"uint16_t ushort", NF_U16},
             {"uint32_t uint", NF_U32},
             {"uint64_t ulong size_t", NF_U64},
             {"float", NF_F32},
             {"double", NF_F64},
             {"half __half Half", NF_F16},
             {"__nv_bfloat16 nv_bfloat16 BFloat16", NF_BF16},
             {"__nv_fp8_e4m3 Float8_e4m3fn", NF_F8E4M3},
             {"__nv_fp8_e5m2 Float8_e5m2", NF_F8E5M2}};

static bool is_template_type(const nf_kernel *function, const char *word) {
  for (int i = 0; i < function->template_parameters.count; i++) {
    const char *text = function->template_parameters.items[i];
    if ((nf_starts_with(text, "typename") || nf_starts_with(text, "class")) &&
        nf_mentions(strchrnul(text, ' '), word))
      return true;
  }
  return false;
}

nf_parameter nf_read_parameter(const char *declaration, const nf_kernel *function) {
  nf_parameter p = {"", -1, strpbrk(declaration, "*[") != NULL};
  bool is_unsigned = false, is_past_star = false;
  int best = -1;
  for (const char *at = declaration, *end; *at && !strchr("=[", *at); at = end) {
    end = nf_token_end(at);
    is_past_star |= *at == '*';
    char word[sizeof p.name];
    snprintf(word, sizeof word, "%.*s", (int)(end - at), at);
    if (!(isalpha((unsigned char)*at) || *at == '_') || strstr(word, "restrict"))
      continue;
    p.is_const |= !is_past_star && nf_mentions("const constant __constant", word);
    p.is_bool |= nf_mentions("bool _Bool", word);
    is_unsigned |= strcmp(word, "unsigned") == 0;
    for (int i = best + 1; i < NF_COUNT(types); i++)
      best = nf_mentions(types[i].words, word) ? i : best;
    p.type = is_template_type(function, word) ? NF_TYPE_T : p.type;
    memcpy(p.name, word, sizeof word);
  }
  if (p.type < 0 && (best >= 0 || is_unsigned))
    p.type = (int)types[nf_max(best, 0)].dtype + (is_unsigned && best < 4 ? NF_U8 - NF_I8 : 0);
  return p;
}

static void add_name(nf_parameters *all, const char *name) {
  all->items[all->count] = (nf_parameter){.type = -1};
  nf_copy_text(all->items[all->count++].name, sizeof all->items->name, name);
}

static void list_in_order(const nf_signature *s, nf_parameters *all) {
  all->count = 0;
  for (const uint8_t *a = s->arguments; a < s->arguments + s->argument_count; a++)
    add_name(all,
             *a < NF_MOST_TENSORS ? s->tensors[*a].name : s->params[*a - NF_MOST_TENSORS].name);
  for (int i = 0; i < s->param_count; i++)
    if (!s->params[i].is_scalar)
      add_name(all, s->params[i].name);
  for (int t = s->input_count; t < s->tensor_count; t++)
    add_name(all, s->tensors[t].name);
}

static bool is_a_name(const nf_signature *s, const nf_parameter *p) {
  bool is = !p->is_pointer && nf_param_named(s, p->name) >= 0;
  for (const nf_declaration *t = s->tensors; t < s->tensors + s->tensor_count; t++) {
    const size_t length = strlen(t->name);
    is |= strncmp(p->name, t->name, length) == 0 &&
          (p->is_pointer ? !p->name[length]
                         : t->is_strided && nf_starts_with(p->name + length, "_stride"));
  }
  return is;
}

void nf_match_parameters(const nf_target_desc *target, const nf_signature *s, nf_parameters *all) {
  nf_error *ignored = nf_alloc(sizeof *ignored);
  char *text =
      target->language == NF_BINARY ? NULL : nf_read_file(target->path, 64 << 20, NULL, ignored);
  char *name = nf_sprintf("%.*s", (int)strcspn(target->function, "<"), target->function);
  nf_kernels found =
      nf_find_functions(text ? text : "", strrchr(name, ':') ? strrchr(name, ':') + 1 : name);
  list_in_order(s, all);
  // Of overloads, the text does not say which is called.
  const nf_kernel *f = found.count == 1 && found.items->parameters.count <= NF_COUNT(all->items)
                           ? found.items
                           : NULL;
  bool is_by_name = f && !target->setup.worker.has_axis;
  for (int i = 0; f && i < f->parameters.count; i++) {
    const nf_parameter p = nf_read_parameter(f->parameters.items[i], f);
    is_by_name &= is_a_name(s, &p);
  }
  // The reference of a map or a fold may also take the `index` of a reduction.
  if (f && target->setup.worker.has_axis && f->parameters.count == all->count + 1)
    add_name(all, "0");
  all->count = is_by_name ? f->parameters.count : all->count;
  for (int i = 0; f && f->parameters.count == all->count && i < all->count; i++) {
    nf_parameter p = nf_read_parameter(f->parameters.items[i], f);
    if (!is_by_name)
      memcpy(p.name, all->items[i].name, sizeof p.name);
    p.type = p.type == NF_TYPE_T && strchr(target->function, '<') ? -1 : p.type;
    all->items[i] = p;
  }
  nf_kernels_free(&found);
  free(name);
  free(text);
  free(ignored);
}
