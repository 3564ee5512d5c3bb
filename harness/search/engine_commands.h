// The command lines that start libFuzzer and AFL++.
#ifndef NF_ENGINE_COMMANDS_H
#define NF_ENGINE_COMMANDS_H

#include "harness/search/plan.h"

// Adds one job's command line. Each `start` has another seed. False if the engine is not installed.
bool nf_engine_command(nf_words *argv, const nf_plan *plan, int job, int start, nf_error *error);

// afl-fuzz refuses most values of these, so its engine gets them with NANFUZZ_ before their names.
static const char *const nf_sanitizer_settings[] = {"ASAN_OPTIONS", "MSAN_OPTIONS", "LSAN_OPTIONS"};

#endif
