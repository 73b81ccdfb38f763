# @package _global_
# With dataset=fb100: the test schools of the papers, and the 18 schools whose values they encode.
dataset:
  _substitute_: null
  targets: [Penn94, Brown11, Texas80]
  schools: [Amherst41, Berkeley13, Bingham82, Brandeis99, Brown11, Caltech36, Carnegie49, Columbia2, Cornell5, Duke14,
    Johns Hopkins55, Penn94, Princeton12, Reed98, Texas80, Virginia63, WashU32, Yale4]
