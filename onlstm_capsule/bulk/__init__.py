"""A file or an archive through a model: repeats, resuming, several processes and Ray."""
