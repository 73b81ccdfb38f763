defaults: [erm, _self_]
detector:
  _target_: graphood.detect.fusion.detector.Fusion
  rank: 64 # of the subspace that features are compared in
  references: 1024 # the most training nodes, and other nodes, that a node is compared with
  least_weight: 0.003 # of a signal that sets no node apart
  tolerance: 0.4 # the deviations by which a signal's bulk may rise before the graph counts as shifted
  gain: 7.0 # what each further deviation adds to every node's score
