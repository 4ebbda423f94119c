"""What every layer shares: errors, messages, findings, tasks, recipes, workers and outputs."""
