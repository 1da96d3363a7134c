"""How much harder each held-out set is than a random fold, for a TF-IDF SVM.

python benchmarks/held_out_sets.py --data FOLDER
"""

import argparse
from collections.abc import Sequence

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from onlstm_capsule.configuration.schema import DataSettings
from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.corpora.folds import split_fold
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.scoring.report import build_report
from onlstm_capsule.tasks import Task

SETS = {"haspeede2": ("later", "longer", "news", "topic", "facebook"), "ami": ("longer", "topic")}


def scores(task: Task, training: Sequence[Example], *sets: Sequence[Example]) -> list[str]:
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2)
    model = make_pipeline(letters, LinearSVC(random_state=0))
    model.fit([row.text for row in training], [row.label for row in training])
    reports = (
        build_report([row.label for row in rows], model.predict([row.text for row in rows]), task)
        for rows in sets
    )
    return [f"{report.score:.3f}" for report in reports]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    data = parser.parse_args().data

    print("| Corpus | Set | Rows | Random fold | Held out |")
    for corpus_name, names in SETS.items():
        for name in names:
            settings = DataSettings.model_validate(
                {"corpus": corpus_name, "hold_out": [name], "score_test": False}
            )
            corpus = load_corpus(settings, data)
            (held_out,) = corpus.tests.values()
            fold, harder = scores(corpus.task, *split_fold(corpus, settings, 1), held_out)
            print(f"| {corpus_name} | {name} | {len(held_out):,} | {fold} | {harder} |", flush=True)


if __name__ == "__main__":
    main()
