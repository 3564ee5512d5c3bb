// The CUDA driver, loaded at run time: the worker builds and starts without a toolkit. It uses the
// primary context, which a target's CUDA runtime shares.
#include "harness/execute/device.h"

#include "harness/base/text.h"

#include <unistd.h>

enum { STUB_LIBRARY = 34, NO_DEVICE = 100, NON_BLOCKING = 1, YIELD = 2, MAJOR = 75, MINOR = 76 };

static struct {
  int (*init)(unsigned flags);
  int (*version)(int *version);
  int (*error_string)(int error, const char **text);
  int (*count)(int *count);
  int (*get)(int *device, int ordinal);
  int (*name)(char *name, int size, int device);
  int (*attribute)(int *value, int attribute, int device);
  int (*set_flags)(int device, unsigned flags);
  int (*retain)(void **context, int device);
  int (*set_current)(void *context);
  int (*synchronize)(void);
  int (*stream_create)(void **stream, unsigned flags);
  int (*stream_synchronize)(void *stream);
  int (*allocate)(char **memory, size_t bytes);
  int (*release)(char *memory);
  int (*pin)(void *memory, size_t bytes, unsigned flags);
  int (*unpin)(void *memory);
  int (*to_device)(char *to, const void *from, size_t bytes, void *stream);
  int (*to_host)(void *to, const char *from, size_t bytes, void *stream);
  int (*within)(char *to, const char *from, size_t bytes, void *stream);
  int (*memory_info)(size_t *available, size_t *total);
  int (*event_create)(void **event, unsigned flags);
  int (*event_record)(void *event, void *stream);
  int (*elapsed)(float *ms, void *from, void *to);
  int (*module_load)(void **module, const char *path);
  int (*module_function)(void **function, void *module, const char *name);
  int (*launch)(void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                void *stream, void **arguments, void **extra);
} cu;

static void *context, *events[NF_MOST_EVENTS], *stages[NF_STAGE_COUNT];

static const char *load_driver(void) {
  const nf_import functions[] = {
      {&cu.init, "cuInit"},
      {&cu.version, "cuDriverGetVersion"},
      {&cu.error_string, "cuGetErrorString"},
      {&cu.count, "cuDeviceGetCount"},
      {&cu.get, "cuDeviceGet"},
      {&cu.name, "cuDeviceGetName"},
      {&cu.attribute, "cuDeviceGetAttribute"},
      {&cu.set_flags, "cuDevicePrimaryCtxSetFlags_v2"},
      {&cu.retain, "cuDevicePrimaryCtxRetain"},
      {&cu.set_current, "cuCtxSetCurrent"},
      {&cu.synchronize, "cuCtxSynchronize"},
      {&cu.stream_create, "cuStreamCreate"},
      {&cu.stream_synchronize, "cuStreamSynchronize"},
      {&cu.allocate, "cuMemAlloc_v2"},
      {&cu.release, "cuMemFree_v2"},
      {&cu.pin, "cuMemHostRegister_v2"},
      {&cu.unpin, "cuMemHostUnregister"},
      {&cu.to_device, "cuMemcpyHtoDAsync_v2"},
      {&cu.to_host, "cuMemcpyDtoHAsync_v2"},
      {&cu.within, "cuMemcpyDtoDAsync_v2"},
      {&cu.memory_info, "cuMemGetInfo_v2"},
      {&cu.event_create, "cuEventCreate"},
      {&cu.event_record, "cuEventRecord"},
      {&cu.elapsed, "cuEventElapsedTime"},
      {&cu.module_load, "cuModuleLoad"},
      {&cu.module_function, "cuModuleGetFunction"},
      {&cu.launch, "cuLaunchKernel"},
  };
  return nf_import_all("libcuda.so.1", functions, NF_COUNT(functions));
}

static const char *describe(int result) {
  const char *text = NULL;
  cu.error_string(result, &text);
  return text ? text : "unknown CUDA error";
}

static json_t *list_devices(int *result) {
  int count = 0, version = 0;
  json_t *devices = json_array();
  *result = cu.count(&count);
  for (int i = 0; !*result && i < count; i++) {
    int device = 0, major = 0, minor = 0;
    char name[128] = "";
    if ((*result = cu.get(&device, i)) || (*result = cu.name(name, sizeof name, device)))
      break;
    cu.attribute(&major, MAJOR, device);
    cu.attribute(&minor, MINOR, device);
    json_array_append_new(devices, json_pack("{soso}", "name", nf_json_string(name), "arch",
                                             json_sprintf("sm_%d%d", major, minor)));
  }
  cu.version(&version);
  return json_pack("{soso}", "driver", json_sprintf("%d.%d", version / 1000, version % 1000 / 10),
                   "devices", devices);
}

json_t *nf_cuda_list(nf_error *error) {
  bool has_device_file = access("/dev/nvidiactl", F_OK) == 0;
  const char *problem = load_driver();
  int result = problem ? 0 : cu.init(0);
  if (result == NO_DEVICE || (!has_device_file && (problem || result == STUB_LIBRARY)))
    return json_pack("{s[]ss}", "devices", "reason",
                     result == NO_DEVICE ? "the driver sees no device" : "no NVIDIA driver");
  json_t *list = problem || result ? NULL : list_devices(&result);
  if (list && !result)
    return list;
  json_decref(list);
  nf_error_set(error, NF_EXIT_CANNOT_TEST,
               "the NVIDIA driver does not work: %s; --device cpu runs without it",
               problem ? problem : describe(result));
  return NULL;
}

