"""What labels mean: their names, the neutral one, unknown cells, thresholds and overrides."""
