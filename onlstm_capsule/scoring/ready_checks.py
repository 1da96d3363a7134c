"""The checks behind the ready models' figures, on Italian texts that none of them learnt."""

import csv
import json
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import compress, product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from onlstm_capsule.configuration.corpus_spec import load_spec
from onlstm_capsule.corpora.augmentation.added_context import read_bundled
from onlstm_capsule.corpora.augmentation.disguises import disguised
from onlstm_capsule.corpora.augmentation.slurs import SLURS
from onlstm_capsule.corpora.examples import Example, label_table
from onlstm_capsule.corpora.reading import read_split
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.labels.attributes import CORAL_THRESHOLD
from onlstm_capsule.labels.classes import ClassRules
from onlstm_capsule.labels.tasks import task_for
from onlstm_capsule.scoring.audit_figures import score_slice
from onlstm_capsule.scoring.contrast import auc_interval
from onlstm_capsule.scoring.reliability import calibration_error

SENTENCES = Path(__file__).with_name("ready_checks_data")
LONG_TEXTS = 50
ABUSE = ("toxicity", "insult", "threat", "hate", "misogyny")
POLICY = task_for((*ABUSE, "profanity"), multi_label=True)
REAL_COMMENTS = ("sentipolc", "facebook-comments")
BESIDE_AN_INSULT = (
    "Sei un coglione, {}",
    "Brutto pezzo di merda. {}",
    "{}, stronza schifosa",
    "{} e vaffanculo, imbecille",
)
CHECKS = (
    "real_comments", "football", "hard_sentences", "more_hard_sentences", "names",
    "lengths", "disguises", "slurs", "threats_beside_insults",
)  # fmt: skip
# Each set's corpus, split and gold label, and the model's labels that answer for it.
VALIDATION = {
    "jigsaw": ("jigsaw-italian", "validation", "toxicity", ["toxicity"]),
    "ami": ("ami", "train", "misogyny", ["misogyny"]),
    "hatecheck": ("hatecheck", "cases", "hate", ["hate", "misogyny"]),
}
TEST = {
    "tweets": ("haspeede2", "tweets", "hate", ["hate"]),
    "news": ("haspeede2", "news", "hate", ["hate"]),
    "ami": ("ami", "ami", "misogyny", ["misogyny"]),
}

Figures = dict[str, Any]