static bool open_cuda(int ordinal, nf_error *error) {
  const char *problem = load_driver();
  int device = 0, result = 0;
  if (!problem &&
      ((result = cu.init(0)) || (result = cu.get(&device, ordinal)) ||
       (result = cu.set_flags(
            device, YIELD)) || // a channel that waits must not keep an engine off its core
       (result = cu.retain(&context, device)) ||
       (result = cu.set_current(context))))
    problem = describe(result);
  // Small allocations share a block, which the driver wipes once all of them are freed. Holding one
  // lets a target find its scratch memory as it left it, as it would in a real program.
  char *held;
  if (!problem)
    cu.allocate(&held, 256);
  return !problem || nf_cannot_test(error, "cannot open cuda:%d: %s", ordinal, problem);
}

static bool check(nf_space *space, int result) {
  if (result)
    space->failure = describe(result);
  return !result;
}

static bool attach(nf_space *space) {
  return check(space, cu.set_current(context)) &&
         check(space, cu.stream_create(&space->stream, NON_BLOCKING));
}

// Allocating or pinning stalls every stream, so both take more than is needed.
static int64_t with_room_to_grow(const nf_space *space, int64_t bytes) {
  return nf_min(nf_round_up(bytes + nf_min(3 * bytes, 64 << 20), 8 << 20), space->shared_bytes);
}

static bool reserve(nf_space *space, int64_t bytes) {
  if (space->is_exact ? bytes == space->capacity : bytes <= space->capacity)
    return true;
  bytes = space->is_exact ? bytes : with_room_to_grow(space, bytes);
  if (space->capacity)
    cu.release(space->memory);
  space->capacity = 0;
  if (!check(space, cu.allocate(&space->memory, (size_t)bytes)))
    return false;
  space->capacity = bytes;
  return true;
}

// If pinning fails, copies are only slower.
static void pin(nf_space *space, int64_t bytes) {
  if (space->is_exact || bytes <= space->pinned_bytes)
    return;
  if (space->pinned_bytes) {
    cu.stream_synchronize(space->stream);
    cu.unpin(space->shared);
  }
  space->pinned_bytes = with_room_to_grow(space, bytes);
  cu.pin(space->shared, (size_t)space->pinned_bytes, 0);
}

static bool upload(nf_space *space, int64_t bytes) {
  pin(space, bytes);
  return check(space, cu.to_device(space->memory, space->shared, (size_t)bytes, space->stream));
}

static bool download(nf_space *space, int64_t bytes) {
  pin(space, bytes);
  return check(space, cu.to_host(space->shared, space->memory, (size_t)bytes, space->stream));
}

static bool wait_for_channel(nf_space *space) {
  return check(space, cu.stream_synchronize(space->stream));
}

static bool wait_for_all(nf_space *space) { return check(space, cu.synchronize()); }

static bool read_part(nf_space *space, void *to, int64_t offset, int64_t bytes) {
  return check(space, cu.to_host(to, space->memory + offset, (size_t)bytes, space->stream)) &&
         wait_for_channel(space);
}

static bool differs(nf_space *space, int64_t offset, int64_t bytes, bool *result) {
  return nf_differs_in_parts(read_part, space, offset, bytes, result);
}

static bool load_stages(const char *path, nf_error *error) {
  void *module = NULL;
  int result = cu.module_load(&module, path);
  for (nf_stage stage = 0; !result && stage < NF_STAGE_COUNT; stage++)
    result = cu.module_function(&stages[stage], module, nf_stage_name(stage));
  return !result ||
         nf_cannot_test(error, "cannot load the device's judge: %s; --judge cpu needs none",
                        describe(result));
}

static bool launch(nf_space *space, const nf_stage_launch *l) {
  return check(
      space,
      cu.launch(stages[l->stage], l->blocks, l->calls, 1, NF_BLOCK_THREADS, 1, 1, 0, space->stream,
                (void *[]){(void *)&l->workspace, (void *)&l->frames, (void *)&l->pass}, NULL));
}

static int64_t bytes_in_use(void) {
  size_t available = 0, total = 0;
  cu.memory_info(&available, &total);
  return (int64_t)(total - available);
}

static bool record_event(nf_space *space, bool in_channel, int which) {
  return (events[which] || check(space, cu.event_create(&events[which], 0))) &&
         check(space, cu.event_record(events[which], in_channel ? space->stream : NULL));
}

static double seconds_before(int which) {
  float ms = 0;
  cu.elapsed(&ms, events[which - 1], events[which]);
  return ms * 1e-3;
}

static bool copy_within(nf_space *space, int64_t bytes) {
  return check(space,
               cu.within(space->memory + bytes, space->memory, (size_t)bytes, space->stream));
}

const nf_device nf_cuda_device = {"CUDA",       open_cuda,      attach,           reserve,
                                  upload,       download,       wait_for_channel, wait_for_all,
                                  differs,      load_stages,    launch,           bytes_in_use,
                                  record_event, seconds_before, copy_within};
