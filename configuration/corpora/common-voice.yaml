title: Common Voice sentences
credit: Everyday and literary Italian, gathered by Common Voice's contributors. Unlabelled, and taken to be harmless
licence: CC0-1.0
source: https://github.com/common-voice/common-voice
preparation: In a clone, run awk 1 server/data/it/*.txt > common_voice.txt
file: common_voice.txt
labels:
  toxicity: {always: 0}
  insult: {always: 0}
  profanity: {always: 0}
  threat: {always: 0}
  hate: {always: 0}
  misogyny: {always: 0}
splits:
  train: {except_every: 5}
  validation: {only_every: 5}
