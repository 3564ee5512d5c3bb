// Compiles a user's source into a module that a host can load.
#ifndef NF_COMPILE_H
#define NF_COMPILE_H

#include "harness/base/text.h"
#include "reference/dtype.h"

typedef enum { NF_C, NF_CXX, NF_CUDA, NF_BINARY, NF_PYTHON } nf_language;

// A target's source: enough to compile it, and to write a repro around it.
typedef struct {
  nf_language language;
  char *path;      // absolute: the user's file, where a repro is to include it
  char *folder;    // where `head` finds what it includes
  char *head;      // text for the top of a repro, before the user's file
  char *call;      // statements that make one call
  bool is_bundled; // then a repro holds the text of its headers, and is one file
  char *arch;      // of the GPU, such as sm_90; NULL on the CPU
  char *launcher;  // as in nf_host_setup
  nf_words cflags, ldflags;
} nf_source;

// False if the file's ending is none that nanfuzz takes.
bool nf_language_of(const char *path, nf_language *language);
// A source for the user's file. Paths in the flags become absolute, since repros are built
// elsewhere.
bool nf_source_open(nf_source *source, const char *path, const nf_words *cflags,
                    const nf_words *ldflags, nf_error *error);
void nf_source_free(nf_source *source);

// Adds the compiler and its usual options, for the source's language and device.
void nf_add_compiler(nf_words *command, const nf_source *source);
// The folder above nvcc's; the caller frees it.
char *nf_toolkit_folder(void);
// Includes for the element types that CUDA source uses for these dtypes.
void nf_put_type_headers(FILE *out, nf_language language, unsigned dtypes);
const char *nf_element_type(nf_language language, nf_dtype dtype);

// Sets the source's `head` and `call`. Unless it is a library already, wraps the function as
// `nanfuzz_adapter` in `module`.
bool nf_compile_function(nf_source *source, const char *function, nf_dtype dtype,
                         const char *module, nf_error *error);
bool nf_compile_plugin(const nf_source *source, const char *module, nf_error *error);
// Compiles `file` as if it were the source.
bool nf_compile(const nf_source *source, const char *file, const nf_words *options,
                const char *module, nf_error *error);

#endif
