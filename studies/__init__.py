"""The studies behind docs/reproduction.md, and their evidence."""
