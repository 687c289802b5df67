"""`python -m weka_impute` is the `weka-impute` command."""

import sys

from weka_impute.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
