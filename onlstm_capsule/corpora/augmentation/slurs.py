"""Pairs of copies that differ in one word: a slur in one, and the group's plain name in the other.

They teach that a slur is abuse even in a calm sentence, and that naming a group is not.
"""

import random
import re
from dataclasses import replace
from pathlib import Path

from onlstm_capsule.corpora.augmentation.added_context import read_bundled
from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.labels.names import label_key
from onlstm_capsule.labels.tasks import Task

SLURS = Path(__file__).with_name("slurs.tsv")
# Nouns for adults, by the form of the word that can take their place.
_NOUNS = {
    "man": "uomo|amico|tifoso|giocatore|signore|tizio|marito|sindaco|ministro|presidente"
    "|allenatore|arbitro|portiere|medico|avvocato|padrone|direttore|attore|autista|capitano",
    "men": "uomini|amici|tifosi|giocatori|signori|colleghi|cittadini|lavoratori|politici|medici"
    "|soldati|operai|turisti|clienti|abitanti|giornalisti|passeggeri",
    "woman": "donna|amica|signora|moglie|persona|regina|attrice|dottoressa|padrona|contessa",
    "women": "donne|amiche|persone|mogli|attrici|colleghe",
}
_PERSON = re.compile(
    "|".join(rf"\b(?P<{form}>{nouns})\b" for form, nouns in _NOUNS.items()), re.IGNORECASE
)
_MOST_CHARACTERS = 140


class SlurPairs:
    """Makes the two copies of a harmless text that has a noun for a person."""

    def __init__(self, task: Task) -> None:
        self.labels = [label_key(label) for label in task.labels]
        self.slurs = read_bundled(SLURS)

    def __call__(self, example: Example, generator: random.Random) -> list[Example]:
        nouns = list(_PERSON.finditer(example.text))
        is_harmless = example.label == (0,) * len(self.labels)
        if not (nouns and is_harmless and len(example.text) <= _MOST_CHARACTERS):
            return []
        noun = generator.choice(nouns)
        row = generator.choice([row for row in self.slurs if row["form"] == noun.lastgroup])
        before, after = example.text[: noun.start()], example.text[noun.end() :]
        # Moderators differ on whether a slur is also swearing.
        known = {"toxicity": 1, "insult": 1, "profanity": None, row["label"]: 1}
        label = tuple(known.get(name, 0) for name in self.labels)
        return [
            replace(example, text=before + row["slur"] + after, label=label),
            replace(example, text=before + row["plain"] + after),
        ]
