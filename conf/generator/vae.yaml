_target_: graphood.nn.vae.VAE
_partial_: true
encoder: 512
decoder: 256
code: 32
standardize: true
