#include "harness/search/queue.h"

#include "harness/base/files.h"

#include <inttypes.h>
#include <xxhash.h>

static void append(nf_queue *queue, int job, const nf_recipe *recipe) {
  int slot = queue->count++;
  if (slot < NF_COUNT(queue->entries)) {
    queue->entries[slot].job = job;
    queue->entries[slot].recipe = *recipe;
    queue->entries[slot].is_written = true;
  }
}

void nf_queue_offer(nf_queue *queue, int job, const nf_recipe *recipe,
                    const uint8_t map[NF_MAP_BYTES]) {
  bool is_new = false;
  for (int at = 0; at < NF_MAP_BYTES; at += 8) {
    uint64_t word;
    memcpy(&word, map + at, sizeof word);
    for (int i = at; word && i < at + 8; i++) {
      if (map[i] && !queue->reached[i]) {
        queue->reached[i] = 1;
        is_new = true;
      }
    }
  }
  if (is_new) {
    queue->discoveries++;
    append(queue, job, recipe);
  }
}

char *nf_queue_folder(const char *out, const nf_target_desc *target) {
  const nf_limits *limits = &target->setup.limits;
  char *identity = nf_sprintf("%s\n%s\n%" PRIx64 " %" PRIx64 " %x", target->name, target->device,
                              limits->ops, limits->dtypes, limits->takes);
  char *folder = nf_sprintf("%s/queue/%s-%08x", out, NF_VERSION,
                            (unsigned)XXH3_64bits(identity, strlen(identity)));
  free(identity);
  return folder;
}

static void name_of(const nf_recipe *recipe, char name[32]) {
  snprintf(name, 32, "%016" PRIx64, (uint64_t)XXH3_64bits(recipe, sizeof *recipe));
}

static int queue_size(const nf_queue *queue) {
  return (int)nf_min(queue->count, NF_COUNT(queue->entries));
}

// The file names of all entries, or only of those that have reached something new in this run.
static json_t *names_in(const nf_queue *queue, bool only_useful) {
  json_t *names = json_object();
  char name[32];
  for (int i = 0; i < queue_size(queue) && queue->entries[i].is_written; i++) {
    name_of(&queue->entries[i].recipe, name);
    if (!only_useful || queue->entries[i].job != NF_LOADED)
      json_object_set_new(names, name, json_integer(i));
  }
  return names;
}

void nf_queue_load(nf_queue *queue, const char *folder) {
  nf_words names = {0};
  nf_error ignored;
  json_t *held = names_in(queue, false);
  nf_list_folder(folder, &names, &ignored);
  for (int i = 0; i < names.count && queue->count < NF_MAP_BYTES; i++) {
    if (json_object_get(held, names.items[i]))
      continue;
    size_t size;
    char *path = nf_sprintf("%s/%s", folder, names.items[i]), name[32] = "";
    char *bytes = nf_read_file(path, sizeof(nf_recipe), &size, &ignored);
    const nf_recipe recipe = nf_recipe_from_bytes((const uint8_t *)bytes, bytes ? size : 0);
    name_of(&recipe, name);
    if (strcmp(name, names.items[i]) == 0)
      append(queue, NF_LOADED, &recipe);
    free(path);
    free(bytes);
  }
  json_decref(held);
  nf_words_free(&names);
}

bool nf_queue_save(const nf_queue *queue, int tried, const char *folder, nf_error *error) {
  json_t *useful = names_in(queue, true);
  bool ok = true;
  for (int i = 0; ok && i < queue_size(queue) && queue->entries[i].is_written; i++) {
    char name[32];
    name_of(&queue->entries[i].recipe, name);
    char *path = nf_sprintf("%s/%s", folder, name);
    if (json_object_get(useful, name))
      ok = nf_is_file(path) ||
           nf_write_bytes(folder, name, &queue->entries[i].recipe, sizeof(nf_recipe), error);
    else if (i < tried)
      remove(path);
    free(path);
  }
  json_decref(useful);
  return ok;
}
