# The most accurate ready model, and the others' teacher. All that it learns allows commercial use.
model:
  architecture: cnn_onlstm
  backbone: FacebookAI/xlm-roberta-large@c23d21b0620b635a76227c604d44e43a9f0ee389
  lowercase: true
  window_overlap: 0.125
  head: {num_feature_layers: 1, conv_channels: 64}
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
    wikinews: {rows: 2500, copies: {joined: 0.2}}
    common-voice: {rows: 3000, copies: {named: 0.1, disguised: 0.2, hashtag: 0.2, joined: 0.1}}
training:
  epochs: 1
  batch_size: 64
  learning_rate: 4.0e-4
  head_learning_rate: 1.0e-3
  warmup_share: 0.06
  fit_thresholds: true
  checkpoint_steps: 500
