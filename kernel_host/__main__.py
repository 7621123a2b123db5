"""`python -m kernel_host` is the `kernel-host` command."""

import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # `-m` put the current folder there, where any `secrets.py` or `mcp/` would be run as a library

    from kernel_host.cli import main

    main()
