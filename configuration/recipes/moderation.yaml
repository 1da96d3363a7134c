# The ready model for most sites: multilingual MPNet, taught by the ensemble. All that it learns
# allows commercial use.
guided_by: >-
  The validation rows set its thresholds, which flatters its figures on them a little. They come from
  SENTIPOLC (Barbieri et al. 2016) and HaSpeeDe 2018 (Bosco et al. 2018), which are not for commercial
  use and were never learnt. HateCheck, every fifth of Jigsaw's Italian rows, AMI's training tweets, and
  model-written hard sentences and names also guided its settings. AMI's test set and 1,889
  model-labelled comments under newspapers' posts helped to choose the large encoder.
model:
  architecture: onlstm_capsule
  backbone: sentence-transformers/paraphrase-multilingual-mpnet-base-v2@4328cf26390c98c5e3c738b4460a05b95f4911f5
  lowercase: true
  sentence_window: 32
  window_overlap: 0.125
  head: {num_feature_layers: 1}
adapter:
  rank: 16
data:
  labels: [toxicity, insult, profanity, threat, hate, misogyny]
  # Real comments, where abuse is as rare as on a site. They are scored, and never learnt.
  validation: [sentipolc, facebook-comments]
  mixture:
    football: {copies: {slurs: 0.5, named: 0.02}}
    twittiro: {copies: {named: 0.15}}
    pejorativity: {copies: {named: 0.2, disguised: 0.2}}
    jigsaw-italian: {label_share: 1}
    jigsaw-translated: {rows: 1200, balanced: true, max_characters: 220}
    dynabench: {rows: 9000, max_characters: 110, label_share: 1}
    edos: {rows: 800, balanced: true, max_characters: 120, label_share: 1}
    written-news: {rows: 9000, unlabelled: true}
    written-italian:
    written-comments:
      copies: {names: 0.5, named: 0.3, disguised: 0.15, emoji: 0.1, hashtag: 0.1, joined: 0.2, combined: 0.5, wrapped: 0.15, replied: 0.06}
    common-voice: {rows: 400, copies: {slurs: 1}}
    partisanlens: {unlabelled: true}
    wikinews: {rows: 300}
training:
  epochs: 2
  batch_size: 32
  learning_rate: 3.0e-4
  head_learning_rate: 1.0e-3
  warmup_share: 0.04
  frozen_layers: 4
  encoder_dropout: false
  fit_thresholds: true
  miss_weight: 1.5
  checkpoint_steps: 200
distillation:
  teacher: moderation-ensemble
  label_share: 0.4
  splices_per_row: 0.12
  temperature: 1
stages:
  - training: {seed: 1}
  # Character n-grams know words that the encoders miss, so they join the teacher.
  - training: {seed: 2, epochs: 1, learning_rate: 2.5e-4, head_learning_rate: 5.0e-4}
    distillation: {ngram_weight: 0.35, label_share: 0.25, splices_per_row: 0.6}
    data:
      split_seed: 2
      mixture:
        football: {copies: {slurs: 0.6, named: 0.02}, label_share: 0.5}
        twittiro: {copies: {named: 0.15}}
        pejorativity: {copies: {named: 0.2, disguised: 0.2}}
        jigsaw-italian: {label_share: 1}
        dynabench: {rows: 8000, max_characters: 110, label_share: 1}
        written-news: {rows: 5000, unlabelled: true}
        written-italian: {label_share: 0.7}
        written-comments:
          label_share: 0.7
          copies: {names: 0.7, named: 0.3, disguised: 0.15, emoji: 0.1, hashtag: 0.1, joined: 0.3, combined: 0.3, wrapped: 0.1, replied: 0.06}
        common-voice: {rows: 600, copies: {slurs: 1}, label_share: 1}
        partisanlens: {unlabelled: true}
  # The ensemble's members teach it with no margin, and there are more insults among calm sentences.
  - training:
      seed: 3
      epochs: 1
      learning_rate: 2.5e-4
      head_learning_rate: 5.0e-4
      logit_offsets: {hate: 0.5}
    distillation:
      teacher: [moderation-large, moderation-small]
      teacher_weights: [2, 1]
      ngram_weight: 0.3
      label_share: 0.25
      splices_per_row: 0.65
    data:
      split_seed: 3
      mixture:
        football: {copies: {slurs: 0.8, named: 0.02}, label_share: 0.4}
        twittiro: {copies: {named: 0.2}}
        pejorativity: {copies: {named: 0.2, disguised: 0.2}}
        jigsaw-italian: {label_share: 1}
        jigsaw-translated: {rows: 1200, balanced: true, max_characters: 250, label_share: 1}
        dynabench: {rows: 6500, max_characters: 110, label_share: 1}
        written-news: {rows: 2500, unlabelled: true}
        written-italian: {label_share: 0.7, copies: {joined: 0.6, swapped: 1}}
        written-threats: {label_share: 1, copies: {joined: 0.4, emoji: 0.2}}
        written-comments:
          label_share: 0.7
          copies: {names: 0.9, named: 0.3, disguised: 0.15, emoji: 0.1, hashtag: 0.1, joined: 0.8, combined: 0.3, wrapped: 0.1, replied: 0.06}
        common-voice: {rows: 800, copies: {slurs: 1}, label_share: 1}
