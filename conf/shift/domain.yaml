_target_: graphood.data.shifts.domain.DomainShift
_needs_: {dataset.targets: several graphs}
