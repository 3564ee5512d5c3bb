#include "harness/execute/launches.h"

#include "harness/base/text.h"
#include "harness/base/util.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

static _Thread_local uint32_t seen[16], seen_grids, seen_height;
static _Thread_local int seen_count;

static void note(uint64_t kernel, nf_runner_dim grid, nf_runner_dim block, size_t shared_bytes) {
  seen_grids += (uint32_t)XXH3_64bits(&grid, sizeof grid);
  seen_height = (uint32_t)nf_max(seen_height, nf_max(grid.y, grid.z));
  const int64_t shape[] = {nf_bit_width(grid.x),
                           nf_bit_width(grid.y),
                           nf_bit_width(grid.z),
                           block.x,
                           block.y,
                           block.z,
                           nf_bit_width((int64_t)shared_bytes)};
  const uint32_t hash = (uint32_t)XXH3_64bits_withSeed(shape, sizeof shape, kernel);
  for (int i = 0; i < seen_count; i++)
    if (seen[i] == hash)
      return;
  if (seen_count < NF_COUNT(seen))
    seen[seen_count++] = hash;
}

void nf_launches_take(nf_reply *reply) {
  reply->grids = seen_grids;
  reply->grid_height = seen_height;
  reply->launches = 0;
  for (int i = 0; i < seen_count; i++)
    reply->launches += seen[i];
  reply->launches |= seen_count ? 1U << 31 : 0;
  nf_launches_discard();
}

void nf_launches_discard(void) { seen_grids = seen_height = seen_count = 0; }

void nf_launches_from_runner(const char *kernel, nf_runner_dim grid, nf_runner_dim block,
                             size_t shared_bytes) {
  note(XXH3_64bits(kernel, strlen(kernel)), grid, block, shared_bytes);
}

// The leading fields of CUPTI's structs, and its constants, which are part of its ABI.
typedef struct {
  int site;
  const char *function;
  const void *parameters;
  void *result;
  const char *symbol;
} callback_data;

typedef struct {
  nf_runner_dim grid, block;
  unsigned shared_bytes;
  void *stream;
} configuration;

enum { DRIVER_API = 1, ON_ENTRY = 0, LAUNCH_EX = 652 };
// cuLaunchKernel, cuLaunchCooperativeKernel and cuLaunchKernelEx, each with its _ptsz form.
static const uint32_t launch_calls[] = {307, 442, 477, 478, LAUNCH_EX, LAUNCH_EX + 1};

enum { MOST_PAUSES = 8, PAUSE_MICROSECONDS = 10000 }; // for a call, which must not seem to hang
static _Atomic int pauses_left;
static void *_Atomic own_stream;
static int (*launch_host_function)(void *stream, void (*function)(void *), void *user);

static void pause_stream(void *unused) {
  (void)unused;
  usleep(PAUSE_MICROSECONDS);
}

// One pause is enough for a row of launches on one stream.
static void delay(void *stream) {
  static _Thread_local void *paused;
  void *const other = pauses_left > 0 && stream != own_stream ? stream : NULL;
  if (other && other != paused && pauses_left-- > 0)
    launch_host_function(other, pause_stream, NULL);
  paused = other;
}

static void on_launch(void *user, int domain, uint32_t call, const callback_data *data) {
  (void)user, (void)domain;
  if (data->site != ON_ENTRY || !data->parameters)
    return;
  // The Ex form starts with a pointer to the configuration; the others have it after the function.
  const void *const *parameters = data->parameters;
  const configuration *c = call >= LAUNCH_EX ? parameters[0] : parameters + 1;
  if (!c)
    return;
  note(data->symbol ? XXH3_64bits(data->symbol, strlen(data->symbol)) : 0, c->grid, c->block,
       c->shared_bytes);
  delay(c->stream);
}

static void *open_cupti(const char *toolkit) {
  static const char *const names[] = {"libcupti.so.13", "libcupti.so.12", "libcupti.so"};
  void *library = NULL;
  for (int i = 0; !library && i < NF_COUNT(names); i++) // the target may have brought its own
    library = dlopen(names[i], RTLD_NOW | RTLD_NOLOAD);
  glob_t found = {0};
  char *pattern = nf_sprintf("%s/{extras/CUPTI/lib64,lib64,lib}/libcupti.so*", toolkit);
  if (!library && glob(pattern, GLOB_BRACE, NULL, &found) == 0)
    library = dlopen(found.gl_pathv[0], RTLD_NOW);
  globfree(&found);
  free(pattern);

  for (int i = 0; !library && i < NF_COUNT(names); i++)
    library = dlopen(names[i], RTLD_NOW);
  return library;
}

void nf_launches_subscribe(const char *toolkit) {
  static bool has_tried;
  if (has_tried)
    return;
  has_tried = true;
  void *library = open_cupti(toolkit), *subscriber = NULL;
  int (*subscribe)(void **, void (*)(void *, int, uint32_t, const callback_data *), void *) =
      library ? dlsym(library, "cuptiSubscribe") : NULL;
  int (*enable)(uint32_t, void *, int, uint32_t) =
      library ? dlsym(library, "cuptiEnableCallback") : NULL;
  if (subscribe && enable && subscribe(&subscriber, on_launch, NULL) == 0)
    for (int i = 0; i < NF_COUNT(launch_calls); i++)
      enable(1, subscriber, DRIVER_API, launch_calls[i]);
}

void nf_launches_delay_others(bool is_on, void *stream) {
  if (!launch_host_function)
    launch_host_function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchHostFunc");
  own_stream = stream;
  pauses_left = is_on && launch_host_function ? MOST_PAUSES : 0;
}
