format: 1
max-bytes: 4K
device: cpu
runner: source
targets:
  c/scan: {file: mine.c, op: cummax, call: "running_max(x, rows, n, value)"}
  c/segment:
    file: mine.c
    op: segmax
    param: [segments=1:4]
    call: |
      segment_argmax(x, offsets, segments, index);
  c/softmax: {file: mine.c, function: softmax, op: softmax, length: "1:8"}
  c/integers: {file: mine.c, op: max, dtype: i32, call: "integer_max(x, rows, n, value)"}
  c/plugin: {file: plugin.c}
  race:
    file: race.cu
    runner: ptx
    op: max
    length: 1
    rows: 1
    call: copy<<<1, 64>>>(x, value)
