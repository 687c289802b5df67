"""Multiple imputation: chained equations that draw observed values."""
