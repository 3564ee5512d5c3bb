// nanfuzz: the command.
#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/cli/solutions.h"
#include "harness/report/finding_files.h"
#include "harness/report/finding_text.h"

#include <signal.h>
#include <unistd.h>

// A CI log may be all that is left of a run, so there a new finding comes with a replay command.
static bool report(nf_finding *finding, bool has_folder, void *context, nf_error *error) {
  nf_invocation *run = context;
  const bool ok = has_folder && nf_finding_write(&run->findings, finding, error);
  const bool explains = run->options.command == NF_EXPLAIN,
             is_log = !run->status.is_live && !finding->known && !explains;
  char *text = nf_finding_text(finding),
       *footer = is_log     ? nf_finding_log_command(finding, &run->options.asked)
                 : explains ? nf_path_text(finding)
                            : NULL;
  nf_invocation_say(run, explains ? "\n%s\n%s\n" : "\n%s%s\n", text, footer ? footer : "");
  free(text);
  free(footer);
  return ok;
}

static void say(const char *line, void *run) { nf_invocation_say(run, "%s\n", line); }

static void ignore(int signal_number) { (void)signal_number; }

static nf_exit dispatch(nf_invocation *run, int argc, char **argv) {
  static bool (*const commands[])(nf_invocation *) = {[NF_FUZZ] = nf_command_fuzz,
                                                      [NF_REPLAY] = nf_command_replay,
                                                      [NF_MINIMIZE] = nf_command_minimize,
                                                      [NF_CONFORM] = nf_command_conform,
                                                      [NF_DIFF] = nf_command_diff,
                                                      [NF_PROBE] = nf_command_probe,
                                                      [NF_REPORT] = nf_command_report,
                                                      [NF_ACCEPT] = nf_command_accept,
                                                      [NF_BENCH] = nf_command_bench,
                                                      [NF_TARGETS] = nf_command_targets,
                                                      [NF_OPS] = nf_command_ops,
                                                      [NF_INIT] = nf_command_init,
                                                      [NF_EXPLAIN] = nf_command_explain,
                                                      [NF_PROVE] = nf_command_prove,
                                                      [NF_COMPLETION] = nf_command_completion};
  const nf_options *o = &run->options;
  bool ok = nf_options_parse(&run->options, argc, argv, &run->error);
  if (o->help)
    nf_print_help(stdout, o->command);
  else if (o->version)
    puts("nanfuzz " NF_VERSION);
  if (o->help || o->version)
    return NF_EXIT_CLEAN;

  run->text = o->json ? stderr : stdout;
  run->catalog = (nf_catalog){.say = say, .context = run};
  run->findings = (nf_findings){.out = o->out,
                                .asked = &o->asked,
                                .locator = {&run->catalog},
                                .report = report,
                                .context = run,
                                .lets_hazards_pass = o->lets_hazards_pass,
                                .stale = json_array()};
  run->tests = json_array();
  run->extra = json_object();
  run->comparisons = json_object();
  signal(SIGXFSZ, ignore); // a quota is an error to report

  nf_catch_interrupts();
  signal(SIGPIPE, ignore); // a closed pipe must not lose findings; unlike SIG_IGN, not inherited
  signal(SIGCHLD, SIG_DFL);
  nf_status_open(&run->status);
  if (ok && nf_names_solutions(o)) {
    const nf_exit status = nf_fuzz_solutions(run);
    nf_status_close(&run->status);
    return run->error.status ? nf_invocation_finish(run) : status;
  }
  ok = ok && commands[o->command](run);
  nf_status_close(&run->status);
  if (ok)
    run->error.status = NF_EXIT_CLEAN;
  return ok && !run->results ? NF_EXIT_CLEAN : nf_invocation_finish(run);
}

int main(int argc, char **argv) {
  static nf_invocation run;
  run.start = nf_now();
  nf_exit status = dispatch(&run, argc, argv);
  if (run.options.json && (fflush(stdout) != 0 || ferror(stdout))) {
    fputs("nanfuzz: cannot write the JSON to standard output\n", stderr);
    status = NF_EXIT_BAD_INPUT;
  }
  nf_findings_free(&run.findings);
  nf_catalog_free(&run.catalog);
  nf_project_free(&run.project);
  nf_options_free(&run.options);
  free(run.results);
  json_decref(run.tests);
  json_decref(run.extra);
  json_decref(run.comparisons);
  json_decref(run.journal.timeline);
  return status;
}
