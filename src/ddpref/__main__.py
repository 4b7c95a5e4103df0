import sys

from ddpref.cli import main

sys.exit(main())
