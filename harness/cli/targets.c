// nanfuzz targets: lists the targets at hand, and why any cannot run.
#include "harness/case/notation.h"
#include "harness/cli/invocation.h"
#include "harness/target/resolve.h"

static json_t *to_json(const nf_target_desc *t) {
  json_t *object =
      json_pack("{sosb}", "name", nf_json_string(t->name), "available", !t->unavailable);
  if (t->unavailable) {
    json_object_set_new(object, "reason", nf_json_string(t->unavailable));
    return object;
  }
  json_t *more = json_pack("{so so so so so}", "device", nf_json_string(t->device), "summary",
                           nf_json_string(t->summary), "ops",
                           nf_set_to_json(&nf_op_words, t->setup.limits.ops), "dtypes",
                           nf_set_to_json(&nf_dtype_words, t->setup.limits.dtypes), "contract",
                           nf_json_string(t->setup.contract.name));
  json_object_set_new(more, "versions", nf_json_string(t->version));
  json_object_update(object, more);
  json_decref(more);
  return object;
}

static void print(const nf_target_desc *t) {
  nf_put_line(stdout, t->name);
  if (t->unavailable) {
    printf("\n    not available: %s\n", t->unavailable);
    return;
  }
  fputs(*t->summary ? ": " : "", stdout);
  nf_put_line(stdout, t->summary);
  fputs("\n    ", stdout);
  nf_set_print(stdout, &nf_op_words, t->setup.limits.ops);
  fputs("; ", stdout);
  nf_set_print(stdout, &nf_dtype_words, t->setup.limits.dtypes);
  printf("; contract %s; on %s\n", t->setup.contract.name, t->device);
}

bool nf_command_targets(nf_invocation *run) {
  const nf_words *names = &run->options.operands;
  bool ok = names->count || nf_project_load(&run->project, &run->error);
  if (ok && (names->count || nf_project_has(&run->project, "")))
    ok = nf_invocation_add_targets(run, names->count);
  ok = ok && (names->count || nf_resolve_bundled(&run->catalog, &run->options.asked, &run->error));
  if (!ok)
    return false;
  json_t *list = json_array();
  for (int i = 0; i < run->catalog.count; i++) {
    if (run->options.json)
      json_array_append_new(list, to_json(run->catalog.items[i]));
    else
      print(run->catalog.items[i]);
  }
  nf_invocation_print(run, json_pack("{so}", "targets", list));
  return true;
}
