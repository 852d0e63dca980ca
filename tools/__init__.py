"""Scripts that build, test and publish the book. Run one as `python -m tools.NAME`."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
