"""How much is read. docs/lms.md states the same figures."""

MEGABYTE = 2**20

# Of any folder or zip
MAX_ENTRIES = 200_000
MAX_DEPTH = 32
MAX_ZIP_BYTES = 20_000 * MEGABYTE  # unpacked
MAX_ZIP_INDEX_BYTES = 32 * MEGABYTE

# Of one learner's hand-in, beside the count and size of code files in `source/local.py`
MAX_CODE_BYTES = 100 * MEGABYTE
MAX_ATTACHMENT_BYTES = 25 * MEGABYTE  # a document, an image or a data file
MAX_ATTACHED_BYTES = 50 * MEGABYTE
MAX_NESTED_BYTES = 500 * MEGABYTE
MAX_NESTED_ZIPS = 20
MAX_NESTING = 3
