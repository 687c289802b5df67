"""`python -m weka_impute` is the `weka-impute` command."""

import sys

from weka_impute.cli.main import command

if __name__ == "__main__":
    sys.exit(command())
