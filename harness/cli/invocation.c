#include "harness/cli/invocation.h"
#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/target/pairs.h"
#include "harness/target/resolve.h"

#include <errno.h>
#include <sched.h>
#include <stdarg.h>
#include <unistd.h>

void nf_invocation_say(nf_invocation *run, const char *format, ...) {
  va_list args;
  va_start(args, format);
  nf_text text;
  vfprintf(nf_text_open(&text), format, args);
  va_end(args);
  char *line = nf_text_close(&text);
  nf_status_print(&run->status, run->text, line);
  free(line);
}

// An operand with no dot is not a file, so it may name a target of the project.
static bool add_target(nf_invocation *run, const char *operand) {
  nf_status_set(&run->status, "preparing %s", *operand ? operand : NF_PROJECT_FILE);
  if (!strchr(operand, '.') && !nf_project_load(&run->project, &run->error))
    return false;
  if (nf_project_has(&run->project, operand))
    return nf_project_add(&run->project, operand, &run->options.asked, &run->catalog,
                          &run->findings.known, &run->error);
  if (*operand)
    return nf_resolve_operand(&run->catalog, operand, &run->options.asked, &run->error);
  return run->project.file
             ? nf_bad_input(&run->error, NF_PROJECT_FILE " has no targets")
             : nf_bad_input(
                   &run->error,
                   "usage: nanfuzz %s TARGET... [OPTION...]; or with no TARGET, a " NF_PROJECT_FILE
                   ", which `nanfuzz init FILE` starts",
                   nf_command_name(run->options.command));
}

static bool has_integer(const nf_signature *s, const char *name) {
  const int param = nf_param_named(s, name);
  return param >= 0 && s->params[param].type < NF_TYPE_T &&
         nf_formats[s->params[param].type].is_integer;
}

static bool check_general_limits(const nf_limits *asked, nf_error *error) {
  const char *lacking = asked->length.step && !has_integer(&asked->signature, "n")    ? "n"
                        : asked->rows.step && !has_integer(&asked->signature, "rows") ? "rows"
                                                                                      : NULL;
  return !asked->signature.id || !lacking ||
         nf_bad_input(
             error, "--%s bounds the size %s, which the signature lacks; --param bounds any other",
             *lacking == 'n' ? "length" : "rows", lacking);
}

static bool check_params(const nf_catalog *catalog, const nf_param_limits *params,
                         nf_error *error) {
  for (int i = 0; i < params->count; i++) {
    bool is_used = false;
    for (int k = 0; k < catalog->count; k++) {
      const nf_target_desc *t = catalog->items[k];
      const char *name = params->items[i].name;
      is_used |= t->unavailable ||
                 (!t->setup.limits.signature.id &&
                  (strcmp(name, "n") == 0 || strcmp(name, "rows") == 0)) ||
                 has_integer(&t->setup.limits.signature, name);
      for (nf_op op = 0; op < nf_op_count; op++)
        is_used |= t->setup.limits.ops & nf_bit(op) && nf_ops[op]->parsed &&
                   has_integer(nf_ops[op]->parsed, name);
      for (nf_op op = 0; op < nf_op_count; op++)
        for (const nf_param *p = nf_ops[op]->params; p->name && t->setup.limits.ops & nf_bit(op);
             p++)
          is_used |= p->kind != NF_ELEMENT && strcasecmp(p->name, name) == 0;
    }
    if (!is_used)
      return nf_bad_input(error, "--param: none of these targets has a size named %s",
                          params->items[i].name);
  }
  return true;
}

// For a project, --dtype only narrows, so one that is asked for could go untested unseen.
static bool check_dtypes(const nf_catalog *catalog, nf_mask asked, nf_error *error) {
  for (int i = 0; i < catalog->count; i++)
    asked &= catalog->items[i]->unavailable ? 0 : ~catalog->items[i]->setup.limits.dtypes;
  return !asked || nf_cannot_test(error,
                                  "no target takes %s; --dtype only chooses among those that a "
                                  "target's `dtype` lists, which is f32 by default",
                                  nf_formats[nf_first_bit(asked)].name);
}

