"""Print the table of all timings, or of the named groups: python benchmarks/run.py [GROUP...]"""

import argparse
from importlib import import_module

from timing import headlines, print_table

GROUPS = ("algebra", "arrays", "pictures", "page", "kernels", "chains", "interfaces")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    chosen = parser.parse_args().groups or GROUPS
    if unknown := set(chosen) - set(GROUPS):
        parser.error(f"unknown group {unknown.pop()}")
    for group in chosen:
        for title, rows in import_module(f"{group}_speed").tables():
            print_table(title, rows)
    if headlines:
        print_table("Headlines", headlines)
