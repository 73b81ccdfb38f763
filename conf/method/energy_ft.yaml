defaults: [erm, _self_]
terms:
  margins:
    _target_: graphood.detect.margins.Margins
    weight: 0.01
    inside: -5.0
    outside: -1.0
    steps: ${oc.select:method.detector.steps,0} # the energies are propagated as the detector's are
    alpha: ${oc.select:method.detector.alpha,0.5}
    isolated: ${isolated_nodes}
