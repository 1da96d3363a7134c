"""The scripts and styles that the server's page and the static page are made of."""

from pathlib import Path

PAGES = Path(__file__).parent
