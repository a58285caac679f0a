import sys

from troth_cli import main

sys.exit(main())
