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
                                     may_overlap,
                                     true};
  return nf_ptx_launch(unit, &options, arguments);
}
