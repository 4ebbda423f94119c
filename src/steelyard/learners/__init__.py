"""Fitting, and the plain predictors that it gives.

Only `linear` and `boosting` import scikit-learn and LightGBM. A saved model needs neither.
"""
