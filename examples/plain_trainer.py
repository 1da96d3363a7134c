"""Fine-tune the paper's hate speech model in a plain `Trainer` loop.

python examples/plain_trainer.py FILE.csv OUTPUT [BACKBONE]

The file has the columns text and label, which is 0 for harmless and 1 for hateful.
"""

import sys

from datasets import load_dataset
from transformers import Trainer, TrainingArguments

from modeling_onlstm_capsule import XLMRobertaCnnOnLstmForSequenceClassification as Model
from onlstm_capsule.training.tokenizer import build_tokenizer


def main(file: str, output: str, backbone: str = "FacebookAI/xlm-roberta-base") -> None:
    tokenizer = build_tokenizer(backbone)
    rows = load_dataset("csv", data_files=file, split="train")
    splits = rows.map(lambda row: tokenizer(row["text"], truncation=True)).train_test_split(0.2)
    trainer = Trainer(
        Model.from_pretrained(backbone, id2label={0: "not_hate", 1: "hate"}),
        TrainingArguments(output, learning_rate=3e-5, eval_strategy="epoch", save_strategy="no"),
        train_dataset=splits["train"],
        eval_dataset=splits["test"],
        processing_class=tokenizer,
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main(*sys.argv[1:])
