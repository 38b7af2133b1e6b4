"""Makes a call's images small enough to travel in its reply. Their links keep the originals."""

import io
import math
from contextlib import suppress

# The node drops whatever is over this: see INLINE_IMAGE_BYTES in attachments.ts.
REPLY_BYTES = 680_000
# Assistants scale a larger image down themselves, or refuse it.
LONGEST_SIDE = 2000


def _shrink(content: bytes, most_bytes: int) -> bytes:
    from PIL import Image

    opened = Image.open(io.BytesIO(content))
    if len(content) <= most_bytes and max(opened.size) <= LONGEST_SIDE:
        return content
    opened.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image = Image.alpha_composite(Image.new("RGBA", opened.size, "white"), opened.convert("RGBA")).convert("RGB")
    while True:
        jpeg = io.BytesIO()
        image.save(jpeg, "JPEG", quality=85)
        if jpeg.tell() <= most_bytes:
            return jpeg.getvalue()
        side = math.ceil(max(image.size) * 0.9 * math.sqrt(most_bytes / jpeg.tell()))
        image.thumbnail((side, side))


def fit_in_reply(images: list[bytes]) -> list[bytes]:
    """Shrinks the images to fit one reply, keeping their order. Room that a small one leaves goes to the others."""
    fitted = list(images)
    room = REPLY_BYTES
    for rank, index in enumerate(sorted(range(len(images)), key=lambda index: len(images[index]))):
        share = room // (len(images) - rank)
        # An image that cannot be decoded stays as it is.
        with suppress(Exception):
            fitted[index] = _shrink(images[index], share)
        room -= min(len(fitted[index]), share)
    return fitted
