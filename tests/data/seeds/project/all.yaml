format: 1
known: corpus/known.json
contract: cxx
max-bytes: 4K
cflags: -I include
targets:
  lib/max:
    file: src/best.c
    op: max
    length: [3, 8]
    rows: 1
    cflags: -DSIGN=1
    call: |
      if (n != 3 && n != 8) __builtin_trap();
      *value = n ? best(x, n) : 0;
  lib/min: {file: src/best.c, function: rows, op: min, cflags: [-DSIGN=-1]}
  a: &shared {file: 'a.cu', known: [a, b]}
  b: *shared
