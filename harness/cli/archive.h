// NumPy's .npz archives: .npy files, each with a name. A .npy file is read as an archive of one.
#ifndef NF_ARCHIVE_H
#define NF_ARCHIVE_H

#include "harness/base/text.h"

enum { NF_MOST_ARRAYS = 64 };

typedef struct {
  bool is_one_file;
  nf_words names; // without ".npy"
  struct {
    char *bytes;
    size_t size;
  } files[NF_MOST_ARRAYS];
} nf_archive;

// NULL if it cannot be read, or its arrays have more than about `limit` bytes.
nf_archive *nf_archive_load(const char *path, size_t limit, nf_error *error);
// -1 if there is none.
int nf_archive_find(const nf_archive *archive, const char *name);
void nf_archive_free(nf_archive *archive);

#endif
