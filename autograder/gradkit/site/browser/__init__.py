"""The Python that runs in a learner's browser, on a kit that lies in memory."""
