# @package _global_
dataset:
  _substitute_: null # GOAT's paper has the raw features too
  targets: [ES, FR, PTBR, RU, TW]
