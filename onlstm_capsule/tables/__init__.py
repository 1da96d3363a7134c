"""Reading and writing the files that hold texts and labels."""
