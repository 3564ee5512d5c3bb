#include "harness/cli/table.h"

#include <stdint.h>
#include <string.h>

const nf_command_row nf_commands[NF_NO_COMMAND] = {
    [NF_FUZZ] = {"fuzz", "[TARGET...]", "search for failures, and minimize each", 0, INT32_MAX},
    [NF_CONFORM] = {"conform", "[TARGET...]", "run the fixed suite", 0, INT32_MAX},
    [NF_PROVE] = {"prove", "[TARGET...]", "prove a comparing kernel right for every input", 0,
                  INT32_MAX},
    [NF_REPLAY] = {"replay", "[TARGET] PATH...", "run case files, .npy files and folders of them",
                   1, INT32_MAX},
    [NF_MINIMIZE] = {"minimize", "TARGET CASE", "shrink a case that fails", 2, 2},
    [NF_EXPLAIN] = {"explain", "TARGET CASE", "show where a case goes wrong, and the winner's path",
                    2, 2},
    [NF_DIFF] = {"diff", "TARGET TARGET [PATH...]", "fuzz one against the other, or replay on both",
                 2, INT32_MAX},
    [NF_PROBE] = {"probe", "TARGET...", "write down what a target does, as a contract", 1,
                  INT32_MAX},
    [NF_REPORT] = {"report", "DIR...", "merge the runs in some folders into one HTML page", 1,
                   INT32_MAX},
    [NF_ACCEPT] = {"accept", "DIR", "add a run's findings to a corpus, as known", 1, 1},
    [NF_BENCH] = {"bench", "TARGET...", "time GPU targets side by side", 1, INT32_MAX},
    [NF_TARGETS] = {"targets", "[TARGET...]", "list the targets at hand, and why any cannot run", 0,
                    INT32_MAX},
    [NF_OPS] = {"ops", "", "list the built-in ops, each with its signature", 0, 0},
    [NF_INIT] = {"init", "FILE...", "list their kernels, and add them to nanfuzz.yaml", 1,
                 INT32_MAX},
    [NF_COMPLETION] = {"completion", "SHELL [-- WORD...]",
                       "print the script for bash, zsh or fish; or complete WORDs", 1, INT32_MAX},
};

enum {
  FUZZ = 1 << NF_FUZZ | 1 << NF_DIFF,
  CONFORM = 1 << NF_CONFORM,
  PROVE = 1 << NF_PROVE,
  MINIMIZE = 1 << NF_MINIMIZE,
  REPLAY = 1 << NF_REPLAY | 1 << NF_EXPLAIN | MINIMIZE | 1 << NF_DIFF,
  ACCEPT = 1 << NF_ACCEPT,
  BENCH = 1 << NF_BENCH,
  TESTING = FUZZ | CONFORM | REPLAY,
  JUDGING = TESTING | PROVE,
  CALLING = JUDGING | 1 << NF_PROBE | BENCH,
  NAMING = CALLING | 1 << NF_TARGETS,
  ALL = (1 << NF_NO_COMMAND) - 1
};

