"""`python -m kernel_host` is the `kernel-host` command."""

from kernel_host.cli import main

if __name__ == "__main__":
    main()
