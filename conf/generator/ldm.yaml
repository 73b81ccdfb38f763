_target_: graphood.nn.ldm.LatentDiffusion
_partial_: true
hidden: 128
timesteps: 600 # T
beta_start: 0.0001
beta_end: 0.02
predict: v # or noise
sampling_steps: 10 # null takes all T
standardize: true
