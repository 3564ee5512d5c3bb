format: 1
compile-commands: build/compile_commands.json
max-bytes: 64K
targets:
  argmax:
    file: src/rows.c
    op: argmax
    call: rows_argmax(x, rows, n, index)
  cummax:
    file: src/rows.c
    op: cummax
    call: rows_cummax(x, rows, n, value)
