#include "harness/cli/archive.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/case/npy.h"

#include <errno.h>
#include <minizip/unzip.h>
#include <string.h>
#include <unistd.h>

static bool read_member(unzFile zip, size_t *room, nf_archive *archive, nf_error *error) {
  char name[256] = "";
  unz_file_info64 info;
  if (unzGetCurrentFileInfo64(zip, &info, name, sizeof name - 1, NULL, 0, NULL, 0) != UNZ_OK)
    return nf_bad_input(error, "it is damaged");
  if (!nf_ends_with(name, ".npy"))
    return true;
  if (archive->names.count == NF_MOST_ARRAYS)
    return nf_bad_input(error, "it has more than the limit of %d arrays", NF_MOST_ARRAYS);
  if (info.uncompressed_size > *room)
    return nf_bad_input(error, "its arrays are larger than --max-bytes allows");
  *room -= info.uncompressed_size;
  const size_t size = archive->files[archive->names.count].size = info.uncompressed_size;
  char *bytes = archive->files[archive->names.count].bytes = nf_alloc(size + 1);
  nf_words_add(&archive->names, "%.*s", (int)(strlen(name) - strlen(".npy")), name);
  size_t done = 0;
  for (int got = unzOpenCurrentFile(zip) == UNZ_OK; got > 0 && done < size;
       done += (size_t)nf_max(got, 0))
    got = unzReadCurrentFile(zip, bytes + done, (unsigned)nf_min((int64_t)(size - done), 1 << 30));
  return (unzCloseCurrentFile(zip) == UNZ_OK && done == size) ||
         nf_bad_input(error, "%s in it is damaged", name);
}

static bool read_members(const char *path, size_t room, nf_archive *archive, nf_error *error) {
  if (access(path, R_OK) != 0)
    return nf_bad_input(error, "cannot read it: %s", strerror(errno));
  unzFile zip = unzOpen64(path);
  if (!zip)
    return nf_bad_input(error, "it is not a .npz archive, or is cut short");
  bool ok = true;
  for (int status = unzGoToFirstFile(zip); ok && status != UNZ_END_OF_LIST_OF_FILE;
       status = unzGoToNextFile(zip))
    ok = status == UNZ_OK ? read_member(zip, &room, archive, error)
                          : nf_bad_input(error, "it is damaged");
  unzClose(zip);
  return ok;
}

nf_archive *nf_archive_load(const char *path, size_t limit, nf_error *error) {
  nf_archive *archive = nf_alloc(sizeof *archive);
  archive->is_one_file = strcasecmp(strrchr(path, '.'), ".npy") == 0;
  limit += NF_NPY_MOST_HEADER;
  if (archive->is_one_file) {
    nf_words_add(&archive->names, "x");
    archive->files->bytes = nf_read_file(path, limit, &archive->files->size, error);
  }
  if (archive->is_one_file
          ? archive->files->bytes != NULL
          : read_members(path, limit, archive, error) || nf_failed_in(error, "%s", path))
    return archive;
  nf_archive_free(archive);
  return NULL;
}

int nf_archive_find(const nf_archive *archive, const char *name) {
  int at = archive->names.count - 1;
  while (at >= 0 && strcmp(archive->names.items[at], name) != 0)
    at--;
  return at;
}

void nf_archive_free(nf_archive *archive) {
  if (!archive)
    return;
  for (int i = 0; i < archive->names.count; i++)
    free(archive->files[i].bytes);
  nf_words_free(&archive->names);
  free(archive);
}
