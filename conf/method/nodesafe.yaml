# @package _global_
defaults: [gnnsafe@method, _self_]
method:
  terms:
    evenness:
      _target_: graphood.detect.nodesafe.Evenness
      weight: 1.0
      share: 0.001 # of the sums' dispersion; the rest is the lengths'
      lengths_from: 21 # epochs
      sums_from: 21
      exposure: false
protocol: # for the backbones that have these
  dropout: 0.5