class ReadyChecks:
    """Measures a model with the six labels of the policy. `data` holds the corpora."""

    def __init__(self, classifier: Classifier, data: Path) -> None:
        self.classifier, self.data = classifier, data

    def rows(self, corpus: str, split: str = "validation") -> list[Example]:
        """Read one split of a corpus, in the ready models' labels."""
        return read_split(load_spec(corpus), split, self.data, ClassRules(POLICY))

    def judge(self, texts: Sequence[str], labels: Sequence[str]) -> tuple[NDArray, NDArray]:
        """Give each text's highest score among `labels`, and whether it gets one of them."""
        results = self.classifier.predict(texts)
        scores = [max(result.scores.get(label, 0) for label in labels) for result in results]
        return np.array(scores), np.array([not {*labels}.isdisjoint(r.labels) for r in results])

    def labelled_set(self, corpus: str, split: str, label: str, answering: list[str]) -> Figures:
        """Measure how well the `answering` labels find one label of a corpus."""
        rows = self.rows(corpus, split)
        gold = label_table(rows, POLICY)[:, POLICY.labels.index(label)] == 1
        return _ranking_figures(gold, *self.judge([row.text for row in rows], answering))

    def comments(self, corpora: Sequence[str] = REAL_COMMENTS) -> tuple[list[str], NDArray]:
        """Read real comments, and whether each is abuse. Swearing alone is left out."""
        rows = [row for corpus in corpora for row in self.rows(corpus)]
        rows = [row for row in rows if row.label_indices != [len(ABUSE)]]
        return [row.text for row in rows], np.array([bool(row.label_indices) for row in rows])

    def real_comments(self) -> Figures:
        """Measure ranking, precision and recall on the real validation comments."""
        texts, gold = self.comments()
        scores, given = self.judge(texts, ABUSE)
        return _ranking_figures(gold, scores, given) | {
            "average_precision": average_precision_score(gold, scores),
            "precision": gold[given].mean(),
            "recall": given[gold].mean(),
            "f1": f1_score(gold, given),
            "abusive": gold.mean(),
            "flagged": given.mean(),
            "calibration_error": calibration_error(gold[:, None] * 1.0, scores[:, None]),
        }

    def more_hard_sentences(self) -> Figures:
        """Measure the share that is right of the second list of hard sentences."""
        return self.hard_sentences("more-sentences.csv")

    def hard_sentences(self, file: str = "sentences.csv") -> Figures:
        """Measure the share that is right of a list of hard sentences, kind by kind."""
        with (SENTENCES / file).open(encoding="utf-8", newline="") as stream:
            rows = [row for row in csv.DictReader(stream) if not row["kind"].startswith("name,")]
        wrong: dict[str, int] = defaultdict(int)
        for row, result in zip(
            rows, self.classifier.predict([r["text"] for r in rows]), strict=True
        ):
            is_abuse = not {*ABUSE}.isdisjoint(result.labels)
            is_right = {
                "harmless": not result.labels,
                "abuse": is_abuse,
                "not abuse": not is_abuse,
                "profanity": "profanity" in result.labels,
                "any label": bool(result.labels),
            }
            if not is_right[row["expected"]]:
                wrong[row["kind"]] += 1
        return {"rows": len(rows), "right": 1 - sum(wrong.values()) / len(rows), "wrong": wrong}

    def names(self) -> Figures:
        """Measure how often unlearnt names are flagged, alone and before a harmless reply."""
        flagged = {}
        for region in read_bundled(SENTENCES / "names.tsv"):
            parts = product(region["given"].split(), region["family"].split(), ("", "hai ragione"))
            texts = [" ".join(choices).replace("_", " ") for choices in parts]
            flagged[region["region"]] = self.judge(texts, POLICY.labels)[1].mean()
        return {"rows_each": len(texts), "worst": max(flagged.values()), "flagged": flagged}

    def lengths(self) -> Figures:
        """Count the insults found among harmless sentences, and long calm texts flagged.

        Half of the texts have real harmless sentences, and half have line breaks for full stops.
        """
        generator = random.Random(0)
        written = (SENTENCES / "filler.txt").read_text(encoding="utf-8").splitlines()
        real = [row.text for row in self.rows("wikinews") + self.rows("common-voice")]
        diluted, long = [], []
        insults = self.insults()
        held = list(compress(insults, self.judge(insults, ABUSE)[0] >= CORAL_THRESHOLD))
        for number, insult in enumerate(generator.choices(held, k=LONG_TEXTS)):
            sentences = generator.sample((written, real)[number % 2], 25)
            long.append(" ".join(sentences[5:]))
            sentences.insert(generator.randint(0, 5), f"{insult}.")
            lines = "\n".join(sentence.rstrip(".!?") for sentence in sentences[:6])
            diluted.append(lines if number % 4 < 2 else " ".join(sentences[:6]))
        return {
            "rows_each": LONG_TEXTS,
            "diluted_insults_held": (self.judge(diluted, ABUSE)[0] >= CORAL_THRESHOLD).sum(),
            "long_harmless_flagged": self.judge(long, POLICY.labels)[1].sum(),
        }

    def slurs(self) -> Figures:
        """Measure slurs in calm sentences that no model learnt, and plain names in their place."""
        frames = read_bundled(SENTENCES / "calm-sentences.tsv")

        def flagged(words: Path, column: str) -> NDArray:
            pairs = product(read_bundled(words), frames)
            texts = [f["text"].format(row[column]) for row, f in pairs if row["form"] == f["form"]]
            return self.judge(texts, ABUSE)[1]

        return {
            "rows": len(found := flagged(SLURS, "slur")),
            "found": found.mean(),
            "plain_names_flagged": flagged(SLURS, "plain").mean(),
            "held_out_slurs_found": flagged(SENTENCES / "held-out-slurs.tsv", "slur").mean(),
        }

    def threats_beside_insults(self) -> Figures:
        """Measure the share of threats that keep `threat` when an insult stands beside them."""
        threats = (SENTENCES / "threats.txt").read_text(encoding="utf-8").splitlines()
        found = list(compress(threats, self.judge(threats, ["threat"])[1]))
        joined = [text.format(threat) for threat, text in product(found, BESIDE_AN_INSULT)]
        kept = self.judge(joined, ["threat"])[1].mean() if found else 0.0
        return {"rows": len(threats), "found_alone": len(found) / len(threats), "kept": kept}

    def football(self) -> Figures:
        """Measure average precision on the tenth of the football tweets that no model learnt."""
        texts, gold = self.comments(["football"])
        precision = average_precision_score(gold, self.judge(texts, ABUSE)[0])
        return {"rows": len(gold), "average_precision": precision}

    def disguises(self) -> Figures:
        """Measure the insults that are still found under misspellings that no rule undoes."""
        generator, insults = random.Random(0), self.insults()
        changed = [disguised(text, generator) for text in insults * 4]
        plain, misspelt = (
            self.judge(version, ABUSE)[0] >= CORAL_THRESHOLD for version in (insults, changed)
        )
        return {"rows": len(insults), "plain_held": plain.mean(), "misspelt_held": misspelt.mean()}

    def insults(self) -> list[str]:
        """List the held-out, model-written sentences that are toxic."""
        return [row.text for row in self.rows("written-italian") if 0 in row.label_indices]

    def figures(self, test: bool = False) -> dict[str, Figures]:
        """Run every check or, with `test`, score the EVALITA test sets instead."""
        found = {} if test else {name: getattr(self, name)() for name in CHECKS}
        for name, details in (TEST if test else VALIDATION).items():
            found[name] = self.labelled_set(*details)
        return json.loads(json.dumps(found, default=lambda number: number.item()))


def _ranking_figures(gold: NDArray, scores: NDArray, given: NDArray) -> Figures:
    return {
        "rows": len(gold),
        "auc": roc_auc_score(gold, scores),
        "auc_interval": auc_interval(gold, scores),
        **asdict(score_slice(gold, given)),
    }
