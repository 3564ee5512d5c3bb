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

nf_module nf_module_of(const nf_plugin *plugin, uint32_t which) {
  return (nf_module){NF_ENTRY_PLUGIN, NF_CPU, read_target(plugin, which), &plugin->targets[which]};
}

bool nf_module_load(nf_module *module, const nf_worker_setup *setup, nf_error *error) {
  *module = (nf_module){.kind = setup->entry_kind,
                        .device = setup->device,
                        .value_type = setup->value_type,
                        .index_type = setup->index_type};
  if (setup->entry_kind != NF_ENTRY_PLUGIN) {
    module->function = find(setup->module, setup->entry, "in C++, it needs extern \"C\"", error);
    return module->function != NULL;
  }
  const nf_plugin *plugin = find_plugin(setup->module, error);
  for (uint32_t i = 0; plugin && i < plugin->count; i++) {
    *module = nf_module_of(plugin, i);
    module->device = setup->device;
    module->value_type = setup->value_type;
    if (strcmp(module->target.name, setup->entry) == 0)
      return true;
  }
  return plugin && nf_bad_input(error, "the plug-in has no target %s", setup->entry);
}

typedef struct {
  char *input, *value, *index;
  const void *extras[NF_MOST_EXTRAS];
} addresses;

static nf_status call_plugin(const nf_module *module, const nf_spec *spec, addresses at,
                             void *stream, char *message) {
  const nf_op_row *op = nf_ops[spec->op];
  nf_view view = nf_shown_view(spec->op, spec->view),
          out = nf_shown_view(spec->op, nf_output_view(spec));
  const DLDevice device = nf_dl_device(module->device);
  DLTensor tensors[3 + NF_MOST_EXTRAS] = {
      {at.input, device, view.rank, nf_dl_type(spec->dtype), view.shape, view.strides, 0},
      {at.value, device, out.rank, nf_dl_type(nf_value_dtype(module->value_type, spec)), out.shape,
       out.strides, 0},
      {at.index, device, out.rank, nf_dl_type(NF_I64), out.shape, out.strides, 0},
  };
  nf_argument arguments[NF_MOST_EXTRAS + NF_MOST_PARAMS];
  int64_t counts[NF_MOST_EXTRAS], one = 1;
  uint32_t count = 0;
  for (int i = 0; op->extras[i].name; i++) {
    const nf_spec extra = nf_extra_spec(spec, i);
    counts[i] = nf_view_count(&extra.view);
    tensors[3 + i] =
        (DLTensor){(void *)at.extras[i], device, 1, nf_dl_type(extra.dtype), &counts[i], &one, 0};
    arguments[count++] = (nf_argument){op->extras[i].name, &tensors[3 + i]};
  }
  for (int i = 0; op->params[i].name; i++)
    arguments[count++] = (nf_argument){op->params[i].name, NULL, spec->params[i]};
  const nf_call call = {.size = sizeof call,
                        .op = spec->op < NF_BASIC_COUNT ? 1U << spec->op : 0,
                        .dtype = nf_dtype_flag(spec->dtype),
                        .axes = view.axes,
                        .rows = nf_view_slices(&view),
                        .length = nf_view_length(&view),
                        .input = &tensors[0],
                        .value = &tensors[1],
                        .index = &tensors[2],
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
typedef int adapter(int dtype, int is_max, const void *x, int64_t rows, int64_t n, void *value,
                    void *index, const void *const *extras, const int64_t *params,
                    const char **note);

static nf_ending ending_of(nf_status status) {
  return status == NF_OK              ? NF_ENDED_OK
         : status == NF_UNSUPPORTED   ? NF_ENDED_UNSUPPORTED
         : status == NF_OUT_OF_MEMORY ? NF_ENDED_OUT_OF_MEMORY
                                      : NF_ENDED_ERROR;
}

nf_ending nf_module_call(const nf_module *module, const nf_spec *spec, char *memory, void *stream,
                         char *message) {
  enum { MISUSED = -1, OUT_OF_MEMORY = 2 };
  const int64_t rows = nf_view_slices(&spec->view), n = nf_view_length(&spec->view);
  nf_extent extents[NF_MOST_TENSORS];
  char *tensors[NF_MOST_TENSORS] = {0};
  for (int i = nf_frame_tensors(spec, module->value_type, module->index_type, extents); i-- > 0;) {
    tensors[i] = memory + extents[i].start;
    if (module->bound)
      tensors[i] = module->bound(tensors[i], (uint64_t)extents[i].bytes, i >= NF_X_TENSOR);
  }
  addresses at = {tensors[NF_X_TENSOR] + (nf_view_origin(&spec->view) - spec->view.offset) *
                                             nf_spec_format(spec)->size,
                  tensors[NF_VALUE_TENSOR], tensors[NF_INDEX_TENSOR]};
  memcpy(at.extras, tensors + NF_X_TENSOR + 1, sizeof at.extras);
  if (module->kind == NF_ENTRY_PLUGIN)
    return ending_of(call_plugin(module, spec, at, stream, message));
  if (module->kind == NF_ENTRY_ROWS) {
    ((row_function *)module->function)(at.input, rows, n, at.value, at.index);
    return NF_ENDED_OK;
  }
  // A refused launch may be harmless, such as one of no blocks for an empty tail. So it is only a
  // note, and the outputs decide.
  const char *note = NULL;
  const int result =
      ((adapter *)module->function)(spec->dtype, nf_op_is_max(spec->op), at.input, rows, n,
                                    at.value, at.index, at.extras, spec->params, &note);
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
