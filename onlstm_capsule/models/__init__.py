"""What MODEL is: a checkpoint, an adapter or an export. Their files, and their cache."""
