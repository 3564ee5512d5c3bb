// C cannot mark a function as a kernel, so these wrap the C bodies. This needs no CUDA Toolkit. The
// memory-bound kernels ask for more `blocks` on each multiprocessor.
#define NF_ENTRY(name, blocks)                                                                     \
  extern "C" __attribute__((device)) void name##_body(void *workspace, char *frames, int pass);    \
  extern "C" __attribute__((global, launch_bounds(128, blocks))) void name(                        \
      void *workspace, char *frames, int pass) {                                                   \
    name##_body(workspace, frames, pass);                                                          \
  }

NF_ENTRY(nf_prepare, 4)
NF_ENTRY(nf_generate_tiles, 6)
NF_ENTRY(nf_generate_units, 4)
NF_ENTRY(nf_generate_background, 8)
NF_ENTRY(nf_move_suite_slices, 4)
NF_ENTRY(nf_generate_extras, 4)
NF_ENTRY(nf_summarize_slices, 6)
NF_ENTRY(nf_summarize_sets, 4)
NF_ENTRY(nf_clear_scratch, 4)
NF_ENTRY(nf_judge_sets, 4)
NF_ENTRY(nf_judge_suite_slices, 4)
NF_ENTRY(nf_judge_prefixes, 4)
NF_ENTRY(nf_judge_rankings, 4)
NF_ENTRY(nf_judge_shares, 4)
NF_ENTRY(nf_generate_inputs, 4)
