"""The commands that stop short of a fit: `inspect`, `split`, `features` and `suggest`."""
