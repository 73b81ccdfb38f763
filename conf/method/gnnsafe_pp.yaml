defaults: [energy_ft, gnnsafe, _self_]
