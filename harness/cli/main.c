// nanfuzz: the command.
#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/cli/invocation.h"
#include "harness/findings/report.h"

#include <errno.h>
#include <signal.h>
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

static void announce(const nf_finding *finding, void *context) {
  char *text = nf_finding_text(finding);
  nf_invocation_say(context, "\n%s\n", text);
  free(text);
}

bool nf_invocation_prepare(nf_invocation *run, int count) {
  const nf_options *o = &run->options;
  nf_error *error = &run->error;
  for (int i = 0; i < o->known.count; i++)
    if (!nf_known_load(&run->findings.known, o->known.items[i], error))
      return false;
  for (int i = 0; i < count; i++) {
    nf_status_set(&run->status, "preparing %s", o->operands.items[i]);
    if (!nf_catalog_add(&run->catalog, o->operands.items[i], error))
      return false;
  }
  // Now, not after a night of fuzzing.
  if (!nf_make_folders(o->out, error))
    return false;
  if (access(o->out, W_OK | X_OK) != 0)
    return nf_bad_input(error, "cannot write in %s: %s", o->out, strerror(errno));
  run->results = nf_alloc((size_t)run->catalog.count * sizeof *run->results);
  return true;
}

bool nf_invocation_give_up(nf_invocation *run, int target, const nf_error *error) {
  nf_testee *testee = &run->catalog.items[target];
  if (error->status == NF_EXIT_BAD_INPUT) {
    run->error = *error;
    return nf_failed_in(&run->error, "%s", testee->name);
  }
  testee->unavailable = nf_strdup(error->text);
  return true;
}

static void ignore(int signal_number) { (void)signal_number; }

static nf_exit dispatch(nf_invocation *run, int argc, char **argv) {
  static bool (*const commands[])(nf_invocation *) = {[NF_FUZZ] = nf_command_fuzz,
                                                      [NF_REPLAY] = nf_command_replay,
                                                      [NF_MINIMIZE] = nf_command_minimize,
                                                      [NF_TARGETS] = nf_command_targets};
  const nf_options *o = &run->options;
  bool ok = nf_options_parse(&run->options, argc, argv, &run->error);
  if (o->help)
    nf_print_help(stdout, o->command);
  else if (o->version)
    puts("nanfuzz " NF_VERSION);
  if (o->help || o->version)
    return NF_EXIT_CLEAN;

  run->text = o->json ? stderr : stdout;
  run->catalog.choices = &o->choices;
  run->findings =
      (nf_findings){.out = o->out, .choices = &o->choices, .announce = announce, .context = run};
  nf_catch_interrupts();
  signal(SIGPIPE, ignore); // a closed pipe must not lose findings; unlike SIG_IGN, not inherited
  signal(SIGCHLD, SIG_DFL);
  nf_status_open(&run->status);
  ok = ok && commands[o->command](run);
  nf_status_close(&run->status);
  if (ok)
    run->error.status = NF_EXIT_CLEAN;
  return ok && o->command == NF_TARGETS ? NF_EXIT_CLEAN : nf_invocation_finish(run);
}

int main(int argc, char **argv) {
  static nf_invocation run;
  run.start = nf_now();
  nf_exit status = dispatch(&run, argc, argv);
  nf_findings_free(&run.findings);
  nf_catalog_free(&run.catalog);
  nf_options_free(&run.options);
  free(run.results);
  return status;
}
