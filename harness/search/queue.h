// The corpus of recipes that all engines share, and its folder, with a file named by hash for each.
#ifndef NF_QUEUE_H
#define NF_QUEUE_H

#include "harness/search/shared_state.h"
#include "harness/target/catalog.h"

// Adds the recipe if it is the first to reach some part of the coverage map.
void nf_queue_offer(nf_queue *queue, int job, const nf_recipe *recipe,
                    const uint8_t map[NF_MAP_BYTES]);

// OUT/queue/..., for this target, its limits and this release's recipes. The caller frees it.
char *nf_queue_folder(const char *out, const nf_target_desc *target);
// Adds the folder's recipes that the queue lacks. Files that cannot be read are ignored.
void nf_queue_load(nf_queue *queue, const char *folder);
// Writes the entries that have reached something new. Among the first `tried`, which have been run,
// it removes the files of those that reached nothing new.
bool nf_queue_save(const nf_queue *queue, int tried, const char *folder, nf_error *error);

#endif
