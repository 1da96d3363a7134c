# Untried: this follows descriptions of the file, which has a row for each of two annotators.
title: Italian YouTube Hate Speech Corpus
credit: Italian YouTube comments, labelled by the annotators of the IMSyPP project
licence: reported to be CC BY-SA
source: https://hdl.handle.net/11356/1450
preparation: Take its training file as it is. This spec has not been tried on that file.
file: IMSyPP_IT_YouTube_comments_train.csv
text_column: Testo
labels:
  toxicity:
    column: Tipo
    positive: [2. offensivo, 3. violento]
    negative: [0. appropriato]
    unknown: [1. inappropriato]
  threat:
    column: Tipo
    positive: [3. violento]
    negative: [0. appropriato, 1. inappropriato, 2. offensivo]
