// Reads campaign folders, also while runs write to them, and merges findings of the same fault.
#ifndef NF_MERGE_H
#define NF_MERGE_H

#include "harness/base/json.h"

// Starts zeroed.
typedef struct {
  json_t *runs;     // their records, oldest first in each folder
  json_t *findings; // finding.json's, each with the "folders" and "ids" of all that are like it
  json_t *problems; // why some files were left out
} nf_merged;

// The folder may also hold campaign folders, a few levels down.
bool nf_merged_add(nf_merged *merged, const char *folder, nf_error *error);
// The finding that this id was merged into, or NULL.
const json_t *nf_merged_find(const nf_merged *merged, const char *id);
void nf_merged_free(nf_merged *merged);

// Whether a test or a finding is about this one of a run's "targets".
bool nf_belongs_to(const json_t *record, const json_t *target);

#endif
