"""`python -m npuviz` is the `npuviz` command."""

import sys

from npuviz.cli import main

sys.exit(main())
