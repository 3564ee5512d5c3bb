#include "harness/target/placement.h"

#include "harness/target/ask.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool parse_opencl(const char *text, nf_gpus *gpus) {
  if (strncasecmp(text, "opencl", 6) != 0)
    return false;
  char *end = (char *)text + 6;
  const long number = *end == ':' && isdigit((unsigned char)end[1]) ? strtol(end + 1, &end, 10) : 0;
  *gpus = (nf_gpus){1, {NF_OPENCL_FIRST + (int)nf_min(number, 9999)}};
  return !*end;
}

bool nf_device_parse(const char *text, nf_gpus *gpus, nf_error *error) {
  if (parse_opencl(text, gpus))
    return true;
  *gpus = (nf_gpus){strcasecmp(text, "cuda:all") == 0 ? -1 : strcasecmp(text, "cuda") == 0};
  if (gpus->count || strcasecmp(text, "cpu") == 0)
    return true;
  for (char *p = (char *)text; gpus->count < NF_MAX_GPUS; p++) {
    const bool is_named = strncasecmp(p, "cuda:", 5) == 0;
    p += is_named ? 5 : 0;
    if ((!is_named && !gpus->count) || !isdigit((unsigned char)*p))
      break;
    gpus->ordinals[gpus->count++] = (int)nf_min(strtol(p, &p, 10), 9999);
    if (!*p)
      return true;
    if (*p != ',')
      break;
  }
  return nf_bad_input(error,
                      "\"%s\" is not cpu, cuda, cuda:N, opencl or opencl:N; nor up to %d GPUs, as "
                      "cuda:0,1 or cuda:all",
                      text, NF_MAX_GPUS);
}

static const json_t *list_gpus(nf_catalog *catalog, nf_error *error) {
  return catalog->gpus =
             catalog->gpus ? catalog->gpus : nf_worker_ask("", "devices", NULL, NULL, error);
}

bool nf_has_gpu(nf_catalog *catalog) {
  nf_error ignored;
  return json_array_size(json_object_get(list_gpus(catalog, &ignored), "devices"));
}

bool nf_place(nf_catalog *catalog, nf_target_desc *target, bool prefers_gpu, nf_error *error) {
  const char *asked = target->asked_device;
  nf_gpus *gpus = &target->setup.gpus;
  *gpus = (nf_gpus){prefers_gpu};
  target->setup.worker.device = NF_CPU;
  if (asked && !nf_device_parse(asked, gpus, error))
    return false;
  if (gpus->count == 0)
    return true;
  if (!nf_is_cuda(gpus->ordinals[0]))
    return nf_cannot_test(error, "only a .cl file runs on an OpenCL device");
  const json_t *listed = list_gpus(catalog, error), *devices = json_object_get(listed, "devices");
  if (!listed)
    return false;
  const int present = (int)json_array_size(devices);
  if (!present) {
    gpus->count = 0;
    const char *reason = nf_text_at(listed, "reason");
    return !asked || nf_cannot_test(error, "there is no CUDA device (%s)",
                                    *reason ? reason : "none is listed");
  }
  if (gpus->count < 0)
    for (gpus->count = 0; gpus->count < nf_min(present, NF_MAX_GPUS); gpus->count++)
      gpus->ordinals[gpus->count] = gpus->count;
  const json_t *first = json_array_get(devices, (size_t)gpus->ordinals[0]);
  for (int i = 0; i < gpus->count; i++) {
    const json_t *gpu = json_array_get(devices, (size_t)gpus->ordinals[i]);
    if (!gpu)
      return nf_cannot_test(error, "there is no cuda:%d: the last GPU is cuda:%d",
                            gpus->ordinals[i], present - 1);
    if (!json_equal(gpu, first)) // a failure on any of them is minimized on the first
      return nf_cannot_test(
          error, "%s and %s are different GPUs; give each a run of its own, with the same --out",
          nf_text_at(first, "name"), nf_text_at(gpu, "name"));
  }
  target->setup.worker.device = gpus->ordinals[0];
  nf_set_text(&target->gpu, nf_text_at(first, "name"));
  nf_set_text(&target->driver, nf_text_at(listed, "driver"));
  if (target->language == NF_CUDA || target->language == NF_BINARY)
    nf_set_text(&target->arch, nf_text_at(first, "arch"));
  return true;
}

static bool lacks_opencl_device(const json_t *listed, const char *asked, nf_error *error) {
  const json_t *devices = json_object_get(listed, "devices");
  if (!json_array_size(devices))
    return nf_cannot_test(error, "there is no OpenCL device (%s); PoCL makes one of the CPU",
                          nf_text_at(listed, "reason"));
  nf_text text;
  nf_text_open(&text);
  for (size_t i = 0; i < json_array_size(devices); i++)
    fprintf(text.out, "\n  opencl:%zu  %s", i, nf_text_at(json_array_get(devices, i), "name"));
  char *names = nf_text_close(&text);
  nf_error_set(error, NF_EXIT_CANNOT_TEST, "no OpenCL device is %s; there are:%s", asked, names);
  free(names);
  return false;
}

bool nf_place_opencl(nf_catalog *catalog, nf_target_desc *target, nf_error *error) {
  const char *asked = target->asked_device;
  json_t **listed = &catalog->opencl_devices;
  nf_gpus gpus;
  if (!nf_device_parse(asked ? asked : "opencl", &gpus, error))
    return false;
  if (gpus.count && nf_is_cuda(gpus.ordinals[0]))
    return nf_cannot_test(error, "a .cl file needs --device opencl, or cpu");
  if (!*listed && !(*listed = nf_worker_ask("", "opencl-devices", NULL, NULL, error)))
    return false;
  const json_t *devices = json_object_get(*listed, "devices"), *chosen;
  size_t number = gpus.count ? (size_t)(gpus.ordinals[0] - NF_OPENCL_FIRST) : 0;
  while ((chosen = json_array_get(devices, number)) && !gpus.count &&
         !json_is_true(json_object_get(chosen, "is_cpu")))
    number++;
  if (!chosen)
    return lacks_opencl_device(*listed, asked, error);
  target->setup.worker.device = NF_OPENCL_FIRST + (int)number;
  target->setup.gpus = (nf_gpus){1, {target->setup.worker.device}};
  nf_set_text(&target->gpu, nf_text_at(chosen, "name"));
  nf_set_text(&target->driver, nf_text_at(chosen, "driver"));
  return true;
}
