# Any other argument of Lightning's Trainer may be added, as +trainer.max_steps=100.
_target_: lightning.pytorch.Trainer
accelerator: auto # a CUDA GPU if there is one, else the CPU
devices: 1
mixed_precision: null # graphood's: GOLD's generator in bfloat16; null is true on a CUDA GPU that has it
