#include "harness/report/template.h"

#include "harness/base/files.h"

#include <stdlib.h>
#include <string.h>

static void put_part(FILE *out, const char *text, const char *end, json_t *keys);

static void put_section(FILE *out, const char *text, const char *end, json_t *keys, json_t *value,
                        bool is_inverted) {
  const bool is_true = json_is_true(value) || json_is_string(value) || json_is_object(value) ||
                       json_array_size(value) || json_integer_value(value);
  if (is_true != is_inverted && !json_is_object(value) && !json_array_size(value))
    put_part(out, text, end, keys);
  for (size_t i = 0; !is_inverted && i < json_is_object(value) + json_array_size(value); i++) {
    json_t *inner = json_copy(keys);
    json_object_update(inner, json_is_object(value) ? value : json_array_get(value, i));
    put_part(out, text, end, inner);
    json_decref(inner);
  }
}

static const char *past_tag(const char *tag) {
  const char *after = strstr(tag, "}}") + 2;
  return after + (strchr("#^/", tag[2]) && tag[-1] == '\n' && *after == '\n');
}

static void put_part(FILE *out, const char *text, const char *end, json_t *keys) {
  for (const char *tag; (tag = memmem(text, (size_t)(end - text), "{{", 2));) {
    tag += tag[2] == '{'; // after a brace of the text's own
    const bool is_section = tag[2] == '#' || tag[2] == '^';
    char closing[64];
    const int length = (int)strcspn(tag + 2 + is_section, "}");
    json_t *value = json_object_getn(keys, tag + 2 + is_section, (size_t)length);
    fwrite(text, 1, (size_t)(tag - text), out);
    text = past_tag(tag);
    snprintf(closing, sizeof closing, "{{/%.*s}}", length, tag + 3);
    if (is_section) {
      put_section(out, text, strstr(text, closing), keys, value, tag[2] == '^');
      text = past_tag(strstr(text, closing));
    } else if (json_is_string(value)) {
      fputs(json_string_value(value), out);
    } else {
      fprintf(out, "%lld", json_integer_value(value));
    }
  }
  fwrite(text, 1, (size_t)(end - text), out);
}

bool nf_put_template(FILE *out, const char *name, json_t *keys, nf_error *error) {
  char *path = nf_own_path(name), *text = nf_read_file(path, 1 << 20, NULL, error);
  char *after_line = nf_sprintf("\n%s", text ? text : ""); // past_tag looks before each tag
  put_part(out, after_line + 1, strchr(after_line, '\0'), keys);
  free(after_line);
  free(path);
  free(text);
  return text != NULL;
}
