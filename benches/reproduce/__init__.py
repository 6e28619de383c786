"""The papers' experiments. Each module has `measure()`, and `report(results, figure_path)`."""
