#include "harness/finding/runner_copy.h"

#include "harness/base/files.h"
#include "harness/target/adapter.h"

static bool build(const nf_target_desc *target, const char *module, nf_error *error) {
  nf_source source = target->source;
  source.arch = NULL;
  source.path = source.file;
  if (!source.file || !nf_choose_runner(&source, NF_PTX_RUNNER, error))
    return false;
  return target->setup.worker.entry_kind == NF_ENTRY_PLUGIN
             ? nf_compile_plugin(&source, module, error)
             : nf_compile_again(&source, (unsigned)target->setup.limits.dtypes, module, error);
}

bool nf_runner_copy_of(const nf_target_desc *target, nf_catalog *catalog, nf_setup *copy) {
  const nf_source *source = &target->source;
  nf_error *ignored = nf_alloc(sizeof *ignored);
  char *module = NULL;
  bool ok = source->language == NF_CUDA && target->setup.worker.entry_kind != NF_ENTRY_ROWS;
  if (ok && source->is_bundled) {
    ok = nf_is_file(module = nf_sprintf("%s/ptx.so", source->folder));
  } else if (ok) {
    ok = nf_catalog_work(catalog, ignored) &&
         build(target, module = nf_sprintf("%s/%d.so", catalog->work, catalog->modules++), ignored);
  }
  if (ok) {
    *copy = target->setup;
    copy->on_runner = true;
    copy->worker.device = NF_CPU;
    copy->worker.is_sanitized = false;
    copy->worker.launcher[0] = copy->worker.stages[0] = '\0';
    nf_copy_text(copy->worker.module, sizeof copy->worker.module, module);
  }
  free(module);
  free(ignored);
  return ok;
}
