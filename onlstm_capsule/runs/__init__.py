"""What a run's or a model's folder holds, and whether it is finished."""
