"""The entry point of ``python -m sltsim``."""

from sltsim.cli.main import main

if __name__ == "__main__":
    main()
