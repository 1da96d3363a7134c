"""Stopping at a column of yes and no that seems to mean the opposite of harm."""

import random
from collections.abc import Sequence

import numpy as np

from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.labels.matrix import YesNoColumn

ROWS_OF_EACH_KIND = 100
FEWEST_OF_EACH_KIND = 2
# A column about something else, such as spam, gives about 0.5.
REVERSED_AUC = 0.25
# How much more often the model must flag the rows with a no than those with a yes.
REVERSED_FLAG_GAP = 0.2


def check_directions(columns: Sequence[YesNoColumn], classifier: Classifier) -> None:
    """Raise if the model takes a column's yes for harmless, and its no for harmful."""
    for column in columns:
        pairs = list(zip(column.rows, column.is_yes, strict=True))
        kinds = [[row.text for row, is_yes in pairs if is_yes == kind] for kind in (False, True)]
        if min(map(len, kinds)) < FEWEST_OF_EACH_KIND:
            continue
        samples = (
            random.Random(0).sample(kind, min(len(kind), ROWS_OF_EACH_KIND)) for kind in kinds
        )
        no, yes = map(classifier.probabilities, samples)
        rule = classifier.rule.about(classifier.rule.harmful)
        auc = np.mean(rule.flag_scores(yes)[:, None] > rule.flag_scores(no))
        if (
            auc < REVERSED_AUC
            and rule.flags(no).mean() - rule.flags(yes).mean() > REVERSED_FLAG_GAP
        ):
            raise InputError(
                f"{column.rows[0].place}: the rows with a yes in {column.name or 'the label'} look "
                "far calmer than those with a no, as if it were reversed. Pass --neutral-label 1 "
                "if a yes is harmless, or --neutral-label 0 if it is harmful."
            )
