// Stands in for device-judge.so, with a judge that is wrong as $BROKEN says. $STAGES is the real
// one.
#include "harness/execute/task.h"

#include <dlfcn.h>
#include <stdlib.h>

bool nanfuzz_launch_stage(const nf_stage_launch *launch) {
  bool (*real)(const nf_stage_launch *) = dlsym(dlopen(getenv("STAGES"), RTLD_NOW), __func__);
  const char *how = getenv("BROKEN");
  const bool ok = real(launch);
  for (unsigned call = 0; how && launch->stage >= NF_JUDGE_SETS && call < launch->calls; call++) {
    nf_call_report *call_report = &launch->workspace->call_reports[call];
    if (strcmp(how, "lenient") == 0)
      call_report->seen &= NF_SAW_NAN;
    else if (strcmp(how, "harsh") == 0)
      call_report->seen |= NF_SAW_FAILURE;
    else
      *call_report = (nf_call_report){0};
  }
  return ok;
}
