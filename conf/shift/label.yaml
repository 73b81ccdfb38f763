_target_: graphood.data.shifts.label.LabelShift
threshold: null # classes below it are outliers; null is half the classes, and at most 4
