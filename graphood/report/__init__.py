"""Tables, plots and dashboards."""
