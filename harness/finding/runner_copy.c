#include "harness/finding/runner_copy.h"

#include "harness/base/files.h"
#include "harness/target/adapter.h"

static bool build(const nf_testee *target, const char *module, nf_error *error) {
  nf_source source = target->source;
  source.arch = NULL;
  source.path = source.file;
  if (!source.file || !nf_choose_runner(&source, NF_PTX_RUNNER, error))
    return false;
  return target->subject.setup.entry_kind == NF_ENTRY_PLUGIN
             ? nf_compile_plugin(&source, module, error)
             : nf_compile_again(&source, (unsigned)target->subject.limits.dtypes, module, error);
}

bool nf_twin_of(const nf_testee *target, nf_catalog *catalog, nf_subject *twin) {
  const nf_source *source = &target->source;
  nf_error *ignored = nf_alloc(sizeof *ignored);
  char *module = NULL;
  bool ok = source->language == NF_CUDA && target->subject.setup.entry_kind != NF_ENTRY_ROWS;
  if (ok && source->is_bundled) {
    ok = nf_is_file(module = nf_sprintf("%s/ptx.so", source->folder));
  } else if (ok) {
    ok = nf_catalog_work(catalog, ignored) &&
         build(target, module = nf_sprintf("%s/%d.so", catalog->work, catalog->modules++), ignored);
  }
  if (ok) {
    *twin = target->subject;
    twin->on_runner = true;
    twin->setup.device = NF_CPU;
    twin->setup.is_sanitized = false;
    twin->setup.launcher[0] = twin->setup.stages[0] = '\0';
    nf_copy_text(twin->setup.module, sizeof twin->setup.module, module);
  }
  free(module);
  free(ignored);
  return ok;
}
