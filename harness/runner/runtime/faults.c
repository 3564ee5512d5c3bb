// Stops the runner, and names the line at which it stopped.
#include "device.h"

#include <stdio.h>
#include <string.h>

const nf_line *nf_ptx_fault_place;

nf_line_name nf_ptx_name_line(const nf_line *place) {
  nf_line_name name = {""};
  const char *slash = place ? strrchr(place->path, '/') : NULL;
  if (place)
    snprintf(name.text, sizeof name.text, "%.240s:%u", slash ? slash + 1 : place->path,
             place->number);
  return name;
}

static void stop_with(void (*stop)(const char *), const char *what, const nf_line *place) {
  char reason[1024];
  snprintf(reason, sizeof reason, "%.600s%s%.400s", what, place ? ", at " : "",
           nf_ptx_name_line(place).text);
  nf_ptx_fault_place = place;
  stop(reason);
}

void nf_ptx_fault(const char *what, const nf_line *place) {
  stop_with(nf_runner_fault, what, place);
  __builtin_unreachable();
}

void nf_ptx_unmodelled(const char *what, const nf_line *place) {
  stop_with(nf_runner_unmodelled, what, place);
  __builtin_unreachable();
}
