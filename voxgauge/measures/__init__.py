"""Sets of measures, one row for each recording. A measure that is undefined is NaN here, and an empty cell."""
