"""The experiment on SQL at a larger scale: the time to an answer, and the driver's memory."""
