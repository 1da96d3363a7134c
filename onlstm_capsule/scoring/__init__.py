"""A model against gold labels: metrics, evaluations, audits and their reports."""
