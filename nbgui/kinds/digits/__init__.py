"""Read, draw and classify 28×28 images. An image is a row of 784 uint8 pixels, with 0 as the background."""

IMAGE_SIZE = 28
PIXEL_COUNT = IMAGE_SIZE * IMAGE_SIZE
PHOTO_SIZE = 480  # Side length of the square that a photo's skeleton points are scaled into.
MAX_IMAGE_COUNT = 3_000_000
