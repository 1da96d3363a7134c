"""The moderators' loop: choosing rows to label, and learning from their labels in a minute."""
