"""`python -m railfault`, for where the command is not on the PATH."""

import sys

from railfault.sweep.command import main

sys.exit(main())