const nf_option_row nf_option_table[OPTION_COUNT] = {
    [OP] = {"op", "OP,...", NAMING,
            "such as max, argmin, cummax, topk or softmax, as listed below;\na function or a call "
            "needs it"},
    [DTYPE] = {"dtype", "TYPE,...", NAMING,
               "f32, f64, f16, bf16, f8e4m3, f8e5m2, i8 to i64, u8 to u64;\nf32 for a function"},
    [CALL] = {"call", "STATEMENTS", NAMING,
              "how to call the code in FILE, with x, rows, n, value, index, T,\nis_max, stream, "
              "scratch and scratch_bytes: 'k<<<rows, 256>>>(x, value, n)'"},
    [INDEX_TYPE] =
        {"index-type", "TYPE", NAMING,
         "of `index`, `offsets` and `ids`: i8, i16, i32, i64 (the default),\nor u8 to u64"},
    [OUTPUTS] = {"outputs", "value,index", NAMING,
                 "those to judge (those of the op that the call names)"},
    [TAKES] = {"takes", "LAYOUT,...", NAMING,
               "more that a Python function takes: all-axes (axis=None),\naxis-sets (tuples), "
               "unaligned, empty"},
    [REFERENCE] = {"reference", "FILE:FUNCTION", NAMING,
                   "what is right, for a signature: a function in Python or C;\nfor a folder of "
                   "solutions, the folder of their problems"},
    [SIGNATURE] = {"signature", "TEXT", NAMING,
                   "the kernel's arguments, in place of an --op:\n'x: T[rows, n], w: T[n], eps: "
                   "f32 = 1e-5 -> y: T[rows, n]'"},
    [PREPARE] = {"prepare", "FILE.py:FUNCTION", NAMING, "maps the drawn inputs to legal ones"},
    [CHECK] = {"check", "FILE.py:FUNCTION", NAMING,
               "gets the inputs and the outputs, and asserts what must hold"},
    [BACKWARD] = {"backward", NULL, NAMING,
                  "judge the gradients too, against autograd of the reference"},
    [VALUE_TYPE] = {"value-type", "TYPE", NAMING,
                    "of `value`, for an op that does arithmetic (that of the input)"},
    [RTOL] = {"rtol", "X", NAMING, "the relative error allowed, in place of the derived one"},
    [ATOL] = {"atol", "X", NAMING, "the absolute error allowed, likewise"},
    [CONTRACT] = {"contract", "NAME|FILE", NAMING,
                  "numpy (a function's default), numpy-nan, ieee-maximum,\nieee-maximum-number, "
                  "c-fmax, cxx, or a contract file"},
    [DEVICE] =
        {"device", "DEVICE", NAMING,
         "cpu, cuda[:N] or opencl[:N] (the first GPU, or else the CPU);\nto fuzz on several: "
         "cuda:0,1 or cuda:all"},
    [LENGTH] = {"length", "MIN:MAX[:STEP]", CALLING,
                "the slice lengths that the target takes; or a list: 8,16,32\n(prove: 1:1024)"},
    [ROWS] = {"rows", "MIN:MAX", CALLING,
              "the numbers of slices that it takes in one call (prove: 1,3)"},
    [PARAM] = {"param", "NAME=MIN:MAX", CALLING, "bounds a size, such as k=1:32 or stride_h=1,2"},
    [MAX_BYTES] = {"max-bytes", "SIZE", CALLING,
                   "bounds a call's size, as docs/ops.md counts it: 64K, 10G (256M)"},
    [CFLAGS] = {"cflags", "FLAGS", NAMING | 1 << NF_INIT, "for compiling a source file"},
    [LDFLAGS] = {"ldflags", "FLAGS", NAMING, "for linking it"},
    [SANITIZE] = {"sanitize", NULL, TESTING,
                  "under ASan on the CPU, or compute-sanitizer on a GPU"},
    [RACES] = {"races", "some|all|none", TESTING,
               "the calls to check for races, on the CPU runner (a search: some)"},
    [JUDGE] = {"judge", "cpu|device|both", FUZZ | CONFORM,
               "where inputs are made and results judged (device, on a CUDA GPU)"},
    [TIME] = {"time", "DURATION", FUZZ | MINIMIZE | PROVE,
              "such as 90s, 20m or 8h (fuzz: 30s over all targets, or 10s for\neach solution of a "
              "folder; minimize: 5m; prove: no limit)"},
    [CASES] = {"cases", "N", FUZZ, "stop each target after N cases; with --seed, a repeatable run"},
    [JOBS] = {"jobs", "N", FUZZ | CONFORM | PROVE,
              "engines at once (from the core count; 1 with --cases)"},
    [ENGINE] = {"engine", "NAME,...", FUZZ, "libfuzzer (the default), afl, or both in turn"},
    [FEEDBACK] = {"feedback", "KIND,...", FUZZ,
                  "edges, launches (both by default), comparisons, or none"},
    [SEED] = {"seed", "N", FUZZ, "default: a new one, which is printed"},
    [STOP] = {"stop-on-first", NULL, FUZZ | PROVE, "stop at the first new finding"},
    [LEVEL] = {"level", "LEVEL", CONFORM,
               "quick, a subset for slow targets; full (the default);\nor exhaustive: every "
               "position at every length"},
    [SHARE] = {"share", "I/N", CONFORM,
               "do only part I, from 0, of N parts of the exhaustive level"},
    [FILTER] = {"filter", "PATTERN", CONFORM, "tests whose names hold it, or match it: nan/*/f32"},
    [SHAPE] = {"shape", "AxBxC", BENCH, "of the input (100x1000x1000)"},
    [AXES] = {"axes", "all|N,...", REPLAY | BENCH,
              "to reduce in a .npy file (the last); in bench, a line\nfor each time it is given "
              "(all, then each axis)"},
    [TIMEOUT] =
        {"timeout", "DURATION", CALLING,
         "a call that takes longer is a hang (10s, or 60s in Python,\nplus 1s for 10^6 elements)"},
    [AT] = {"at", "PATH", PROVE,
            "only the calls of these cases: their shapes, strides and other\narguments, with any "
            "values"},
    [KNOWN] = {"known", "FILE", JUDGING | ACCEPT,
               "findings that are shown, but do not fail the run;\naccept adds to it "
               "(CORPUS/known.json)"},
    [FAIL_ON] = {"fail-on", "SEVERITY", JUDGING,
                 "hazard (the default), or violation to let hazards pass"},
    [CORPUS] = {"corpus", "DIR", ACCEPT, "where the cases go (beside --known, or else corpus)"},
    [REASON] = {"reason", "TEXT", ACCEPT, "why they are accepted"},
    [CASES_ONLY] = {"cases-only", NULL, ACCEPT,
                    "keep the cases as tests, and make no finding known"},
    [OUT] = {"out", "DIR", CALLING | 1 << NF_REPORT,
             "where results are written (nanfuzz-out); for report,\na folder or a .html file (the "
             "first DIR)"},
    [JUNIT] = {"junit", "FILE", JUDGING, "also write the results as JUnit XML"},
    [SARIF] = {"sarif", "FILE", JUDGING, "also write the findings as SARIF, on their lines"},
    [JSON] = {"json", NULL, ALL & ~(1 << NF_COMPLETION),
              "print one JSON object; all else goes to stderr"},
    [HELP] = {"help", NULL, ALL, "show this"},
};

