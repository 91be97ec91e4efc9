"""``python -m hine``."""

from hine.cli import main

if __name__ == "__main__":
    main(prog_name="hine")
