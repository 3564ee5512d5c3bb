#include "harness/search/runner_pace.h"

#include <math.h>

static double work_of_product(const nf_spec *spec) {
  return pow(nf_count_elements(spec, true), 1.5);
}

double nf_runner_time_limit(const nf_runner_pace *pace, const nf_spec *spec, double busy) {
  return nf_has_named_sizes(spec->op) && pace->least_elements > 0 &&
                 nf_count_elements(spec, true) > pace->least_elements
             ? fmax(3, busy / 2)
             : 0;
}

double nf_runner_seconds(const nf_runner_pace *pace, const nf_spec *spec) {
  return pace->least_pace * work_of_product(spec);
}

void nf_runner_pace_note(nf_runner_pace *pace, const nf_spec *spec, const nf_reply *reply,
                         double limit) {
  if (!nf_has_named_sizes(spec->op) || !reply)
    return;
  const double elements = nf_count_elements(spec, true);
  if (reply->ending == NF_ENDED_TOO_SLOW) {
    pace->least_pace = 8 * limit / work_of_product(spec);
    pace->has_been_too_slow = true;
  } else if (reply->ending == NF_ENDED_OK) {
    const double own = reply->seconds / work_of_product(spec);
    if (!pace->least_elements || (own < pace->least_pace && !pace->has_been_too_slow))
      pace->least_pace = own;
    pace->least_elements = pace->least_elements ? fmin(pace->least_elements, elements) : elements;
  }
}
