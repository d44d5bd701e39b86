# A language model: two LSTM layers of 650 units over 35 steps, and 1,000 output words.
version: 1
name: lstm
input: [35, 300]
layers:
  - {name: lstm1, type: lstm, hidden_size: 650}
  - {name: lstm2, type: lstm, hidden_size: 650}
  - {name: decoder, type: linear, out_features: 1000}
