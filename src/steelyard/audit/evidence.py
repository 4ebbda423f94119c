"""The bars that the checks share. A check has one of its own only where these will not do."""

SURE = 3  # standard errors, which luck passes once in 700 tries
TIMES = 3  # times what chance gives, or what the others show

# Counts of rows, pairs or groups.
FEWEST = 10  # fewer often show a pattern by luck
ENOUGH = 20  # for each of five folds to have four
FEWEST_ROWS = 100  # of a table; on fewer, a share is known only to within 20 points
MANY = 300  # which tell a share of `FEW` from none

MOST_TRIED = 3  # of each sort of candidate, since each costs a few quick fits

# Shares, of rows or of a perfect score.
NEGLIGIBLE = 0.02  # so many rows may have been mistyped
FEW = 0.05
SOME = 0.15
HALF = 0.5
MOST = 0.8
NEARLY_ALL = 0.94
