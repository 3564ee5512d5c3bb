format: 1
file: row_max.py
op: max
max-bytes: 256K
targets:
  faulty:
    call: faulty[(rows,)](x, value, n, BLOCK=256)
  fixed:
    call: fixed[(rows,)](x, value, n, BLOCK=256)
