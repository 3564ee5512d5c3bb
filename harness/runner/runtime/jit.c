// Launches of PTX that was compiled with no host code around it.
#include "device.h"

nf_launch_result nf_ptx_launch_unit(void **unit, const u32 grid[3], u32 threads, u32 shared_bytes,
                                    void **arguments, bool is_cooperative, bool may_overlap) {
  const nf_ptx_unit *own = (nf_ptx_unit *)unit;
  own->kernels->dynamic_limit = NF_MOST_SHARED - (int)nf_ptx_static_shared(own, own->kernels);
  nf_ptx_bind(unit, unit, own->kernels->name);
  const nf_launch_options options = {{grid[0], grid[1], grid[2]},
                                     {threads, 1, 1},
                                     shared_bytes,
                                     NULL,
                                     is_cooperative,
                                     may_overlap};
  return nf_ptx_launch(unit, &options, arguments);
}

void nf_ptx_note_copy(u8 *to, const u8 *from, u64 bytes) {
  if (nf_ptx_tracer)
    nf_ptx_tracer->copy(NULL, to, from, bytes, NULL);
}
