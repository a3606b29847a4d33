"""Tables over thresholds: ROC, precision-recall, gain, decision and calibration curves."""
