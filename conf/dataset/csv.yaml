# @package _global_
defaults:
  - override /shift: none
  - override /method: fusion
  - override /for_adapt/adapter: auto

dataset:
  _target_: graphood.data.sources.user_tables.UserTables
  nodes: ??? # a CSV, TSV or Parquet file with a row a node
  edges: ??? # and one with a row an edge
  id: null # the column of ids; null is the one named so, or else the first
  label: null # the column of classes, blank where unknown
  drop: [] # columns to leave out
  numbers: [] # columns whose kind is not to be guessed
  categories: []
  dates: []
  texts: []
  text_model: null # a sentence-transformers model, by name or folder, that also reads the texts
  edge_source: null # the columns of an edge's ends; null is those named so, or else the first two that hold ids
  edge_target: null
  weight: null # a column of the edges
  directed: null # null is false, or as the checkpoint was trained
  unknown_ids: null # refuse, or drop the edges that name one; null refuses, or is as the checkpoint was trained
  decimal: null # point or comma, where 1,234 could mean either
  day_first: null # true or false, where 01/02/2024 could mean either
  predictions: null # a file with another model's output: an id and a probability a class, or an id and a class
  time: null # a column to split by: train on the earliest 70% of nodes
  periods: 3 # and test on this many later periods
  domain: null # or a column whose values are separate graphs
  source: null # the one to train on; null has the most labels
  targets: [] # those to test on; by default all others
preprocess:
  normalize: false
  undirected: false # dataset.directed decides
split:
  train: 0.5
  validation: 0.4
  calibration: 0.7
  by_id: true
  whole_graphs: false
