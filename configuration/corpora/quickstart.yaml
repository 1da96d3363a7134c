title: The quickstart sample
credit: A few hundred invented, model-labelled sentences
source: this package
preparation: Each sentence frame is filled with the names of three groups, and every fourth is held out.
scope: This is a demo. It has seen no real comment, and is not fit to judge one.
file: quickstart.csv
group_column: frame
labels:
  hate: {column: hate}
classes:
  not_hate: {hate: 0}
  hate: {hate: 1}
splits:
  train: {where: {split: [train]}}
  held-out: {where: {split: [held-out]}}
