"""What may be tried: the candidates, their encoders, and the work that is allowed."""
