#include "harness/cli/project_file.h"

#include "harness/base/json.h"
#include "harness/base/util.h"

#include <string.h>
#include <yaml.h>

enum { MOST_DEPTH = 8 };

typedef struct {
  yaml_parser_t parser;
  yaml_event_t event;
  json_t *anchors;
  nf_error *error;
} reader;

static int line_of(const reader *r) { return (int)r->event.start_mark.line + 1; }

static bool next_event(reader *r) {
  yaml_event_delete(&r->event);
  if (yaml_parser_parse(&r->parser, &r->event))
    return true;
  if (r->parser.error == YAML_READER_ERROR)
    return nf_bad_input(r->error, "byte %zu: %s; save the file as UTF-8", r->parser.problem_offset,
                        r->parser.problem);
  return nf_bad_input(r->error,
                      "line %zu: not valid YAML: %s. Indent with spaces; and text that holds \": "
                      "\", as a call may, goes on the lines below a |",
                      r->parser.problem_mark.line + 1, r->parser.problem);
}

static json_t *read_node(reader *r, int depth);

static bool read_pair(reader *r, json_t *map, int depth) {
  if (r->event.type != YAML_SCALAR_EVENT)
    return nf_bad_input(r->error, "line %d: a key must be plain text", line_of(r));
  char *key = nf_strdup((const char *)r->event.data.scalar.value);
  const bool ok = (!json_object_get(map, key) ||
                   nf_bad_input(r->error, "line %d: \"%s\" is there twice", line_of(r), key)) &&
                  next_event(r) && json_object_set_new(map, key, read_node(r, depth)) == 0;
  free(key);
  return ok;
}

// Reads the node at the current event, as {"line": N} with "text", "items" or "map".
static json_t *read_node(reader *r, int depth) {
  const yaml_event_t *e = &r->event;
  if (e->type == YAML_ALIAS_EVENT) {
    json_t *node = json_object_get(r->anchors, (const char *)e->data.alias.anchor);
    if (!node)
      nf_error_set(r->error, NF_EXIT_BAD_INPUT, "line %d: *%s names no anchor", line_of(r),
                   e->data.alias.anchor);
    return json_incref(node);
  }
  const bool is_text = e->type == YAML_SCALAR_EVENT, is_map = e->type == YAML_MAPPING_START_EVENT;
  const yaml_char_t *named = is_text  ? e->data.scalar.anchor
                             : is_map ? e->data.mapping_start.anchor
                                      : e->data.sequence_start.anchor;
  char *anchor = nf_strdup(named ? (const char *)named : "");
  json_t *inner = is_text  ? nf_json_string((const char *)e->data.scalar.value)
                  : is_map ? json_object()
                           : json_array();
  json_t *node = json_pack(
      "{siso}", "line", line_of(r) + (is_text && e->data.scalar.style >= YAML_LITERAL_SCALAR_STYLE),
      is_text  ? "text"
      : is_map ? "map"
               : "items",
      inner);
  bool ok =
      depth < MOST_DEPTH ||
      nf_bad_input(r->error, "line %d: nested deeper than the limit of %d", line_of(r), MOST_DEPTH);
  while (!is_text && ok && (ok = next_event(r)) && e->type != YAML_MAPPING_END_EVENT &&
         e->type != YAML_SEQUENCE_END_EVENT)
    ok = is_map ? read_pair(r, inner, depth + 1)
                : json_array_append_new(inner, read_node(r, depth + 1)) == 0;
  if (ok && *anchor)
    json_object_set(r->anchors, anchor, node);
  free(anchor);
  if (!ok)
    json_decref(node);
  return ok ? node : NULL;
}

static json_t *read_document(reader *r) {
  json_t *root = NULL;
  bool ok = true;
  while (ok && (ok = next_event(r)) && r->event.type != YAML_STREAM_END_EVENT)
    if (r->event.type == YAML_DOCUMENT_START_EVENT)
      ok = (!root || nf_bad_input(r->error, "line %d: a second document", line_of(r))) &&
           next_event(r) && (root = read_node(r, 0));
  if (ok && root)
    return root;
  if (ok)
    nf_error_set(r->error, NF_EXIT_BAD_INPUT, "it is empty");
  json_decref(root);
  return NULL;
}

// "runner" is taken so that older files open, and has no effect.
static const char *const keys[] = {"file",      "function",   "call",    "op",
                                   "dtype",     "index-type", "outputs", "contract",
                                   "known",     "length",     "rows",    "max-bytes",
                                   "timeout",   "cflags",     "ldflags", "compile-commands",
                                   "device",    "runner",     "takes",   "param",
                                   "reference", "signature",  "prepare", "check",
                                   "backward",  "value-type", "rtol",    "atol",
                                   "format",    "targets",    NULL};
enum { FORMAT = NF_COUNT(keys) - 3, TARGETS }; // these are for the top level alone

