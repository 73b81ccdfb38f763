defaults:
  - common
  - _self_
  - protocol: train # data sets are read as for training
  - shift: none
  - backbone: gcn # the checkpoint has its own
  - generator: ldm
  - method: erm # choose yours if it is defined outside the package, so that the checkpoint can be read
  - adapter: none
  - dataset: csv
  - optional preset/method: ${method}_${dataset}
  - trainer: auto
  - callbacks: default
  - logger: none
  - override shift: none # whatever the data set's are
  - override method: erm
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

_target_: graphood.jobs.scoring.Scoring
previous: null
coverage: 0.9
probabilities: false
ask: null
only: null
overwrite: false
fail_on: []
fail_on_shift: false
checks: # of the export against training's; each is a share
  _target_: graphood.trust.checks.Limits
  lost: 0.2 # of the nodes, the edges or the mean degree
  grown: 2.0 # and how much they may grow
  lost_ids: 0.2 # of training's; 1 if each export has new nodes
  isolated: 0.1 # more nodes without a neighbour
  class_shares: 0.1 # of the predictions, that move to other classes
  blanks: 0.1 # more in a column
  range: 0.015 # more numbers or dates outside its usual range
  repeats: 0.05 # more cells with one and the same number or date
  new_values: 0.1 # more cells with no common category, or no known word
  ties: 0.6 # lost of a column's correlation with the other columns and the neighbours

hydra:
  help:
    template: |
      usage: graphood score checkpoint=MODEL dataset.nodes=FILE dataset.edges=FILE [key=value ...]

        output_dir=FOLDER         where scores.csv, metrics.json and report.html go
        false_alarm_rate=0.05     the share of clean nodes that may be flagged; by default the model's
        previous=FOLDER           an earlier run; adds the column newly_flagged
        coverage=0.9              how often candidates and the accuracy's interval hold the truth
        probabilities=true        adds a column for each class
        ask=50                    writes ask.csv, the nodes to label
        answers=FILE              that file, filled in
        adapter=auto              adds the columns adapted_prediction and adapted_confidence
        fail_on=[degraded]        exit with status 3 on any of degraded, unsure, shifted and export
        checks.blanks=0.1         and the other limits of the checks, which --cfg job lists
        only=FILE                 score just the nodes that it lists, and give no verdict
        overwrite=true            replace a finished run in output_dir
        dataset.predictions=FILE  the output of the model that this one watches
        dataset.unknown_ids=drop  leave out, and count, edges to ids that the nodes lack
        dataset.edge_source=COL   with dataset.edge_target, the columns of an edge's ends; by default as in training
        dataset.label=COLUMN      classes to measure accuracy by; by default the training column, if it is there
        dataset.decimal=comma     or point, where 1,234 could mean either
        dataset.day_first=true    or false, where 01/02/2024 could mean either
