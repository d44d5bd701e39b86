import sys

from crosstile.cli import main

if __name__ == "__main__":
    sys.exit(main())
