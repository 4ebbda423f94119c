"""Whether `fit` can be fooled, whether its audit harms clean tables, and what the audit costs.

python benchmarks/traps.py [PART ...] [--traps NAME ...] [--seeds N ...] [--sets NAME ...]
                           [--clean N ...] [--rows N ...]

traps    the reported score against fresh rows, for --traps and --seeds
splits   the split of two public sets with subjects and a timeline
harm     changes to the other public --sets, and to the synthetic tables of the seeds --clean
share    the audit's share of a default fit, on --sets
growth   the audit's time for so many --rows
planted  copies and leaks planted in public sets
flips    changed labels among the suspects
honesty  how often an interval holds the true score

With no part, all are run. --sets or --clean with nothing after it leaves those tables out of harm.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from audit_time import growth, share
from fitting import REAL
from harm import harm
from headline import splits, traps
from planted import flips, honesty, planted
from synthetic import TRAPS

PARTS = {f.__name__: f for f in (traps, splits, harm, share, growth, planted, flips, honesty)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--traps", nargs="+", choices=TRAPS, metavar="NAME")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument("--sets", nargs="*", choices=REAL, metavar="NAME")
    parser.add_argument("--clean", nargs="*", type=int, default=range(100))
    parser.add_argument("--rows", nargs="+", type=int, default=[2000, 20_000, 200_000])
    given = parser.parse_args()
    if unknown := set(given.parts) - PARTS.keys():
        parser.error(f"no part {min(unknown)}; choose from {', '.join(PARTS)}")
    sys.stdout.reconfigure(line_buffering=True)
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as workers:
        for part in given.parts or PARTS:
            PARTS[part](workers, given)


if __name__ == "__main__":
    main()
