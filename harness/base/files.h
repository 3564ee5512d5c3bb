// Files and folders. Returned strings are the caller's to free.
#ifndef NF_FILES_H
#define NF_FILES_H

#include "harness/base/text.h"

bool nf_is_file(const char *path);
bool nf_is_folder(const char *path);
// A pipe or a device.
bool nf_is_stream(const char *path);
const char *nf_base_name(const char *path);
char *nf_folder_of(const char *path);
// Puts the current folder before a relative path. Links are not followed.
char *nf_absolute(const char *path);

// The contents, with a NUL after them; NULL if it cannot be read or has over `limit` bytes.
char *nf_read_file(const char *path, size_t limit, size_t *size, nf_error *error);
// Writes FOLDER/NAME whole or not at all, and makes the folders on the way.
bool nf_write_file(const char *folder, const char *name, const char *text, nf_error *error);
bool nf_write_bytes(const char *folder, const char *name, const void *data, size_t size,
                    nf_error *error);
// For a path that the user gave: a link, a pipe or a device is written through, not replaced.
bool nf_write_path(const char *path, const char *text, nf_error *error);
bool nf_copy_file(const char *from, const char *folder, const char *name, nf_error *error);

bool nf_make_folders(const char *path, nf_error *error);
// A new, empty folder whose name begins with `prefix`.
char *nf_make_unique_folder(const char *prefix, nf_error *error);
void nf_remove_tree(const char *path);
// Adds the sorted names in a folder, without the hidden ones.
bool nf_list_folder(const char *path, nf_words *names, nf_error *error);

// A path in nanfuzz's own folder, lib/nanfuzz, found from the running program.
char *nf_own_path(const char *name);
// Adds such a path to a command, after `prefix`.
void nf_add_own_path(nf_words *command, const char *prefix, const char *name);

#endif
