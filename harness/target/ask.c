#include "harness/target/ask.h"

#include "harness/base/files.h"
#include "harness/base/process.h"

#include <stdlib.h>
#include <sys/wait.h>

nf_words nf_worker_command(const char *launcher, const char *verb) {
  nf_words argv = {0};
  char *program = nf_own_path("nanfuzz-worker");
  nf_error never;
  if (*launcher)
    nf_words_split(&argv, launcher, &never);
  else
    nf_words_add(&argv, "%s", program);
  nf_words_add(&argv, "%s", verb);
  free(program);
  return argv;
}

json_t *nf_worker_ask(const char *launcher, const char *question, const char *module,
                      const char *function, nf_error *error) {
  nf_words argv = nf_worker_command(launcher, question);
  if (module)
    nf_words_add(&argv, "%s", module);
  if (function)
    nf_words_add(&argv, "%s", function);
  nf_finished finished;
  json_t *answer = NULL;
  if (nf_run_with_progress(&argv, &finished, error)) {
    int status = finished.wait_status;
    answer = status == 0 ? json_loads(finished.answer, 0, NULL) : NULL;
    if (!answer && *finished.answer && WIFEXITED(status)) {
      nf_error_set(error, WEXITSTATUS(status) == 2 ? NF_EXIT_BAD_INPUT : NF_EXIT_CANNOT_TEST, "%s",
                   finished.answer);
    } else if (!answer) {
      char *how = nf_describe_exit(status);
      nf_error_set(error, NF_EXIT_CANNOT_TEST, "while loading, the worker %s\n%s", how,
                   finished.output);
      free(how);
    }
    nf_finished_free(&finished);
  }
  nf_words_free(&argv);
  return answer;
}
