import sys

from shapestride.cli import main

sys.exit(main())
