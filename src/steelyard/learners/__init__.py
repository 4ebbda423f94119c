"""Fitting, and the plain predictors that it gives.

scikit-learn and LightGBM only learn: `predictors`, and so a saved model, needs neither.
"""
