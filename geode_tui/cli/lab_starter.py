"""`geode-tui lab starter`, which needs neither the engine nor the statistics."""

import sys
from argparse import Namespace

from engine.lab.starter import starter_text


def starter(arguments: Namespace) -> int:
    sys.stdout.write(starter_text(arguments.clusters, arguments.seed))
    return 0
