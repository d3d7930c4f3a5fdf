"""The debugging methods as the input grows, the fault moves, and faults are added."""
