_target_: graphood.detect.degem.HopEncoder
_partial_: true
hidden: 64 # for each hop
hops: 5
dropout: 0.5
