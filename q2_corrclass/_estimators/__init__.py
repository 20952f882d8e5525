"""scikit-learn estimators over the core. They do not need QIIME 2."""