nf_option nf_option_named(const char *name) {
  nf_option which = 0;
  while (which < OPTION_COUNT && strcmp(nf_option_table[which].name, name) != 0)
    which++;
  return which;
}

const char *nf_command_name(nf_command command) { return nf_commands[command].name; }

static void print_options(FILE *out, nf_command command) {
  for (int i = 0; i < OPTION_COUNT; i++) {
    if (!((nf_option_table[i].commands >> command) & 1))
      continue;
    int column = fprintf(out, "  --%s %s", nf_option_table[i].name,
                         nf_option_table[i].value ? nf_option_table[i].value : "");
    for (const char *line = nf_option_table[i].help; *line; column = 0) {
      int length = (int)strcspn(line, "\n");
      fprintf(out, "%*s%.*s\n", column < 27 ? 27 - column : 1, "", length, line);
      line += length + (line[length] == '\n');
    }
  }
}

void nf_print_help(FILE *out, nf_command command) {
  if (command == NF_NO_COMMAND) {
    fputs("nanfuzz finds inputs on which a kernel gives a wrong value, index or NaN.\n\n", out);
    for (int i = 0; i < NF_NO_COMMAND; i++)
      fprintf(out, "  nanfuzz %-10s %-23s %s\n", nf_commands[i].name, nf_commands[i].operands,
              nf_commands[i].summary);
    fputs("\n`nanfuzz COMMAND --help` lists a command's options; `nanfuzz --version` gives the "
          "version.\n",
          out);
  } else {
    fprintf(out, "nanfuzz %s %s [OPTION...]: %s\n\n", nf_commands[command].name,
            nf_commands[command].operands, nf_commands[command].summary);
    print_options(out, command);
    if (nf_option_table[OP].commands >> command & 1)
      fputs("\n`nanfuzz ops` lists the ops, with the names that a call has.\n", out);
  }
  fputs(
      "\nA TARGET, with an optional @DEVICE, is one of:\n"
      "  NAME           a target of nanfuzz.yaml or a bundled one, or the first components of "
      "some\n"
      "  FILE --call    a source file or a header, and the statements that call it\n"
      "  FILE:FUNCTION  in a .c, .cpp, .cu or .so file, to reduce each of `rows` rows:\n"
      "                 void f(const float *x, int64_t rows, int64_t n, float *value, int64_t "
      "*index)\n"
      "                 or in a .py file, on a NumPy array: f(x, axis)\n"
      "  FILE           a plug-in on <nanfuzz/target.h> or nanfuzz.target\n"
      "With no TARGET, fuzz, conform and prove take all of nanfuzz.yaml.\n\n"
      "Exit status: 0 nothing new found, 1 new findings, 2 bad usage or input, 3 could not test.\n",
      out);
}
