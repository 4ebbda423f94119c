"""Why a row got its answer: the Shapley value of each column, and of a text its words."""
