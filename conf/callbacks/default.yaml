# Add any callback, as +callbacks.stop._target_=lightning.pytorch.callbacks.EarlyStopping +callbacks.stop.monitor=val/loss
progress: # only on a terminal
  _target_: lightning.pytorch.callbacks.TQDMProgressBar
