import sys

from sessiontui.cli import main

sys.exit(main())
