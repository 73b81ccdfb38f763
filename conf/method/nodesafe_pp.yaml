# @package _global_
defaults: [nodesafe, gnnsafe_pp@method, _self_]
method:
  terms:
    evenness: {weight: 0.3, lengths_from: 0, sums_from: 121, exposure: true}
