// Runs the PTX of the device's judge on the CPU, with a private copy of the CPU runner.
#include "harness/execute/task.h"
#include "harness/runner/runtime/device.h"

void **nf_load_stages(void);

__attribute__((visibility("default"))) bool nanfuzz_launch_stage(const nf_stage_launch *l) {
  static char symbols[NF_STAGE_COUNT];
  if (!nf_ptx_units) {
    nf_ptx_open(true);
    void **unit = nf_load_stages();
    for (nf_stage stage = 0; stage < NF_STAGE_COUNT; stage++)
      nf_ptx_bind(unit, &symbols[stage], nf_stage_name(stage));
  }
  nf_workspace *workspace = l->workspace;
  char *frames = nf_ptx_map_frame(l->frames, (u64)l->frames_bytes);
  return nf_ptx_pin(workspace, (u64)l->workspace_bytes) &&
         nf_ptx_launch(&symbols[l->stage],
                       &(nf_launch_options){{l->blocks, l->calls, 1}, {NF_BLOCK_THREADS, 1, 1}},
                       (void *[]){&workspace, &frames, (void *)&l->pass}) == NF_LAUNCHED &&
         nf_ptx_release((u64)workspace);
}
