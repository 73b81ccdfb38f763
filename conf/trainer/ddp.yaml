defaults: [auto, _self_]
devices: null # all GPUs, or two processes on the CPU
