"""Where each service's format is answered."""

PERSPECTIVE_VERSION = "v1alpha1"
ANALYZE, SUGGEST_SCORE = "/comments:analyze", "/comments:suggestscore"
DISCOVERY = "/$discovery/rest"
OPENAI, TEI, CORAL, METRICS = "/v1/moderations", "/predict", "/coral", "/metrics"


def is_perspective(path: str) -> bool:
    """Tell whether a path is one of Perspective's, with or without its version."""
    return path.removeprefix(f"/{PERSPECTIVE_VERSION}") in (ANALYZE, SUGGEST_SCORE, DISCOVERY)
