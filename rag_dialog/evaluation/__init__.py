"""Measures a bot on labelled conversations, and fits its threshold."""

from rag_dialog.evaluation.calibration import Calibration, calibrate
from rag_dialog.evaluation.regression import Regression, replay_lessons
from rag_dialog.evaluation.report import Report, evaluate

__all__ = ["Calibration", "Regression", "Report", "calibrate", "evaluate", "replay_lessons"]
