_target_: graphood.data.shifts.spurious.SpuriousShift
num_classes: 10
targets: 8
