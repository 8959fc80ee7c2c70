"""`python -m companion`: the same program as `zcode-advisor`."""

from companion.cli import main

main()
