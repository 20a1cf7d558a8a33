"""LTI 1.3: sign-in from an LMS, its roster, and marks sent back.

Only `client` and `handshake` need the `lti` extra, and they are imported when they are used.
"""