const nf_project_key *nf_project_find(const nf_project_keys *settings, const char *key) {
  for (int i = 0; i < settings->count; i++)
    if (strcmp(settings->items[i].key, key) == 0)
      return &settings->items[i];
  return NULL;
}

const char *nf_project_text(const nf_project_keys *settings, const char *key) {
  const nf_project_key *setting = nf_project_find(settings, key);
  return setting && !setting->is_list && setting->values.count ? setting->values.items[0] : NULL;
}

static bool read_settings(const json_t *node, nf_project_keys *settings, nf_project_file *top,
                          nf_error *error);

static bool read_targets(const json_t *node, nf_project_file *file, nf_error *error) {
  static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-/";
  json_t *map = json_object_get(node, "map"), *each;
  const char *name;
  if (!map && (!json_object_get(node, "text") || *nf_text_at(node, "text")))
    return nf_bad_input(
        error,
        "line %d: \"targets\" must give each name its settings, as `name:` and lines below it",
        (int)nf_integer_at(node, "line"));
  file->targets = nf_alloc(json_object_size(map) * sizeof *file->targets);
  json_object_foreach(map, name, each) {
    if (!*name || *name == '-' || name[strspn(name, allowed)])
      return nf_bad_input(error, "\"%s\": a target's name is of letters, digits, _, - and /", name);
    file->targets[file->count].name = nf_strdup(name);
    if (!read_settings(each, &file->targets[file->count++], NULL, error))
      return false;
  }
  return true;
}

static bool read_values(const json_t *node, nf_project_key *setting, nf_error *error) {
  const json_t *items = json_object_get(node, "items");
  setting->is_list = items != NULL;
  for (size_t i = 0; i < (items ? json_array_size(items) : 1); i++) {
    const char *text =
        json_string_value(json_object_get(items ? json_array_get(items, i) : node, "text"));
    if (!text)
      return nf_bad_input(error, "line %d: \"%s\" must be text, or a list of that", setting->line,
                          setting->key);
    nf_words_add(&setting->values, "%s", text);
  }
  return true;
}

// `top` is the file, for the top-level settings; and NULL for those of a target.
static bool read_settings(const json_t *node, nf_project_keys *settings, nf_project_file *top,
                          nf_error *error) {
  json_t *map = json_object_get(node, "map"), *each;
  const char *written;
  if (!map)
    return nf_bad_input(error, "line %d: expected settings, such as `file: mine.cu`",
                        (int)nf_integer_at(node, "line"));
  settings->items = nf_alloc(json_object_size(map) * sizeof *settings->items);
  json_object_foreach(map, written, each) {
    const int line = (int)nf_integer_at(each, "line");
    int key = 0;
    if (!nf_choose(written, keys, &key, error))
      return nf_failed_in(error, "line %d", line);
    if (!top && key >= FORMAT)
      return nf_bad_input(error, "line %d: \"%s\" belongs at the top", line, written);
    if (nf_project_find(settings, keys[key]))
      return nf_bad_input(error, "line %d: \"%s\" is there twice", line, keys[key]);
    nf_project_key *setting = &settings->items[settings->count++];
    *setting = (nf_project_key){keys[key], line};
    if (key == TARGETS ? !read_targets(each, top, error) : !read_values(each, setting, error))
      return false;
  }
  return true;
}

// This is checked first, since a later format may have keys that this one lacks.
static bool check_format(const json_t *root, nf_error *error) {
  const json_t *format = json_object_get(json_object_get(root, "map"), "format");
  json_t *alone = json_pack("{ss}", "format", format ? nf_text_at(format, "text") : "1");
  const bool ok = nf_json_check_format(alone, 1, error);
  json_decref(alone);
  return ok;
}

static void free_settings(nf_project_keys *settings) {
  for (int i = 0; i < settings->count; i++)
    nf_words_free(&settings->items[i].values);
  free(settings->items);
  free(settings->name);
}

void nf_project_file_free(nf_project_file *file) {
  if (!file)
    return;
  for (int i = 0; i < file->count; i++)
    free_settings(&file->targets[i]);
  free_settings(&file->defaults);
  free(file->targets);
  free(file);
}

nf_project_file *nf_project_parse(const char *bytes, size_t size, nf_error *error) {
  reader r = {.anchors = json_object(), .error = error};
  yaml_parser_initialize(&r.parser);
  yaml_parser_set_input_string(&r.parser, (const unsigned char *)bytes, size);
  json_t *root = read_document(&r);
  nf_project_file *project = nf_alloc(sizeof *project);
  if (!root || !check_format(root, error) ||
      !read_settings(root, &project->defaults, project, error)) {
    nf_project_file_free(project);
    project = NULL;
  }
  yaml_event_delete(&r.event);
  yaml_parser_delete(&r.parser);
  json_decref(r.anchors);
  json_decref(root);
  return project;
}
