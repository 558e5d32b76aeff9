"""`python -m kinodyn`"""

from kinodyn.cli import main

if __name__ == "__main__":
    main()
