"""The workflow-optimisation experiment: four workflows, their data, and the plans compared."""
