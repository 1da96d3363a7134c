# Accurate and fast: the mean of the small and the large one, which err differently.
guided_by: >-
  The validation rows set its thresholds, which flatters its figures on them a little. They come from
  SENTIPOLC (Barbieri et al. 2016) and HaSpeeDe 2018 (Bosco et al. 2018), which are not for commercial
  use and were never learnt. HateCheck, every fifth of Jigsaw's Italian rows, AMI's training tweets, and
  model-written hard sentences and names also guided its settings. AMI's test set and 1,889
  model-labelled comments under newspapers' posts helped to choose the large encoder.
model:
  architecture: ensemble
  members: [moderation-small, moderation-large]
  margin: 2
data:
  labels: [toxicity, insult, profanity, threat, hate, misogyny]
  validation: [sentipolc, facebook-comments]
training:
  fit_thresholds: true
  miss_weight: 1.5
