"""The official metrics, and reports built on them."""
