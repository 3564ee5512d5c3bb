def row_max(x, axis):
    return x.max(axis)
