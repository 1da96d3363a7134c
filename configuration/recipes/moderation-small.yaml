# The fastest ready model: eight layers of multilingual MiniLM. All that it learns allows
# commercial use.
guided_by: >-
  The validation rows set its thresholds, which flatters its figures on them a little. They come from
  SENTIPOLC (Barbieri et al. 2016) and HaSpeeDe 2018 (Bosco et al. 2018), which are not for commercial
  use and were never learnt. HateCheck, every fifth of Jigsaw's Italian rows, AMI's training tweets, and
  model-written hard sentences and names also guided its settings. AMI's test set and 1,889
  model-labelled comments under newspapers' posts helped to choose the large encoder.
model:
  architecture: onlstm_capsule
  backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42
  layers: 8
  lowercase: true
  sentence_window: 32
  latin_only: true
  window_overlap: 0.125
  head: {num_feature_layers: 1, onlstm_hidden_size: 64, onlstm_levels: 8, num_capsules: 6}
adapter:
  rank: 32
  alpha: 64
data:
  labels: [toxicity, insult, profanity, threat, hate, misogyny]
  # Real comments, where abuse is as rare as on a site. They are scored, and never learnt.
  validation: [sentipolc, facebook-comments]
  mixture:
    football: {copies: {slurs: 0.5, named: 0.02}}
    twittiro: {copies: {named: 0.15}}
    pejorativity: {copies: {named: 0.2, disguised: 0.2}}
    jigsaw-italian:
    jigsaw-translated: {rows: 2500, max_characters: 200}
    dynabench: {rows: 7000, max_characters: 110}
    edos: {rows: 800, balanced: true, max_characters: 120}
    written-news: {unlabelled: true}
    written-threads: {unlabelled: true}
    written-italian: {label_share: 0.4}
    written-comments:
      label_share: 0.4
      copies: {names: 0.6, named: 0.3, disguised: 0.15, emoji: 0.1, hashtag: 0.1, joined: 0.2, combined: 0.5, wrapped: 0.15, replied: 0.06}
    common-voice: {rows: 400, copies: {slurs: 1}}
training:
  epochs: 4
  batch_size: 32
  learning_rate: 3.0e-4
  head_learning_rate: 1.5e-3
  warmup_share: 0.04
  encoder_dropout: false
  fit_thresholds: true
  miss_weight: 1.5
  checkpoint_steps: 500
# It learns the real rows from their labels, so that its mistakes are not the large model's.
distillation:
  teacher: moderation-large
  label_share: 1
  splices_per_row: 0.25
  temperature: 1
stages:
  - training: {seed: 1}
  # Character n-grams know words that it misses, so it learns the mean of them and itself.
  - training: {seed: 2, epochs: 1, learning_rate: 2.5e-4, head_learning_rate: 5.0e-4}
    distillation: {teacher: earlier-stage, ngram_weight: 0.6, splices_per_row: 1.5}
    data:
      split_seed: 2
      mixture:
        football: {copies: {slurs: 0.5, named: 0.02}}
        twittiro: {copies: {named: 0.15}}
        pejorativity: {copies: {named: 0.2, disguised: 0.2}}
        jigsaw-italian:
        dynabench: {rows: 5000, max_characters: 110}
        written-news: {rows: 8000, unlabelled: true}
        written-italian:
        written-comments:
          copies: {names: 0.6, named: 0.3, disguised: 0.15, emoji: 0.1, hashtag: 0.1, joined: 0.3, combined: 0.5, wrapped: 0.15, replied: 0.06}
        common-voice: {rows: 400, copies: {slurs: 1}}
        partisanlens: {unlabelled: true}
  # It is unsure of threats that begin as a visit does. It learns those, and keeps its other scores.
  - training: {seed: 3, epochs: 1, learning_rate: 5.0e-5, head_learning_rate: 1.0e-4}
    distillation: {teacher: earlier-stage, label_share: 0, splices_per_row: 0.3}
    data:
      split_seed: 3
      mixture:
        football: {rows: 3000, copies: {slurs: 0.6}}
        twittiro:
        dynabench: {rows: 1000, max_characters: 110}
        written-news: {rows: 2000}
        written-comments: {rows: 600, copies: {names: 0.5}}
        written-threats: {weight: 3, label_share: 1, copies: {joined: 0.4, emoji: 0.2}}