bool nf_invocation_add_targets(nf_invocation *run, int count) {
  const nf_options *o = &run->options;
  if (!check_general_limits(&o->asked.setup.limits, &run->error))
    return false;
  run->catalog.is_for_diff = o->command == NF_DIFF;
  for (int i = 0; i < nf_max(count, 1); i++)
    if (!add_target(run, count ? o->operands.items[i] : ""))
      return false;
  if (run->project.is_used &&
      !check_dtypes(&run->catalog, o->asked.setup.limits.dtypes, &run->error))
    return false;
  if (o->asked.call && !run->catalog.has_call)
    return nf_bad_input(&run->error, "--call is for a TARGET that is a file, with no :FUNCTION");
  if (o->asked.setup.limits.takes && !run->catalog.has_python_function)
    return nf_bad_input(&run->error, "--takes is for a plain function in a .py file");
  for (nf_op op = 0; o->asked.setup.worker.value_type.is_set && op < nf_op_count; op++)
    if (o->asked.setup.limits.ops & nf_bit(op) && !nf_is_arithmetic(op))
      return nf_bad_input(&run->error,
                          "--value-type is for an op that does arithmetic, or has a --reference");
  if (!check_params(&run->catalog, &o->asked.setup.limits.params, &run->error))
    return false;
  return !(o->asked.setup.worker.index_type.bits ||
           (o->asked.setup.limits.outputs && !run->catalog.has_python_function)) ||
         run->catalog.has_function ||
         nf_bad_input(&run->error,
                      "--index-type and --outputs are for a --call, or a compiled FILE:FUNCTION");
}

bool nf_invocation_prepare(nf_invocation *run, int count) {
  const nf_options *o = &run->options;
  nf_error *error = &run->error;
  for (int i = 0; i < o->known.count; i++)
    if (!nf_known_load(&run->findings.known, o->known.items[i], error))
      return false;
  nf_words_extend(&run->project.known, &o->known); // so that none is read twice
  if (!nf_invocation_add_targets(run, count))
    return false;
  if (o->command == NF_DIFF && !nf_catalog_pair(&run->catalog, error))
    return false;
  // Check that the outputs can be written before a long run, not after it.
  if (!nf_make_folders(o->out, error))
    return false;
  if (access(o->out, W_OK | X_OK) != 0)
    return nf_bad_input(error, "cannot write in %s: %s", o->out, strerror(errno));
  if (o->junit && !nf_is_stream(o->junit) && !nf_write_path(o->junit, "", error))
    return false;
  if (o->sarif && !nf_is_stream(o->sarif) && !nf_write_path(o->sarif, "", error))
    return false;
  for (int i = 0; i < run->catalog.count; i++)
    nf_copy_text(run->catalog.items[i]->setup.out, PATH_MAX, o->out);
  run->results = nf_alloc((size_t)run->catalog.count * sizeof *run->results);
  return true;
}

bool nf_invocation_give_up(nf_invocation *run, int which, const nf_error *error) {
  nf_target_desc *target = run->catalog.items[which];
  if (error->status == NF_EXIT_BAD_INPUT) {
    run->error = *error;
    return nf_failed_in(&run->error, "%s", target->name);
  }
  nf_set_text(&target->unavailable, error->text);
  return true;
}

void nf_invocation_test(nf_invocation *run, const nf_target_desc *target, const char *name,
                        int64_t judged, const char *skip_reason, const nf_finding *finding) {
  const char *status = !finding                                    ? judged ? "pass" : "skipped"
                       : finding->known                            ? "known"
                       : nf_finding_fails(&run->findings, finding) ? "fail"
                                                                   : "hazard";
  json_t *test = json_pack("{sosososssI}", "target", nf_json_string(target->name), "device",
                           nf_json_string(target->device), "name", nf_json_string(name), "status",
                           status, "judged", (json_int_t)judged);
  if (finding)
    json_object_set_new(test, "finding", json_string(finding->id));
  else if (!judged)
    json_object_set_new(test, "reason", json_string(skip_reason ? skip_reason : "it has no slice"));
  json_array_append_new(run->tests, test);
}

void nf_invocation_print(const nf_invocation *run, json_t *keys) {
  json_t *object = json_pack("{sisn}", "format", 1, "error");
  json_object_update(object, keys);
  char *text = nf_json_print(object);
  fputs(run->options.json ? text : "", stdout);
  free(text);
  json_decref(object);
  json_decref(keys);
}

// A Python target makes one call at a time, and each of its workers would compile the same shapes.
int nf_invocation_jobs(const nf_invocation *run, const nf_target_desc *target) {
  const nf_setup *setup = &target->setup;
  cpu_set_t cores;
  int64_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  if (setup->worker.entry_kind == NF_ENTRY_PYTHON || setup->worker.is_sanitized)
    count = nf_min(count, setup->compiles_per_shape ? 1 : setup->worker.device == NF_CPU ? 4 : 2);
  const int64_t gpus = nf_max(setup->gpus.count, 1);
  return (int)(run->options.jobs ? run->options.jobs
                                 : nf_min(nf_max(nf_min(count, 16 * gpus), gpus), NF_MAX_CHANNELS));
}
