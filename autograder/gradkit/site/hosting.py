"""What a server must know of the site. It is apart, since the builder is slow to import."""

HASHED = "files"  # the folder of those that are named for their content

# The worker is started from a `data:` address, which gives it an origin of its own.
POLICY = (
    "default-src 'self'; script-src 'self' blob: 'wasm-unsafe-eval'; worker-src 'self' data: blob:;"
    " style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; object-src 'none';"
    " base-uri 'none'; form-action 'none'"
)
