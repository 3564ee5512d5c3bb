#include "harness/target/placement.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

bool nf_device_parse(const char *text, int *device, nf_error *error) {
  char *end = NULL;
  *device = strcasecmp(text, "cpu") == 0 ? NF_CPU : 0;
  if (*device == NF_CPU || strcasecmp(text, "cuda") == 0)
    return true;
  if (strncasecmp(text, "cuda:", 5) == 0 && isdigit((unsigned char)text[5]) && strlen(text) < 10)
    *device = (int)strtol(text + 5, &end, 10);
  return (end && !*end) || nf_bad_input(error, "\"%s\" is not cpu, cuda or cuda:N", text);
}

bool nf_place(const char *asked, bool prefers_gpu, json_t **gpus, nf_placement *placement,
              nf_error *error) {
  *placement = (nf_placement){prefers_gpu ? 0 : NF_CPU};
  if (asked && !nf_device_parse(asked, &placement->device, error))
    return false;
  if (placement->device == NF_CPU)
    return true;
  if (!*gpus && !(*gpus = nf_host_ask("devices", NULL, error)))
    return false;
  const json_t *devices = json_object_get(*gpus, "devices");
  const json_t *gpu = json_array_get(devices, (size_t)placement->device);
  if (gpu) {
    placement->name = json_string_value(json_object_get(gpu, "name"));
    placement->arch = json_string_value(json_object_get(gpu, "arch"));
    placement->driver = json_string_value(json_object_get(*gpus, "driver"));
  } else if (!asked) {
    placement->device = NF_CPU;
  } else if (json_array_size(devices)) {
    return nf_cannot_test(error, "there is no %s: the last GPU is cuda:%zu", asked,
                          json_array_size(devices) - 1);
  } else {
    const char *reason = json_string_value(json_object_get(*gpus, "reason"));
    return nf_cannot_test(error, "there is no CUDA device (%s)",
                          reason ? reason : "none is listed");
  }
  return true;
}
