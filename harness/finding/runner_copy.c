#include "harness/finding/runner_copy.h"

#include "harness/base/util.h"
#include "harness/target/adapter.h"
#include "harness/target/bundled.h"
#include "harness/target/compile.h"

// A bundled module may take minutes to compile, which is too long to hold up a search.
static bool build(nf_target_desc *copy, nf_catalog *catalog, nf_error *error) {
  if (nf_is_bundled(copy))
    return nf_find_built_module(catalog, copy, error);
  char *module = nf_catalog_new_path(catalog, "so", error);
  if (!module)
    return false;
  nf_copy_text(copy->setup.worker.module, sizeof copy->setup.worker.module, module);
  free(module);
  catalog->say("compiling it for the CPU runner too, which gives a finding its line",
               catalog->context);
  return copy->inputs.count ? nf_compile(copy, &copy->inputs, error)
                            : nf_compile_adapter(copy, error);
}

bool nf_runner_copy_of(const nf_target_desc *target, nf_catalog *catalog, nf_setup *setup) {
  if (target->language != NF_CUDA || target->setup.worker.entry_kind == NF_ENTRY_ROWS)
    return false;
  nf_target_desc *copy = nf_target_copy(target);
  nf_worker_setup *worker = &copy->setup.worker;
  nf_set_text(&copy->arch, NULL);
  copy->setup.on_runner = true;
  worker->device = NF_CPU;
  worker->is_sanitized = false;
  worker->launcher[0] = worker->stages[0] = '\0';
  nf_error *ignored = nf_alloc(sizeof *ignored);
  const bool ok = build(copy, catalog, ignored);
  *setup = copy->setup;
  free(ignored);
  nf_target_free(copy);
  return ok;
}
