# The ready model, distilled into a sixth of the work. Every corpus here allows commercial use.
model:
  architecture: onlstm_capsule
  backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42
  # The layers above these carry English labels over to Italian no better.
  layers: 8
  lowercase: true
  latin_only: true
  head: {num_feature_layers: 1, onlstm_hidden_size: 64, onlstm_levels: 8, num_capsules: 6}
adapter:
  rank: 32
  alpha: 64
data:
  labels: [toxicity, hate, misogyny]
  # A weight makes a corpus likelier in the splices too, where the teacher meets new Italian.
  mixture:
    dynabench: {rows: 5000, max_characters: 150, validation_rows: 400}
    measuring-hate-speech: {rows: 1800, max_characters: 140}
    hatemoji: {rows: 250}
    edos: {rows: 1200, balanced: true, max_characters: 150, validation_rows: 200}
    pejorativity: {weight: 2, copies: {disguised: 0.2}}
    jigsaw-italian: {max_characters: 300, validation_rows: 300, copies: {disguised: 0.1}}
    jigsaw-spanish: {rows: 300, balanced: true, max_characters: 200}
    jigsaw-english: {rows: 200, balanced: true, max_characters: 200}
    toxic-spans: {rows: 200, balanced: true, max_characters: 140}
    written-italian: {weight: 2, copies: {disguised: 0.8}}
    written-posts: {weight: 3, copies: {swapped: 0.7, disguised: 0.3}}
    wikinews: {rows: 1200, max_characters: 160, validation_rows: 100}
    common-voice: {rows: 1200, validation_rows: 200, copies: {disguised: 0.15}}
training:
  epochs: 2
  batch_size: 32
  learning_rate: 6.0e-4
  warmup_share: 0.04
  frozen_layers: 1
  fit_thresholds: true
distillation:
  teacher: moderation
  splices_per_row: 1
