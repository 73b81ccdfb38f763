"""Many runs: tables, sweeps, statistics and the papers' figures."""
