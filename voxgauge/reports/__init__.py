"""Writing results: tables, CTM, TextGrids, pages and plots."""
