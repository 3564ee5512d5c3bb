// nanfuzz completion: prints a shell's script, which comes back here at each Tab with the words so
// far. The answer is a line that says which paths fit (none, files or folders), and then a line for
// each word that does, with a tab before its description.
#include "harness/base/files.h"
#include "harness/cli/invocation.h"
#include "reference/contract.h"

#include <ctype.h>

static const char *const shells[] = {"bash", "zsh", "fish", NULL};
static const char *const scripts[] = {"nanfuzz.bash", "nanfuzz.zsh", "nanfuzz.fish"};

typedef struct {
  const char *typed; // the last word
  int kept;          // how much of it comes before the part to complete, as in "--op=max,"
  const char *paths;
  nf_words lines;
} answer;

static void offer(answer *a, const char *word, const char *description) {
  char *line = nf_sprintf("%.*s%s\t%s", a->kept, a->typed, word, description);
  for (char *p = line; (p = strchr(p, '\n'));)
    *p = ' ';
  if (nf_starts_with(word, a->typed + a->kept) && !nf_words_have(&a->lines, line))
    nf_words_add(&a->lines, "%s", line);
  free(line);
}

// Offers the words that begin in lower case. In the option table, the others are placeholders.
static void offer_literals(answer *a, const char *text, const char *separators) {
  char *copy = nf_strdup(text), *rest = NULL;
  for (char *word = strtok_r(copy, separators, &rest); word;
       word = strtok_r(NULL, separators, &rest))
    if (islower((unsigned char)*word))
      offer(a, word, "");
  free(copy);
}

static void offer_paths(answer *a, const char *form) {
  if (strstr(form, "DIR"))
    a->paths = "folders";
  else if (strstr(form, "FILE") || strstr(form, "PATH") || strstr(form, "CASE") ||
           strstr(form, "TARGET"))
    a->paths = "files";
}

static void offer_values(answer *a, nf_option which) {
  const char *form = nf_option_table[which].value, *comma = strrchr(a->typed, ',');
  const bool is_more = comma && strchr(form, ',');
  if (is_more)
    a->kept = (int)(comma + 1 - a->typed);
  else
    offer_literals(a, form, "|,[]");
  nf_words words = {0};
  nf_option_words(which, &words);
  for (int i = 0; i < words.count; i++)
    offer(a, words.items[i], "");
  nf_words_free(&words);
  for (int i = 0; which == CONTRACT && i < nf_preset_count; i++)
    offer(a, nf_presets[i].name, "");
  if (which == DEVICE)
    offer_literals(a, "cpu cuda opencl", " ");
  if (which == FEEDBACK && !is_more)
    offer(a, "none", "");
  offer_paths(a, form);
}

static void offer_targets(answer *a, nf_project *project) {
  nf_error ignored;
  nf_project_load(project, &ignored);
  for (int i = 0; project->file && i < project->file->count; i++)
    offer(a, project->file->targets[i].name, "in " NF_PROJECT_FILE);
  char *folder = nf_own_path("targets");
  nf_words families = {0};
  nf_list_folder(folder, &families, &ignored);
  for (int i = 0; i < families.count; i++)
    offer(a, families.items[i], "bundled");
  nf_words_free(&families);
  free(folder);
}

static void offer_operands(answer *a, nf_command command, int position, nf_project *project) {
  nf_words forms = {0};
  nf_error never;
  nf_words_split(&forms, nf_commands[command].operands, &never);
  if (position < nf_commands[command].most && forms.count) {
    const char *form = forms.items[position < forms.count ? position : forms.count - 1];
    offer_paths(a, form);
    if (strstr(form, "TARGET"))
      offer_targets(a, project);
    for (int i = 0; strstr(form, "SHELL") && shells[i]; i++)
      offer(a, shells[i], "");
  }
  nf_words_free(&forms);
}

static bool has_option(nf_command command, nf_option which) {
  return which < OPTION_COUNT && (nf_option_table[which].commands >> command) & 1;
}

static void offer_options(answer *a, nf_command command) {
  for (nf_option which = 0; which < OPTION_COUNT; which++) {
    char *word = nf_sprintf("--%s", nf_option_table[which].name);
    if (has_option(command, which))
      offer(a, word, nf_option_table[which].help);
    free(word);
  }
}

// The option that a word such as "--op" or "--op=max" names, if it takes a value; or OPTION_COUNT.
static nf_option option_with_value(nf_command command, const char *word) {
  char *name = nf_sprintf("%.*s", (int)strcspn(word, "="), word);
  const nf_option which = nf_starts_with(name, "--") ? nf_option_named(name + 2) : OPTION_COUNT;
  free(name);
  return has_option(command, which) && nf_option_table[which].value ? which : OPTION_COUNT;
}

// `before` is the words between the command and the last one.
static void offer_arguments(answer *a, nf_command command, char *const *before, int count,
                            nf_project *project) {
  nf_option waiting = OPTION_COUNT;
  bool options_ended = false;
  int position = 0;
  for (int i = 0; i < count; i++) {
    if (waiting != OPTION_COUNT)
      waiting = OPTION_COUNT;
    else if (options_ended || *before[i] != '-')
      position++;
    else if (strcmp(before[i], "--") == 0)
      options_ended = true;
    else if (!strchr(before[i], '='))
      waiting = option_with_value(command, before[i]);
  }
  const char *equals = strchr(a->typed, '=');
  if (waiting != OPTION_COUNT) {
    offer_values(a, waiting);
  } else if (options_ended || *a->typed != '-') {
    offer_operands(a, command, position, project);
  } else if (!equals) {
    offer_options(a, command);
  } else if ((waiting = option_with_value(command, a->typed)) != OPTION_COUNT) {
    a->kept = (int)(equals + 1 - a->typed);
    offer_values(a, waiting);
  }
}

static void complete(char *const *words, int count, nf_project *project) {
  answer a = {.typed = words[count - 1], .paths = "none"};
  for (nf_command command = 0; command < NF_NO_COMMAND; command++) {
    if (count == 1)
      offer(&a, nf_commands[command].name, nf_commands[command].summary);
    else if (strcmp(words[0], nf_commands[command].name) == 0)
      offer_arguments(&a, command, words + 1, count - 2, project);
  }
  if (count == 1 && *a.typed == '-') {
    offer(&a, "--help", "list the commands");
    offer(&a, "--version", "give the version");
  }
  puts(a.paths);
  for (int i = 0; i < a.lines.count; i++)
    puts(a.lines.items[i]);
  nf_words_free(&a.lines);
}

static bool print_script(const char *name, nf_error *error) {
  char *relative = nf_sprintf("shells/%s", name), *path = nf_own_path(relative);
  char *script = nf_read_file(path, 1 << 20, NULL, error);
  const bool ok = script && ((fputs(script, stdout) >= 0 && fflush(stdout) == 0) ||
                             nf_bad_input(error, "cannot write the script to standard output"));
  free(script);
  free(path);
  free(relative);
  return ok;
}

bool nf_command_completion(nf_invocation *run) {
  const nf_words *operands = &run->options.operands;
  int shell = 0;
  if (!nf_choose(operands->items[0], shells, &shell, &run->error))
    return false;
  if (operands->count == 1)
    return print_script(scripts[shell], &run->error);
  complete(operands->items + 1, operands->count - 1, &run->project);
  return true;
}
