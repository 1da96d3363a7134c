title: BetSentiment football tweets
credit: Italian tweets collected by Charles Malafosse, and cleaned and sampled by Mattia Ricci. The labels are model-labelled
licence: MIT
source: https://github.com/charlesmalafosse/open-dataset-for-sentiment-analysis
preparation: Put tweets_negative.csv and tweets_positive.csv of the sample in a folder named football.
file: football*/tweets_negative.csv
more_files: [football*/tweets_positive.csv]
rows: 11000
text_column: tweet_text
id_in_first_column: true
model_labels: model-labels/football.csv
labels:
  toxicity: {}
  insult: {}
  profanity: {}
  threat: {}
  hate: {}
  misogyny: {}
splits:
  train: {except_every: 10}
  validation: {only_every: 10}
downloads:
  - address: https://raw.githubusercontent.com/tiaringhio/COVID-19-Sentiments/42d4098794a5f81947526c8648bd99c2bdc6a1b6/Datasets/Training%20Datasets/tweets_negative.csv
    sha256: 952720c15e24eda755a5e7575fab0797559708680c733716615801c6c593cb4b
    save_as: football/tweets_negative.csv
  - address: https://raw.githubusercontent.com/tiaringhio/COVID-19-Sentiments/42d4098794a5f81947526c8648bd99c2bdc6a1b6/Datasets/Training%20Datasets/tweets_positive.csv
    sha256: a223e498da57e009e09ee7067da5f95aa76006d557beddfb9158a0729f32d809
    save_as: football/tweets_positive.csv
