"""Measures accuracy, calibration, label order and drift on a folder of labeled streams."""
