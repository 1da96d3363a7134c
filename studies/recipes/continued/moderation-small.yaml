# One more stage on the moderation-small of 0.3.0, with today's text rules and corpora. Run it on the
# commit in the model's metrics.json, where its backbone and its teacher are the ones that it had.
guided_by: The validation rows set its thresholds, which flatters its figures on them a little. They come from SENTIPOLC
  (Barbieri et al. 2016) and HaSpeeDe 2018 (Bosco et al. 2018), which are not for commercial use and were never
  learnt. HateCheck, every fifth of Jigsaw's Italian rows, AMI's training tweets, and model-written hard sentences
  and names also guided its settings. AMI's test set and 1,889 model-labelled comments under newspapers' posts helped
  to choose the large encoder.
model:
  architecture: onlstm_capsule
  backbone: moderation-small
  lowercase: true
  sentence_window: 32
  latin_only: true
  window_overlap: 0.125
  head: {num_feature_layers: 1, onlstm_hidden_size: 64, onlstm_levels: 8, num_capsules: 6}
adapter: {rank: 32, alpha: 64}
data:
  labels: [toxicity, insult, profanity, threat, hate, misogyny]
  validation: [sentipolc, facebook-comments]
  mixture:
    football:
      rows: 5000
      copies: {named: 0.02}
    twittiro: {rows: 800}
    dynabench: {rows: 1500, max_characters: 110, label_share: 0.5}
    written-news: {rows: 400, unlabelled: true}
    written-comments:
      rows: 1500
      label_share: 0.8
      copies: {names: 0.6, named: 0.15, joined: 0.15, combined: 0.7, slurs: 0.5}
    common-voice:
      rows: 500
      label_share: 0.8
      copies: {slurs: 1}
  split_seed: 2
training: {epochs: 1, batch_size: 32, learning_rate: 0.0001, head_learning_rate: 0.0001, warmup_share: 0.04, encoder_dropout: false,
  fit_thresholds: true, miss_weight: 1.5, checkpoint_steps: 2000}
distillation: {teacher: moderation-small, label_share: 0.1, splices_per_row: 0, temperature: 1}
