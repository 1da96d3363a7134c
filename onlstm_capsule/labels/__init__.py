"""What labels mean: their names, what a table says of them, and from which score they flag."""
