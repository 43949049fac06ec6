"""HTML, charts and the workbook. Calculates nothing."""
