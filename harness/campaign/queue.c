#include "harness/campaign/queue.h"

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
  if (is_new)
    append(queue, job, recipe);
}

char *nf_queue_folder(const char *out, const nf_testee *target) {
  const nf_limits *limits = &target->subject.limits;
  char *identity = nf_sprintf("%s\n%s\n%x %x %x", target->name, target->device, limits->ops,
                              limits->dtypes, limits->takes);
  char *folder = nf_sprintf("%s/queue/%s-%08x", out, NF_VERSION,
                            (unsigned)XXH3_64bits(identity, strlen(identity)));
  free(identity);
  return folder;
}

void nf_queue_load(nf_queue *queue, const char *folder) {
  nf_words names = {0};
  nf_error ignored;
  nf_list_folder(folder, &names, &ignored);
  for (int i = 0; i < names.count && queue->count < NF_MAP_BYTES; i++) {
    size_t size;
    char *path = nf_sprintf("%s/%s", folder, names.items[i]);
    char *bytes = nf_read_file(path, sizeof(nf_recipe), &size, &ignored);
    if (bytes && size == sizeof(nf_recipe)) {
      const nf_recipe recipe = nf_recipe_from_bytes((const uint8_t *)bytes, size);
      append(queue, -1, &recipe);
    }
    free(path);
    free(bytes);
  }
  queue->loaded = queue->count;
  nf_words_free(&names);
}

bool nf_queue_save(const nf_queue *queue, int *saved, const char *folder, nf_error *error) {
  // The folder never needs more entries than the map has parts.
  *saved = (int)nf_max(*saved, queue->loaded);
  for (; *saved < nf_min(queue->count, NF_MAP_BYTES) && queue->entries[*saved].is_written;
       ++*saved) {
    const nf_recipe *recipe = &queue->entries[*saved].recipe;
    char name[32];
    snprintf(name, sizeof name, "%016" PRIx64, (uint64_t)XXH3_64bits(recipe, sizeof *recipe));
    if (!nf_write_bytes(folder, name, recipe, sizeof *recipe, error))
      return false;
  }
  return true;
}
