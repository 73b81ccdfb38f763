# @package _global_
protocol: {layers: 5, epochs: 500, weight_decay: 0.0}
dataset:
  periods:
    source: [1950, 2011]
    validation: [2012, 2014]
    targets: [[2015, 2016], [2017, 2018], [2019, 2020]]
