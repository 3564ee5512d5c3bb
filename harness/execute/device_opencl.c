// An OpenCL device, through the ICD loader, which is opened at run time. Each channel has one
// buffer. A buffer has no address, so a range of inaccessible host addresses stands for it.
#include "harness/execute/device.h"

#include "harness/base/text.h"
#include "harness/execute/protocol.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

enum { TYPE = 0x1000, NAME = 0x102B, DRIVER = 0x102D, CPU = 2, GPU = 4 };
enum { READ_WRITE = 1, OUT_OF_RESOURCES = -5, MOST_DEVICES = 64 };

typedef int transfer(void *queue, void *buffer, unsigned waits, size_t offset, size_t bytes,
                     void *host_pointer, unsigned event_count, void *events, void *event);

static struct {
  int (*platforms)(unsigned most, void **platforms, unsigned *count);
  int (*devices)(void *platform, uint64_t types, unsigned most, void **devices, unsigned *count);
  int (*info)(void *device, unsigned what, size_t size, void *value, size_t *needed);
  void *(*context)(void *properties, unsigned count, void **devices, void *notify, void *data,
                   int *result);
  void *(*queue)(void *context, void *device, uint64_t properties, int *result);
  void *(*buffer)(void *context, uint64_t flags, size_t bytes, void *host_pointer, int *result);
  int (*release)(void *buffer);
  transfer *write, *read;
  int (*finish)(void *queue);
} cl;

static void *context, *queue;
static nf_space *spaces[NF_MAX_CHANNELS];
static int space_count;

static const char *load_loader(void) {
  const nf_import functions[] = {
      {&cl.platforms, "clGetPlatformIDs"}, {&cl.devices, "clGetDeviceIDs"},
      {&cl.info, "clGetDeviceInfo"},       {&cl.context, "clCreateContext"},
      {&cl.queue, "clCreateCommandQueue"}, {&cl.buffer, "clCreateBuffer"},
      {&cl.release, "clReleaseMemObject"}, {&cl.write, "clEnqueueWriteBuffer"},
      {&cl.read, "clEnqueueReadBuffer"},   {&cl.finish, "clFinish"},
  };
  return nf_import_all("libOpenCL.so.1", functions, NF_COUNT(functions));
}

// Lists the devices of all platforms, with GPUs first.
static int find_devices(void *devices[MOST_DEVICES]) {
  void *platforms[MOST_DEVICES], *own[MOST_DEVICES];
  unsigned platform_count = 0, own_count = 0;
  int count = 0;
  if (cl.platforms(MOST_DEVICES, platforms, &platform_count) != 0)
    return 0;
  for (int wants_gpu = 1; wants_gpu >= 0; wants_gpu--) {
    for (int p = 0; p < nf_min(platform_count, MOST_DEVICES); p++) {
      if (cl.devices(platforms[p], UINT32_MAX, MOST_DEVICES, own, &own_count) != 0)
        continue;
      for (int d = 0; d < nf_min(own_count, MOST_DEVICES) && count < MOST_DEVICES; d++) {
        uint64_t type = 0;
        cl.info(own[d], TYPE, sizeof type, &type, NULL);
        if (!!(type & GPU) == wants_gpu)
          devices[count++] = own[d];
      }
    }
  }
  return count;
}

static json_t *text_about(void *device, unsigned what) {
  char text[1024] = "";
  cl.info(device, what, sizeof text - 1, text, NULL);
  return nf_json_string(text);
}

json_t *nf_opencl_list(void) {
  void *devices[MOST_DEVICES];
  const char *problem = load_loader();
  json_t *list = json_array();
  for (int i = 0, count = problem ? 0 : find_devices(devices); i < count; i++) {
    uint64_t type = 0;
    cl.info(devices[i], TYPE, sizeof type, &type, NULL);
    json_array_append_new(list,
                          json_pack("{sososb}", "name", text_about(devices[i], NAME), "driver",
                                    text_about(devices[i], DRIVER), "is_cpu", (type & CPU) != 0));
  }
  return json_pack("{soso}", "devices", list, "reason",
                   nf_json_string(problem ? problem : "no driver lists one"));
}

static bool open_opencl(int device, nf_error *error) {
  void *devices[MOST_DEVICES];
  const int number = device - NF_OPENCL_FIRST;
  int result = 0;
  if (load_loader() || number >= find_devices(devices))
    return nf_cannot_test(error, "opencl:%d is gone", number);
  context = cl.context(NULL, 1, &devices[number], NULL, NULL, &result);
  queue = context ? cl.queue(context, devices[number], 0, &result) : NULL;
  return queue || nf_cannot_test(error, "cannot open opencl:%d: error %d", number, result);
}

static bool check(nf_space *space, int result) {
  static char text[32];
  snprintf(text, sizeof text, "%d", result);
  if (result)
    space->failure = result == OUT_OF_RESOURCES ? "CL_OUT_OF_RESOURCES, as after a fault" : text;
  return !result;
}

static bool attach(nf_space *space) {
  space->memory = mmap(NULL, (size_t)space->shared_bytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  space->failure = "out of address space";
  spaces[space_count++] = space;
  return space->memory != MAP_FAILED;
}

static bool reserve(nf_space *space, int64_t bytes) {
  if (bytes <= space->capacity)
    return true;
  bytes = nf_min(nf_round_up(bytes + nf_min(bytes, 16 << 20), 1 << 20), space->shared_bytes);
  if (space->capacity)
    cl.release(space->buffer);
  int result = 0;
  space->capacity = 0;
  space->buffer = cl.buffer(context, READ_WRITE, (size_t)bytes, NULL, &result);
  // Some drivers look for the memory only when it is first used.
  if (!result && (result = cl.write(queue, space->buffer, 1, 0, 1, space->shared, 0, NULL, NULL)))
    cl.release(space->buffer);
  space->capacity = result ? 0 : bytes;
  return check(space, result);
}

static bool upload(nf_space *space, int64_t bytes) {
  return check(space,
               cl.write(queue, space->buffer, 0, 0, (size_t)bytes, space->shared, 0, NULL, NULL));
}

static bool download(nf_space *space, int64_t bytes) {
  return check(space,
               cl.read(queue, space->buffer, 0, 0, (size_t)bytes, space->shared, 0, NULL, NULL));
}

static bool finish(nf_space *space) { return check(space, cl.finish(queue)); }

static bool read_part(nf_space *space, void *to, int64_t offset, int64_t bytes) {
  return check(space,
               cl.read(queue, space->buffer, 1, (size_t)offset, (size_t)bytes, to, 0, NULL, NULL));
}

static bool differs(nf_space *space, int64_t offset, int64_t bytes, bool *result) {
  return nf_differs_in_parts(read_part, space, offset, bytes, result);
}

const nf_device nf_opencl_device = {"OpenCL", open_opencl, attach, reserve, upload,
                                    download, finish,      finish, differs};

// The code in harness/target/opencl calls these two from inside the worker.
void *nf_opencl_queue(void) { return queue; }

void *nf_opencl_buffer_at(const char *address, const char **start, size_t *bytes) {
  for (int i = 0; i < space_count; i++) {
    *start = spaces[i]->memory;
    *bytes = (size_t)spaces[i]->capacity;
    if ((uintptr_t)address - (uintptr_t)*start < *bytes)
      return spaces[i]->buffer;
  }
  return NULL;
}
