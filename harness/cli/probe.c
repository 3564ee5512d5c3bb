// nanfuzz probe: writes down what a target does, as a contract.
#include "harness/search/probe.h"
#include "harness/base/files.h"
#include "harness/cli/invocation.h"

static void print_rules(nf_invocation *run, const json_t *rules) {
  for (size_t i = 0; i < json_array_size(rules); i++) {
    const json_t *rule = json_array_get(rules, i), *witnesses = json_object_get(rule, "witnesses");
    nf_invocation_say(run, "  %-15s %s\n", nf_text_at(rule, "rule"), nf_text_at(rule, "behaviour"));
    for (size_t k = 0; k < json_array_size(witnesses); k++)
      nf_invocation_say(run, "  %-15s   %s\n", "",
                        nf_text_at(json_array_get(witnesses, k), "text"));
  }
}

static bool probe_one(nf_invocation *run, int which, nf_error *error) {
  const nf_target_desc *target = run->catalog.items[which];
  json_t *rules = json_array(), *contract = json_pack("{siss}", "format", 1, "name", "probed");
  char *stem = nf_file_name(target->name), *name = nf_sprintf("contracts/%s.json", stem);
  nf_status_set(&run->status, "probing %s on %s", target->name, target->device);
  bool ok = nf_probe(&target->setup, contract, rules, &run->results[which].tally, error);
  if (ok && run->results[which].tally.judged) {
    char *note = nf_sprintf("What %s did on %s%s%s. It is observed, not promised.", target->name,
                            target->device, *target->version ? ", with " : "", target->version),
         *path = nf_sprintf("%s/%s", run->options.out, name);
    json_object_set_new(contract, "note", nf_json_string(note));
    ok = nf_json_write(run->options.out, name, json_incref(contract), error);
    nf_invocation_say(run, "%s on %s\n", target->name, target->device);
    print_rules(run, rules);
    nf_invocation_say(run, "  %-15s %s\n\n", "contract", path);
    json_array_append_new(json_object_get(run->extra, "probes"),
                          json_pack("{sososO}", "target", nf_json_string(target->name), "contract",
                                    nf_json_string(path), "rules", rules));
    free(note);
    free(path);
  }
  json_decref(rules);
  json_decref(contract);
  free(stem);
  free(name);
  return ok;
}

bool nf_command_probe(nf_invocation *run) {
  json_object_set_new(run->extra, "probes", json_array());
  bool ok = nf_invocation_prepare(run, run->options.operands.count);
  for (int i = 0; ok && i < run->catalog.count; i++) {
    nf_error error;
    ok = run->catalog.items[i]->unavailable || probe_one(run, i, &error) ||
         nf_invocation_give_up(run, i, &error);
  }
  return ok;
}
