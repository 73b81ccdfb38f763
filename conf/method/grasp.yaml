defaults: [erm, _self_]
detector:
  _target_: graphood.detect.grasp.Grasp
  steps: 8
  tails: 0.05 # the shares of other nodes that count as surely inside, and as surely outside
  joined: 0.5 # the share of known nodes that are all joined to each other
  join_weight: 1.001
