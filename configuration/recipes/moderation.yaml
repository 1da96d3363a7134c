# The ready model for most sites. All that it learns allows commercial use.
model:
  architecture: onlstm_capsule
  backbone: sentence-transformers/paraphrase-multilingual-mpnet-base-v2@4328cf26390c98c5e3c738b4460a05b95f4911f5
  lowercase: true
  head: {num_feature_layers: 1}
adapter:
  rank: 16
data:
  labels: [toxicity, insult, profanity, threat, hate, misogyny]
  # Real comments, where abuse is as rare as on a site. They are scored, and never learnt.
  validation: [sentipolc, facebook-comments]
  mixture:
    dynabench: {rows: 13000, max_characters: 150}
    measuring-hate-speech: {rows: 3000, max_characters: 200}
    hatemoji: {rows: 800}
    edos: {rows: 4000, balanced: true, max_characters: 200}
    jigsaw-english: {rows: 1000, balanced: true, max_characters: 400}
    jigsaw-spanish: {rows: 600, balanced: true, max_characters: 400}
    toxic-spans: {rows: 1200, balanced: true, max_characters: 300}
    jigsaw-italian: {weight: 2, max_characters: 1000}
    jigsaw-translated:
    twittiro: {weight: 3, copies: {named: 0.1, emoji: 0.1}}
    pejorativity: {weight: 3, copies: {named: 0.2, disguised: 0.2, joined: 0.1, replied: 0.05}}
    written-threads:
      weight: 2
      copies: {named: 0.3, disguised: 0.2, emoji: 0.1, hashtag: 0.1, joined: 0.25, replied: 0.15}
    written-comments:
      weight: 3
      copies: {named: 0.5, disguised: 0.3, emoji: 0.2, hashtag: 0.4, joined: 0.5, replied: 0.25}
    written-italian: {copies: {named: 0.2, disguised: 0.3, joined: 0.2}}
    written-posts: {copies: {swapped: 0.5}}
    wikinews: {copies: {joined: 0.05}}
    common-voice: {copies: {named: 0.03, disguised: 0.06, hashtag: 0.06, joined: 0.03}}
    partisanlens: {weight: 2, unlabelled: true}
training:
  epochs: 2
  batch_size: 128
  learning_rate: 1.0e-3
  warmup_share: 0.04
  fit_thresholds: true
  checkpoint_steps: 1000
distillation:
  # The second is `moderation` as release 0.2.0 had it: see docs/moderation-model.md.
  teacher: [moderation-large, outputs/moderation-0.2.0]
  teacher_weights: [3, 1]
  ngram_weight: 1
  label_share: 0.4
  splices_per_row: 0.6
  temperature: 1
