_target_: graphood.adapt.align.Align
_partial_: true
match: true # rescale or re-centre the features
propagate: true # smooth the class probabilities along the edges
least_skill: 0.2 # a model that is closer than this to a constant guess is left alone; 1 is perfect
factor: 2.0 # a correction is kept if factor * its centroid gap + margin is below the gap without it
margin: 0.03
