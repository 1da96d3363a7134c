"""Running studies of several recipes and seeds, and comparing their runs."""
