_target_: graphood.adapt.tsa.Tsa
_partial_: true
# The released code's settings for DBLP and ACM.
supports: 20 # nodes that make a class's prototype
align_below: 0.5 # an edge is reweighted if both ends have at most this share of the largest entropy
learn_below: 1.0 # and nodes below this share teach the neighbours' scale
lr: 0.1

_grid_:
  supports: [5, 20, 50, 100]
  align_below: [0.01, 0.1, 0.5, 1.0]
  lr: [0.001, 0.01, 0.1]
