_target_: graphood.data.shifts.structure.StructureShift
fraction: 1.0 # the share of nodes to change
