#include "harness/host/module.h"
#include "harness/host/tensor.h"

#include "harness/base/util.h"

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

static const nf_plugin *find_plugin(const char *path, nf_error *error) {
  void *symbol = find(path, "nanfuzz_plugin",
                      "a plug-in needs NF_PLUGIN, and a plain function is FILE:FUNCTION", error);
  if (!symbol)
    return NULL;
  const nf_plugin *plugin = ((const nf_plugin *(*)(void))symbol)();
  if (!plugin || plugin->count == 0)
    nf_error_set(error, NF_EXIT_BAD_INPUT, "the plug-in lists no target");
  else if (plugin->version > NF_TARGET_VERSION)
    nf_error_set(error, NF_EXIT_BAD_INPUT, "plug-in version %u needs a newer nanfuzz",
                 plugin->version);
  else
    return plugin;
  return NULL;
}

static const nf_target *original_target(const nf_plugin *plugin, uint32_t i) {
  return (const nf_target *)((const char *)plugin->targets + (size_t)i * plugin->target_size);
}

// The fields that an older plug-in lacks are zero.
static nf_target read_target(const nf_plugin *plugin, uint32_t i) {
  nf_target target = {0};
  memcpy(&target, original_target(plugin, i), (size_t)nf_min(plugin->target_size, sizeof target));
  return target;
}

nf_module nf_module_of(const nf_plugin *plugin, uint32_t which) {
  return (nf_module){NF_ENTRY_PLUGIN, NF_CPU, read_target(plugin, which),
                     original_target(plugin, which)};
}

bool nf_module_load(nf_module *module, const nf_host_setup *setup, nf_error *error) {
  *module = (nf_module){.kind = setup->entry_kind, .device = setup->device};
  if (setup->entry_kind != NF_ENTRY_PLUGIN) {
    module->function = find(setup->module, setup->entry, "in C++, it needs extern \"C\"", error);
    return module->function != NULL;
  }
  const nf_plugin *plugin = find_plugin(setup->module, error);
  for (uint32_t i = 0; plugin && i < plugin->count; i++) {
    *module = nf_module_of(plugin, i);
    module->device = setup->device;
    if (module->target.name && strcmp(module->target.name, setup->entry) == 0)
      return true;
  }
  return plugin && nf_bad_input(error, "the plug-in has no target %s", setup->entry);
}

static nf_status call_plugin(const nf_module *module, const nf_spec *spec, char *input, void *value,
                             void *index, void *stream, char *message) {
  nf_view view = spec->view, kept = {0};
  for (int d = 0; d < view.rank; d++)
    if (!nf_view_reduces(&view, d))
      kept.shape[kept.rank++] = view.shape[d];
  nf_view_make_contiguous(&kept);
  const DLDevice device = nf_dl_device(module->device);
  const DLDataType type = nf_dl_type(spec->dtype);
  const DLTensor tensors[] = {
      {input, device, view.rank, type, view.shape, view.strides, 0},
      {value, device, kept.rank, type, kept.shape, kept.strides, 0},
      {index, device, kept.rank, {kDLInt, 64, 1}, kept.shape, kept.strides, 0},
  };
  const nf_call call = {.size = sizeof call,
                        .op = 1U << spec->op,
                        .dtype = 1U << spec->dtype,
                        .axes = view.axes,
                        .rows = nf_view_slices(&view),
                        .length = nf_view_length(&view),
                        .input = &tensors[0],
                        .value = &tensors[1],
                        .index = &tensors[2],
                        .stream = stream,
                        .message = message,
                        .message_size = NF_MESSAGE_BYTES,
                        .target = module->original};
  return module->target.reduce(&call);
}

typedef void row_function(const void *x, int64_t rows, int64_t n, void *value, int64_t *index);
// Returns the last CUDA error, and puts its text in `note`.
typedef int adapter(int dtype, int is_max, const void *x, int64_t rows, int64_t n, void *value,
                    void *index, const char **note);

nf_status nf_module_call(const nf_module *module, const nf_spec *spec, char *memory, void *stream,
                         char *message) {
  enum { CUDA_OUT_OF_MEMORY = 2 };
  const nf_frame frame = nf_frame_of(spec);
  const int64_t rows = spec->view.shape[0], n = spec->view.shape[1];
  char *input = memory + frame.input + nf_view_origin(&spec->view) * nf_spec_format(spec)->size;
  void *value = memory + frame.value, *index = memory + frame.index;
  if (module->kind == NF_ENTRY_PLUGIN)
    return call_plugin(module, spec, input, value, index, stream, message);
  if (module->kind == NF_ENTRY_ROWS) {
    ((row_function *)module->function)(input, rows, n, value, index);
    return NF_OK;
  }
  // A refused launch may be harmless, such as one of no blocks for an empty tail. So it is only a
  // note, and the outputs decide.
  const char *note = NULL;
  int cuda_error = ((adapter *)module->function)(spec->dtype, nf_op_is_max(spec->op), input, rows,
                                                 n, value, index, &note);
  if (cuda_error)
    snprintf(message, NF_MESSAGE_BYTES, "CUDA error: %s", note);
  return cuda_error == CUDA_OUT_OF_MEMORY ? NF_OUT_OF_MEMORY : NF_OK;
}

nf_ending nf_ending_of(nf_status status) {
  return status == NF_OK              ? NF_ENDED_OK
         : status == NF_UNSUPPORTED   ? NF_ENDED_UNSUPPORTED
         : status == NF_OUT_OF_MEMORY ? NF_ENDED_OUT_OF_MEMORY
                                      : NF_ENDED_ERROR;
}

static void put_text(json_t *object, const char *key, const char *text) {
  if (text)
    json_object_set_new(object, key, nf_json_string(text));
}

json_t *nf_module_describe(const char *path, nf_error *error) {
  const nf_plugin *plugin = find_plugin(path, error);
  return plugin ? nf_plugin_describe(plugin, error) : NULL;
}

json_t *nf_plugin_describe(const nf_plugin *plugin, nf_error *error) {
  json_t *targets = json_array();
  for (uint32_t i = 0; i < plugin->count; i++) {
    const nf_target t = read_target(plugin, i);
    if (!t.name || !t.reduce || !(t.ops & NF_ALL_OPS) || !(t.dtypes & NF_ALL_DTYPES)) {
      nf_error_set(error, NF_EXIT_BAD_INPUT, "target %u needs a name, reduce, ops and dtypes", i);
      json_decref(targets);
      return NULL;
    }
    json_t *object =
        json_pack("{si si si si sI sI sI sI sI}", "ops", t.ops & NF_ALL_OPS, "dtypes",
                  t.dtypes & NF_ALL_DTYPES, "takes", t.takes & (NF_TAKES_ALL_AXES - 1), "flags",
                  t.flags, "min_length", (json_int_t)t.min_length, "max_length",
                  (json_int_t)t.max_length, "length_multiple", (json_int_t)t.length_multiple,
                  "min_rows", (json_int_t)t.min_rows, "max_rows", (json_int_t)t.max_rows);
    put_text(object, "name", t.name);
    put_text(object, "summary", t.summary);
    put_text(object, "contract", t.contract);
    put_text(object, "version", t.version);
    put_text(object, "repro_head", t.repro_head);
    put_text(object, "repro_call", t.repro_call);
    json_array_append_new(targets, object);
  }
  return targets;
}
