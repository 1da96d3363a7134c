# The most accurate single model: 18 layers of xlm-roberta-large. All that it learns allows
# commercial use.
guided_by: >-
  The validation rows set its thresholds, which flatters its figures on them a little. They come from
  SENTIPOLC (Barbieri et al. 2016) and HaSpeeDe 2018 (Bosco et al. 2018), which are not for commercial
  use and were never learnt. HateCheck, every fifth of Jigsaw's Italian rows, AMI's training tweets, and
  model-written hard sentences and names also guided its settings. AMI's test set and 1,889
  model-labelled comments under newspapers' posts helped to choose the large encoder.
model:
  architecture: onlstm_capsule
  backbone: FacebookAI/xlm-roberta-large@c23d21b0620b635a76227c604d44e43a9f0ee389
  layers: 18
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
    twittiro: {copies: {named: 0.1}}
    pejorativity: {copies: {named: 0.2, disguised: 0.2}}
    jigsaw-italian:
    jigsaw-translated: {rows: 900, balanced: true, max_characters: 250}
    dynabench: {rows: 9000, max_characters: 110}
    edos: {rows: 800, balanced: true, max_characters: 120}
    written-news: {rows: 7000}
    written-italian:
    written-comments:
      copies: {names: 0.25, named: 0.15, disguised: 0.15, hashtag: 0.1, joined: 0.15, combined: 0.4, replied: 0.06}
    common-voice: {rows: 400, copies: {slurs: 1}}
training:
  epochs: 1
  batch_size: 24
  learning_rate: 3.0e-4
  head_learning_rate: 5.0e-4
  warmup_share: 0.04
  frozen_layers: 6
  encoder_dropout: false
  fit_thresholds: true
  miss_weight: 1.5
  checkpoint_steps: 200
stages:
  - training: {schedule: constant}
  # Other rows and other copies, with more threats, and a rate that falls to nothing.
  - training: {seed: 2, learning_rate: 2.5e-4, head_learning_rate: 8.0e-4}
    data:
      split_seed: 2
      mixture:
        football: {copies: {slurs: 0.4, named: 0.02}}
        twittiro: {copies: {named: 0.15}}
        pejorativity: {copies: {named: 0.2, disguised: 0.2}}
        jigsaw-italian:
        jigsaw-translated: {rows: 600, balanced: true, max_characters: 250}
        dynabench: {rows: 8000, max_characters: 110}
        written-news: {rows: 5000}
        written-italian:
        written-comments:
          copies: {names: 0.35, named: 0.2, disguised: 0.15, hashtag: 0.1, joined: 0.2, combined: 0.5, wrapped: 0.15, replied: 0.06}
        common-voice: {rows: 400, copies: {slurs: 1}}
  # The same again, with real English comments and more translated ones.
  - training: {seed: 3, learning_rate: 2.5e-4, head_learning_rate: 8.0e-4, schedule: constant}
    data:
      split_seed: 3
      mixture:
        football: {copies: {slurs: 0.5, named: 0.02}}
        twittiro: {copies: {named: 0.15}}
        pejorativity: {copies: {named: 0.2, disguised: 0.2}}
        jigsaw-italian:
        jigsaw-translated: {rows: 1200, balanced: true, max_characters: 300}
        toxic-spans: {rows: 1200, balanced: true, max_characters: 140}
        measuring-hate-speech: {rows: 1200, balanced: true, max_characters: 110}
        dynabench: {rows: 5000, max_characters: 110}
        edos: {rows: 800, balanced: true, max_characters: 120}
        written-news: {rows: 5000}
        written-threads: {rows: 1000}
        written-italian:
        written-comments:
          copies: {names: 0.4, named: 0.2, disguised: 0.15, emoji: 0.15, hashtag: 0.1, joined: 0.2, combined: 0.3, wrapped: 0.15, replied: 0.06}
        common-voice: {rows: 400, copies: {slurs: 1}}
  # A rate that falls to nothing, on fewer model-written rows.
  - training: {seed: 4, learning_rate: 1.5e-4, head_learning_rate: 4.0e-4}
    data:
      split_seed: 4
      mixture:
        football: {copies: {slurs: 0.5, named: 0.02}}
        twittiro: {copies: {named: 0.15}}
        pejorativity: {copies: {named: 0.2, disguised: 0.2}}
        jigsaw-italian:
        jigsaw-translated: {rows: 1000, balanced: true, max_characters: 250}
        dynabench: {rows: 5000, max_characters: 110}
        written-news: {rows: 3000}
        written-italian: {copies: {emoji: 0.2}}
        written-comments:
          copies: {names: 0.4, named: 0.2, disguised: 0.15, emoji: 0.15, hashtag: 0.1, joined: 0.25, combined: 0.3, wrapped: 0.1, replied: 0.06}
        common-voice: {rows: 600, copies: {slurs: 1, joined: 0.2}}
  # Character n-grams know words that it misses, so it learns the mean of them and itself.
  - training: {seed: 5, learning_rate: 2.0e-4, head_learning_rate: 4.0e-4}
    distillation: {teacher: earlier-stage, ngram_weight: 0.6, label_share: 1, splices_per_row: 1.2, temperature: 1}
    data:
      split_seed: 5
      mixture:
        football: {copies: {slurs: 0.5, named: 0.02}, label_share: 0.3}
        twittiro: {copies: {named: 0.15}, label_share: 0.3}
        pejorativity: {copies: {named: 0.2, disguised: 0.2}, label_share: 0.3}
        jigsaw-italian: {max_characters: 400}
        dynabench: {rows: 7000, max_characters: 110}
        written-news: {rows: 3000, unlabelled: true}
        written-italian:
        written-comments:
          copies: {names: 0.4, named: 0.2, disguised: 0.15, emoji: 0.15, hashtag: 0.1, joined: 0.3, combined: 0.3, wrapped: 0.1, replied: 0.06}
        common-voice: {rows: 400, copies: {slurs: 1}}
