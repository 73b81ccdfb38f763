# @package _global_
dataset:
  _target_: graphood.data.sources.arxiv.Arxiv
  periods: # first and last year
    _target_: graphood.data.dataset.Periods
    source: ${pick:${entry},{train:[1950,2015],adapt:[1950,2011]}}
    validation: ${pick:${entry},{train:[2016,2017],adapt:[2012,2014]}}
    targets: ${pick:${entry},{train:[[2018,2018],[2019,2019],[2020,2020]],adapt:[[2015,2016],[2017,2018],[2019,2020]]}}
  url: https://snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip
  size: [169343, 1166243, 40] # the nodes, edges and classes that a download must have
preprocess:
  normalize: false
  undirected: false
isolated_nodes: shrink
