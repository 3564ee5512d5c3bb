// The project in the working folder: named targets, each with the options that it needs.
#ifndef NF_PROJECT_H
#define NF_PROJECT_H

#include "harness/cli/project_file.h"
#include "harness/finding/known.h"

typedef struct {
  nf_project_file *file; // NULL if there is no project
  nf_words known;        // the files of known findings that have been read
  bool is_used;          // some of the run's targets are its own
} nf_project;

bool nf_project_load(nf_project *project, nf_error *error);
// Whether an operand is the name of one of its targets, or the first components of some.
bool nf_project_has(const nf_project *project, const char *operand);
// Adds the targets that `operand` names, or all for "", and their known findings. The command
// line's options, in `asked`, narrow or override each target's settings.
bool nf_project_add(nf_project *project, const char *operand, const nf_target_desc *asked,
                    nf_catalog *catalog, nf_known *known, nf_error *error);
// The file of known findings that all its targets share, or NULL.
const char *nf_project_known(const nf_project *project);
void nf_project_free(nf_project *project);

#endif
