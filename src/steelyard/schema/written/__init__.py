"""The ways in which people write dates, times, periods and several choices."""
