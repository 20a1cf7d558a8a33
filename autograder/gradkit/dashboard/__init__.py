"""The web interface: staff's dashboard and each learner's portal. See docs/dashboard.md."""
