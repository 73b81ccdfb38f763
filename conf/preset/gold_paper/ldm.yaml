# @package generator
hidden: 256
timesteps: ${_row_.t}
predict: noise
sampling_steps: null
standardize: false
