import sys

from rowsift.cli.main import main

sys.exit(main())
