_target_: graphood.detect.gpn.PosteriorNetwork
_partial_: true
hidden: 64
code: 32 # the width of the space that the densities are in
flows: 10
hops: 10
teleport: 0.1
dropout: 0.5
