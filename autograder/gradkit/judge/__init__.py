"""The trusted side: owns the expected values and the verdict."""
