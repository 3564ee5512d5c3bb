"""The `nanfuzz` command of the Python package."""

import os
import sys

from nanfuzz._program import environment, program


def main() -> None:
    os.execve(program(), ["nanfuzz", *sys.argv[1:]], environment())


if __name__ == "__main__":
    main()
