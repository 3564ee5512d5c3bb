// nanfuzz ops: each built-in op, with its signature.
#include "harness/cli/invocation.h"

bool nf_command_ops(nf_invocation *run) {
  json_t *list = json_array();
  for (nf_op op = 0; op < nf_op_count; op++) {
    const nf_op_row *row = nf_ops[op];
    if (!row->signature)
      continue;
    nf_invocation_say(run, "%-17s %s\n", row->name, row->signature);
    json_array_append_new(list,
                          json_pack("{ssss}", "name", row->name, "signature", row->signature));
  }
  nf_invocation_say(
      run, "\nT is each --dtype, I the --index-type, and V the --value-type or else T.\nmap and "
           "fold need a --reference; any other kernel, that and a --signature.\n");
  json_t *object = json_pack("{sisnso}", "format", 1, "error", "ops", list);
  char *text = nf_json_print(object);
  fputs(run->options.json ? text : "", stdout);
  free(text);
  json_decref(object);
  return true;
}
