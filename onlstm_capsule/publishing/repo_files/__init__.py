"""Programs that are copied into Hub repos. They run where this package is not installed."""
