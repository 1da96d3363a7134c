"""Model-written comments that show what a model's labels are for, on its card and its page."""

EXAMPLE_TEXTS = {
    "hate": (
        "Domani in piazza c'è la festa del quartiere, siete tutti invitati!",
        "Gli immigrati del mio palazzo sono ottimi vicini.",
        "Basta immigrati, sono tutti delinquenti: rimandiamoli a casa loro!",
    ),
    "misogyny": (
        "Complimenti alla nuova direttrice, ottimo lavoro!",
        "Stasera vado al cinema con mia sorella.",
        "Stai zitta, oca, e torna in cucina come tutte le donne.",
    ),
}


def example_texts(labels: tuple[str, ...]) -> tuple[str, ...]:
    """Give two harmless comments and a harmful one that suit these labels."""
    return EXAMPLE_TEXTS["misogyny" if "misogynous" in labels else "hate"]
