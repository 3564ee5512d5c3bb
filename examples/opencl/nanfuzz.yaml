format: 1
targets:
  argmin:
    file: argmin.cl
    op: minloc
    index-type: i32
    contract: c-fmax # NaN is skipped
    max-bytes: 256K
    call: |
      argmin<<<rows, 32>>>(x, n, value, index);
