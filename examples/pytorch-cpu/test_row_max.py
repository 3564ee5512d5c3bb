import nanfuzz
from row_max import row_max


def test_row_max() -> None:
    nanfuzz.check(
        row_max, op="max", array="torch", device="cpu", max_bytes="64K", cases=500, seed=1
    )
