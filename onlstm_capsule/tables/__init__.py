"""Reading the files that hold texts and labels."""
