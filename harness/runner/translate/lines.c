// The lines of the source that instructions come from, and the comparisons on them.
#include "emit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1 << 14, MOST_CALLERS = 24 };

struct nf_listed {
  int number;
  struct nf_listed *next;
};

int nf_list_add(nf_arena *arena, nf_list *list, const char *text) {
  uint32_t hash = 0;
  for (const char *p = text; *p; p++)
    hash = (hash ^ (unsigned char)*p) * 16777619;
  if (!list->buckets)
    list->buckets = nf_arena_take(arena, BUCKETS * sizeof(void *));
  struct nf_listed **link = &list->buckets[(hash ^ hash >> 16) % BUCKETS];
  while (*link && strcmp(list->texts[(*link)->number], text) != 0)
    link = &(*link)->next;
  if (!*link) {
    *link = nf_arena_take(arena, sizeof **link);
    (*link)->number = list->count;
    *NF_APPEND(arena, list->texts, list->count) = text;
  }
  return (*link)->number;
}

// -1 for a place that has no line.
static int file_of(const nf_module *m, const nf_place *place) {
  for (int i = 0; place->line && i < m->file_count; i++)
    if (m->files[i].number == place->file)
      return i;
  return -1;
}

static bool is_users(const nf_emitter *e, const nf_place *place) {
  const int file = file_of(e->module, place);
  return file >= 0 && !e->module->files[file].is_library;
}

void nf_mark_libraries(nf_emitter *e) {
  const char *const folders[] = {NF_TEXT(e, "%s/include/", e->options->toolkit),
                                 NF_TEXT(e, "%s/targets/", e->options->toolkit), "/usr/include/"};
  for (nf_file *f = e->module->files; f && f < e->module->files + e->module->file_count; f++) {
    char *real = *e->options->toolkit ? realpath(f->path, NULL) : NULL;
    for (size_t i = 0; real && i < sizeof folders / sizeof *folders; i++)
      f->is_library |= strncmp(real, folders[i], strlen(folders[i])) == 0;
    free(real);
  }
}

static bool is_in_algorithms(const nf_emitter *e, const nf_place *place) {
  const int file = file_of(e->module, place);
  const char *path = file < 0 ? "" : e->module->files[file].path;
  return strstr(path, "/cub/") || strstr(path, "/thrust/");
}

// The line to report: the innermost in the user's code, or else the innermost in CUB or Thrust.
static const nf_place *shown(const nf_emitter *e) {
  const nf_place *best = NULL;
  for (const nf_place *place = e->instruction->place; place; place = place->caller) {
    if (is_users(e, place))
      return place;
    best = !best && is_in_algorithms(e, place) ? place : best;
  }
  return best ? best : e->instruction->place;
}

static int list_line(nf_emitter *e, const nf_place *place, int depth) {
  if (!place || depth > MOST_CALLERS || file_of(e->module, place) < 0)
    return 0;
  const int caller = list_line(e, place->caller, depth + 1);
  return 1 + nf_list_add(e->arena, &e->lines,
                         NF_TEXT(e, "{path%d, %" PRIu64 "U, %s}", file_of(e->module, place),
                                 place->line, caller ? NF_TEXT(e, "lines + %d", caller - 1) : "0"));
}

int nf_line_number(nf_emitter *e) {
  nf_place *place = (nf_place *)e->instruction->place;
  if (place && !place->number)
    place->number = list_line(e, shown(e), 0);
  return place ? place->number : 0;
}

const char *nf_c_place(nf_emitter *e) {
  return e->writes_steps     ? "f->place"
         : nf_line_number(e) ? NF_TEXT(e, "lines + %d", nf_line_number(e) - 1)
                             : "0";
}

int nf_comparison_number(nf_emitter *e) {
  const nf_place *place = shown(e);
  if (!place || !is_users(e, place))
    return -1;
  const int line = list_line(e, &(nf_place){place->file, place->line}, 0);
  const int number = nf_list_add(e->arena, &e->comparisons,
                                 NF_TEXT(e, "{lines + %d, %" PRIu64 "U}", line - 1, place->column));
  nf_routine *r = e->routine;
  int known = 0;
  while (known < r->comparison_count && r->comparisons[known] != number)
    known++;
  if (known == r->comparison_count)
    *NF_APPEND(e->arena, r->comparisons, r->comparison_count) = number;
  return number;
}

static void put_rows(nf_emitter *e, const char *declaration, const nf_list *list) {
  fprintf(e->out, "%s = {\n", declaration);
  for (int i = 0; i < list->count; i++)
    fprintf(e->out, "%s,\n", list->texts[i]);
  fputs("{0}};\n", e->out);
}

void nf_emit_lines(nf_emitter *e) {
  for (int i = 0; i < e->module->file_count; i++) {
    const char *path = e->module->files[i].path;
    fprintf(e->out, "static const char path%d[] = %s;\n", i, nf_c_string(e, path, strlen(path)));
  }
  put_rows(e, "NF_HIDDEN const nf_line lines[]", &e->lines);
  put_rows(e, "static const nf_ptx_comparison comparisons[]", &e->comparisons);
  fprintf(e->out, "NF_HIDDEN u8 outcomes[%d][NF_OUTCOMES] = {0};\n", e->comparisons.count + 1);
}
