#include "harness/execute/module.h"
#include "harness/target/tensor.h"

#include "harness/base/util.h"
#include "harness/target/declared.h"

#include <dlfcn.h>

static void *find(const char *path, const char *symbol, const char *hint, nf_error *error) {
  // A function that is missing only matters if it is called.
  void *library = dlopen(path, RTLD_LAZY), *found = library ? dlsym(library, symbol) : NULL;
  const char *cause = library ? NULL : dlerror();
  if (cause && strncmp(cause, path, strlen(path)) == 0)
    cause += strlen(path) + strspn(cause + strlen(path), ": ");
  if (cause)
    nf_error_set(
        error, strstr(cause, "cannot open shared object") ? NF_EXIT_CANNOT_TEST : NF_EXIT_BAD_INPUT,
        "cannot load it: %s%s", cause,
        strstr(cause, "undefined symbol") ? "; --ldflags can add what it needs" : "");
  else if (!found)
    nf_error_set(error, NF_EXIT_BAD_INPUT, "it exports no %s; %s", symbol, hint);
  return found;
}

static nf_target read_target(const nf_plugin *plugin, uint32_t i) {
  nf_target target = plugin->targets[i];
  target.takes &= NF_TAKES_ALL_AXES - 1; // NF_TAKES_ALL_AXES is for Python targets only
  return target;
}

bool nf_plugin_check(const nf_plugin *plugin, nf_error *error) {
  if (!plugin || plugin->count == 0)
    return nf_bad_input(error, "the plug-in lists no target");
  if (plugin->version > NF_TARGET_VERSION)
    return nf_bad_input(error, "plug-in version %u needs a newer nanfuzz", plugin->version);
  if (plugin->version < NF_TARGET_VERSION)
    return nf_bad_input(
        error, "it has plug-in version %u; rebuild it with this release's <nanfuzz/target.h>",
        plugin->version);
  for (const nf_target *t = plugin->targets; t < plugin->targets + plugin->count; t++)
    if (!t->name || !t->reduce || !(t->ops & NF_BASIC_OPS || (t->op_names && *t->op_names)) ||
        !t->dtypes)
      return nf_bad_input(error, "target %td needs a name, reduce, ops and dtypes",
                          t - plugin->targets);
  return true;
}

static const nf_plugin *find_plugin(const char *path, nf_error *error) {
  void *symbol = find(path, "nanfuzz_plugin",
                      "a plug-in needs NF_PLUGIN, and a plain function is FILE:FUNCTION", error);
  const nf_plugin *plugin = symbol ? ((const nf_plugin *(*)(void))symbol)() : NULL;
  return symbol && nf_plugin_check(plugin, error) ? plugin : NULL;
}

nf_module nf_module_of(const nf_plugin *plugin, uint32_t which, const nf_worker_setup *setup) {
  return (nf_module){NF_ENTRY_PLUGIN, NF_CPU, read_target(plugin, which), &plugin->targets[which],
                     .setup = setup};
}

bool nf_module_load(nf_module *module, const nf_worker_setup *setup, nf_error *error) {
  *module = (nf_module){.kind = setup->entry_kind, .device = setup->device, .setup = setup};
  if (setup->entry_kind != NF_ENTRY_PLUGIN) {
    module->function = find(setup->module, setup->entry, "in C++, it needs extern \"C\"", error);
    return module->function != NULL;
  }
  const nf_plugin *plugin = find_plugin(setup->module, error);
  for (uint32_t i = 0; plugin && i < plugin->count; i++) {
    *module = nf_module_of(plugin, i, setup);
    module->device = setup->device;
    if (strcmp(module->target.name, setup->entry) == 0)
      return true;
  }
  return plugin && nf_bad_input(error, "the plug-in has no target %s", setup->entry);
}

static int tensor_named(const nf_arguments *a, const char *name) {
  int t = 0;
  while (t < a->tensor_count && strcmp(a->tensors[t].name, name) != 0)
    t++;
  return t < a->tensor_count ? t : 0;
}

