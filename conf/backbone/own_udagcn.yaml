_target_: graphood.fit.udagcn.TwinGCN
_partial_: true
hidden: 128
code: 16 # the width of the latents
walks: 40 # from each node
length: 10 # of the longest
dropout: 0.1
