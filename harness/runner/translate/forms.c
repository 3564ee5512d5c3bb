// Matches opcodes with the table's patterns, and lists what the patterns take.
#include "forms.h"

#include "../runtime/modifiers.h"

#include <string.h>

typedef struct {
  const char *start, *end; // of its words
  bool is_optional, is_idle;
} slot;

static int split_pattern(const char *p, slot slots[NF_MOST_SLOTS]) {
  int count = 0;
  for (; *p; p += *p == ' ') {
    const char *start = p;
    p += strcspn(p, " ");
    slots[count++] = (slot){start + (*start == '~'), p - (p[-1] == '?'),
                            *start == '~' || p[-1] == '?', *start == '~'};
  }
  return count;
}

static size_t word_length(const char *word) { return strcspn(word, "|? "); }

static bool has_word(const char *p, const char *end, const char *word, size_t length) {
  for (; p < end; p += word_length(p) + 1)
    if (p[word_length(p) - 1] == '*' ? strncmp(p, word, word_length(p) - 1) == 0
                                     : word_length(p) == length && memcmp(p, word, length) == 0)
      return true;
  return false;
}

// Each part takes the first empty slot that has its word. Only types must keep their order.
static bool fill_slots(nf_match *m, const char *const *parts, int count) {
  slot slots[NF_MOST_SLOTS];
  const int slot_count = split_pattern(m->form->pattern, slots);
  for (int k = 0; k < NF_MOST_SLOTS; k++)
    m->words[k] = "";
  for (int i = 0, after_types = 0; i < count; i++) {
    const bool is_type = nf_type_named(parts[i]);
    int k = is_type ? after_types : 0;
    while (k < slot_count &&
           (*m->words[k] || !has_word(slots[k].start, slots[k].end, parts[i], strlen(parts[i]))))
      k++;
    if (k == slot_count)
      return false;
    m->words[k] = parts[i];
    after_types = is_type ? k + 1 : after_types;
  }
  for (int k = 0; k < slot_count; k++)
    if (!*m->words[k] && !slots[k].is_optional)
      return false;
  return true;
}

static bool takes_operands(const nf_match *m, int count) {
  const char *letters = m->form->operands;
  count -= count > 0 && nf_match_has(m, "L2::cache_hint"); // its policy comes last
  return !letters || count < 0 || (int)strlen(letters) - (strchr(letters, '=') != NULL) == count;
}

static void note_types_and_modifiers(nf_match *m) {
  for (int k = 0, types = 0; k < NF_MOST_SLOTS; k++) {
    if (*m->words[k] && types < 3 && nf_type_named(m->words[k]))
      m->types[types++] = nf_type_named(m->words[k]);
#define NOTE(name, bit) m->modifiers |= *m->words[k] && strcmp(m->words[k], #name) == 0 ? (bit) : 0;
    NF_EACH_MODIFIER(NOTE)
#undef NOTE
  }
}

nf_match nf_match_form(nf_arena *arena, const char *opcode, int operands) {
  const char *parts[NF_MOST_SLOTS] = {""};
  int count = 0;
  char *p = nf_arena_print(arena, "%s", opcode);
  for (; p && count < NF_MOST_SLOTS; p = strchr(p, '.')) {
    if (count)
      *p++ = '\0';
    parts[count++] = p;
  }
  const size_t length = strlen(parts[0]);
  for (const nf_form *f = nf_forms; !p && f->pattern; f++) {
    nf_match m = {f};
    if (has_word(f->pattern, f->pattern + strcspn(f->pattern, " "), parts[0], length) &&
        fill_slots(&m, parts, count) && takes_operands(&m, operands)) {
      note_types_and_modifiers(&m);
      return m;
    }
  }
  return (nf_match){0};
}

bool nf_match_has(const nf_match *m, const char *word) {
  for (int k = 0; k < NF_MOST_SLOTS; k++)
    if (strcmp(m->words[k], word) == 0)
      return true;
  return false;
}

const nf_type *nf_operand_type(const nf_match *m, char letter) {
  static const nf_type widest[] = {{"u128", 'u', 128}, {"s128", 's', 128}};
  if (letter >= 't' && letter <= 'v')
    return m->types[letter - 't'];
  if (letter != 'w')
    return nf_type_named(letter == 'p'   ? "pred"
                         : letter == 's' ? "s32"
                         : letter == 'q' ? "u64"
                                         : "u32");
  char name[16];
  snprintf(name, sizeof name, "%c%d", m->types[0]->kind, 2 * m->types[0]->bits);
  return m->types[0]->bits == 64 ? &widest[name[0] == 's'] : nf_type_named(name);
}

static void list_one(nf_arena *arena, FILE *out, const nf_form *form, const char *opcode) {
  const nf_match m = nf_match_form(arena, opcode, -1);
  if (m.form != form) // an earlier row has it
    return;
  fputs(opcode, out);
  for (const char *p = form->operands; *p; p++)
    if (strchr("mia", *p))
      fprintf(out, " %c", *p);
    else if (*p != '=')
      fprintf(out, " %s", nf_operand_type(&m, *p)->name);
  fputs(form->second ? " |\n" : "\n", out);
}

static void list_from(nf_arena *arena, FILE *out, const nf_form *form, const slot *next,
                      const slot *end, const char *so_far) {
  if (next == end) {
    list_one(arena, out, form, so_far + 1);
    return;
  }
  if (next->is_optional)
    list_from(arena, out, form, next + 1, end, so_far);
  for (const char *p = next->start; p < next->end && !next->is_idle; p += word_length(p) + 1)
    list_from(arena, out, form, next + 1, end,
              nf_arena_print(arena, "%s.%.*s", so_far, (int)word_length(p), p));
}

void nf_list_forms(nf_arena *arena, FILE *out) {
  slot slots[NF_MOST_SLOTS];
  for (const nf_form *f = nf_forms; f->pattern; f++)
    if (f->role != NF_ACTS && f->role != NF_HAS_EMITTER)
      list_from(arena, out, f, slots, slots + split_pattern(f->pattern, slots), "");
}
