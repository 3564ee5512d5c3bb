#include "harness/execute/comparisons.h"

#include "harness/base/util.h"
#include "harness/runner/runtime/unit.h"

void nf_comparisons_collect(nf_reply *reply) {
  reply->comparison_count = 0;
  for (const nf_ptx_unit *unit = nf_ptx_units; unit; unit = unit->next) {
    uint8_t *own = reply->comparisons + reply->comparison_count;
    const int count =
        (int)nf_min(unit->comparison_count, NF_MOST_COMPARISONS - reply->comparison_count);
    for (int i = 0; i < count; i++) {
      const u8 *seen = unit->outcomes[i];
      own[i] = (uint8_t)(seen[0] | seen[1] << 1 | seen[2] << 2 | seen[3] << 3);
    }
    memset(unit->outcomes, 0, (size_t)count * NF_OUTCOMES);
    for (nf_ptx_kernel *k = unit->kernels; k < unit->kernels + unit->kernel_count; k++) {
      for (const int *i = k->comparisons; k->was_launched && *i >= 0; i++)
        if (*i < count)
          own[*i] |= NF_WAS_LAUNCHED;
      k->was_launched = false;
    }
    reply->comparison_count += count;
  }
}

json_t *nf_comparisons_list(void) {
  json_t *list = json_array();
  for (const nf_ptx_unit *unit = nf_ptx_units; unit; unit = unit->next)
    for (int i = 0; i < unit->comparison_count && json_array_size(list) < NF_MOST_COMPARISONS; i++)
      json_array_append_new(list, json_pack("{sosisi}", "file",
                                            nf_json_string(unit->comparisons[i].place->path),
                                            "line", unit->comparisons[i].place->number, "column",
                                            unit->comparisons[i].column));
  return list;
}