// Beside x, the inputs of a call that has one are flat.
static nf_status call_plugin(const nf_module *module, const nf_spec *spec, nf_arguments *a,
                             void *const *addresses, void *stream, char *message) {
  const nf_op_row *op = nf_ops[spec->op];
  DLTensor tensors[NF_MOST_TENSORS];
  nf_argument arguments[NF_MOST_TENSORS + NF_MOST_SCALARS];
  uint32_t count = 0;
  for (int i = 0; i < a->tensor_count; i++) {
    nf_tensor *t = &a->tensors[i];
    if (t->part > 0 && !nf_first_part(spec))
      t->view = (nf_view){1, 1, {nf_view_count(&t->view)}, {1}};
    tensors[i] = (DLTensor){addresses[i],
                            nf_dl_device(module->device),
                            t->view.rank,
                            nf_dl_type(t->dtype),
                            t->view.shape,
                            t->view.strides,
                            0};
    if (t->part > 0)
      arguments[count++] = (nf_argument){t->name, &tensors[i]};
  }
  for (int i = 0; i < a->scalar_count; i++)
    arguments[count++] = (nf_argument){a->scalars[i].name, NULL, a->scalars[i].bits};
  const nf_view *x = &a->tensors[tensor_named(a, "x")].view;
  const nf_call call = {.size = sizeof call,
                        .op = spec->op < NF_BASIC_COUNT ? 1U << spec->op : 0,
                        .dtype = nf_dtype_flag(spec->dtype),
                        .axes = x->axes,
                        .rows = nf_view_slices(x),
                        .length = nf_view_length(x),
                        .input = &tensors[tensor_named(a, "x")],
                        .value = &tensors[tensor_named(a, "value")],
                        .index = &tensors[tensor_named(a, "index")],
                        .stream = stream,
                        .message = message,
                        .message_size = NF_MESSAGE_BYTES,
                        .target = module->original,
                        .op_name = op->name,
                        .is_max = op->is_max,
                        .argument_count = count,
                        .arguments = arguments};
  return module->target.reduce(&call);
}

typedef void row_function(const void *x, int64_t rows, int64_t n, void *value, void *index);
// Returns the last CUDA error, or a status of harness/target/opencl, and puts its text in `note`.
typedef int adapter(int dtype, void *const *tensors, const int64_t *scalars, const char **note);

static nf_ending ending_of(nf_status status) {
  return status == NF_OK              ? NF_ENDED_OK
         : status == NF_UNSUPPORTED   ? NF_ENDED_UNSUPPORTED
         : status == NF_OUT_OF_MEMORY ? NF_ENDED_OUT_OF_MEMORY
                                      : NF_ENDED_ERROR;
}

nf_ending nf_module_call(const nf_module *module, const nf_spec *spec, char *memory, void *stream,
                         char *message) {
  enum { MISUSED = -1, OUT_OF_MEMORY = 2 };
  nf_arguments a;
  void *tensors[NF_MOST_TENSORS] = {0};
  int64_t scalars[NF_MOST_SCALARS];
  nf_place_arguments(spec, module->setup, &a);
  for (int i = a.tensor_count; i-- > 0;) {
    const nf_tensor *t = &a.tensors[i];
    char *start = memory + t->start;
    tensors[i] = (module->bound ? module->bound(start, (uint64_t)t->bytes, !t->is_output) : start) +
                 nf_bytes_below(t);
  }
  for (int i = 0; i < a.scalar_count; i++)
    scalars[i] = a.scalars[i].bits;
  if (module->kind == NF_ENTRY_PLUGIN)
    return ending_of(call_plugin(module, spec, &a, tensors, stream, message));
  if (module->kind == NF_ENTRY_ROWS) {
    ((row_function *)module->function)(
        tensors[tensor_named(&a, "x")], nf_view_slices(&spec->view), nf_view_length(&spec->view),
        tensors[tensor_named(&a, "value")], tensors[tensor_named(&a, "index")]);
    return NF_ENDED_OK;
  }
  // A refused launch may be harmless, such as one of no blocks for an empty tail. So it is only a
  // note, and the outputs decide.
  const char *note = NULL;
  const int result = ((adapter *)module->function)(spec->dtype, tensors, scalars, &note);
  if (result)
    snprintf(message, NF_MESSAGE_BYTES, "%s%s",
             module->device < NF_OPENCL_FIRST ? "CUDA error: " : "", note);
  return result == OUT_OF_MEMORY ? NF_ENDED_OUT_OF_MEMORY
         : result == MISUSED     ? NF_ENDED_MISUSED
                                 : NF_ENDED_OK;
}

json_t *nf_module_describe(const char *path, nf_error *error) {
  const nf_plugin *plugin = find_plugin(path, error);
  json_t *targets = plugin ? json_array() : NULL;
  for (uint32_t i = 0; plugin && i < plugin->count; i++) {
    const nf_target t = read_target(plugin, i);
    json_array_append_new(targets, nf_declared_to_json(&t));
  }
  return targets;
}
