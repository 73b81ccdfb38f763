_target_: graphood.fit.trainer.Hardware
accelerator: auto # a CUDA GPU if there is one, else the CPU
devices: 1
mixed_precision: null # GOLD's generator in bfloat16; null is true on a CUDA GPU that has it
