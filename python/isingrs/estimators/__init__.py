"""scikit-learn estimators, one to a module. Nothing else in the package imports scikit-learn."""
