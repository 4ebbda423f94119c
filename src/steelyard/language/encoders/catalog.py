"""The encoders that are chosen with no option, each at a fixed revision."""

from typing import NamedTuple

from steelyard.language.document import Language


class Published(NamedTuple):
    name: str
    revision: str
    weights: str  # the start of their file's SHA-256, by which a copy in a folder is known
    megabytes: int  # to download
    width: int
    window: int = 512
    # What its files do not say.
    prefix: str = ""
    lowercase: bool = False


LAYERS = 12  # of each of them

# Its vocabulary has no capitals, so it would read NBA as an unknown word.
CHINESE = Published(
    "google-bert/bert-base-chinese",
    "8f23c25b06e129b6c986331a13d8d025a92cf0ea",
    weights="3404a1ffd8da5070",
    megabytes=412,
    width=768,
    lowercase=True,
)
ENGLISH = Published(
    "intfloat/e5-small-v2",
    "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    weights="45bfa60070649aae",
    megabytes=134,
    width=384,
    prefix="query: ",
)
MULTILINGUAL = Published(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    weights="eaa086f0ffee582a",
    megabytes=480,
    width=384,
    window=128,
)
PUBLISHED = {each.name: each for each in (CHINESE, ENGLISH, MULTILINGUAL)}

# For each language, the encoders and their layers, from the best to the lightest.
CHOICES: dict[Language, tuple[tuple[Published, int], ...]] = {
    "zh": ((CHINESE, LAYERS), (CHINESE, 6), (MULTILINGUAL, LAYERS), (MULTILINGUAL, 6)),
    "en": ((ENGLISH, LAYERS), (ENGLISH, 6)),
    "other": ((MULTILINGUAL, LAYERS), (MULTILINGUAL, 6)),
}
