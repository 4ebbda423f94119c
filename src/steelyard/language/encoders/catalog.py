"""The encoders that are chosen with no option, each at a fixed revision."""

import string
import unicodedata
from dataclasses import dataclass

from steelyard.language.document import Language

_WIDE = {chr(ord(char) + 0xFEE0): char for char in string.ascii_letters + string.digits}
_MODIFIERS = dict.fromkeys("\ufe0f\U0001f3fb\U0001f3fc\U0001f3fd\U0001f3fe\U0001f3ff", "")


@dataclass(frozen=True, eq=False)
class Published:
    name: str
    revision: str
    digests: dict[str, str]  # each file's SHA-256
    owner: str
    licence: str
    megabytes: int  # to download
    width: int
    window: int = 512
    # What its files do not say.
    prefix: str = ""
    lowercase: bool = False
    language: str = "en"  # of the names that it reads emoji by


LAYERS = 12  # of each of them

# Its vocabulary has no capitals, so it would read NBA as an unknown word.
CHINESE = Published(
    "google-bert/bert-base-chinese",
    "8f23c25b06e129b6c986331a13d8d025a92cf0ea",
    {
        "config.json": "88af762cfb15fa9ce183c84dcbfdc9d635196ba635dfe81f265fdd21d67f4c4c",
        "tokenizer.json": "55c5edcfb8936895e019b2d8f97dcb547734f25b29f95009155f4c8c15649aae",
        "model.safetensors": "3404a1ffd8da507042e8161013ba2a4fc49858b4e3f8fbf5ce5724f94883aec3",
    },
    owner="The Google AI Language Team Authors",
    licence="apache-2.0",
    megabytes=412,
    width=768,
    lowercase=True,
    language="zh",
)
ENGLISH = Published(
    "intfloat/e5-small-v2",
    "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    {
        "config.json": "5dfb0363cd0243be179c03bcaafd1542d0fbb95e8cbcf575fff3e229342adc2f",
        "tokenizer.json": "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
        "model.safetensors": "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
    },
    owner="Microsoft Corporation",
    licence="mit",
    megabytes=134,
    width=384,
    prefix="query: ",
)
MULTILINGUAL = Published(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    {
        "config.json": "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
        "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        "model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    },
    owner="the Sentence Transformers authors",
    licence="apache-2.0",
    megabytes=480,
    width=384,
    window=128,
)
# These two see capitals, which mark the names that an extractor is to find.
ENGLISH_CASED = Published(
    "FacebookAI/roberta-base",
    "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    {
        "config.json": "ef0185e2aae6e06c5f105a285006952c340e20c7dbf43c86ec82601b13fc45e9",
        "tokenizer.json": "847bbeab6174d66a88898f729d52fa8d355fafe1bea101cf960dd404581df70e",
        "model.safetensors": "5bde1d28afb363d0103324efeb5afc8b2b397fe5e04beabb9b1ef355255ade81",
    },
    owner="Facebook, Inc. and its affiliates",
    licence="mit",
    megabytes=500,
    width=768,
)
MULTILINGUAL_CASED = Published(
    "google-bert/bert-base-multilingual-cased",
    "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
    {
        "config.json": "4d10c2021c6b5fbe8b70698abc6ccc6691dc28d1bae9732f7fa1087782feba7e",
        "tokenizer.json": "f4a4d5bf7301717e261fafbe26e1eb967f6ba4cb3ae0ab7a29f4642ec229f386",
        "model.safetensors": "876f584f15ebf14887dec17539c114bb99a032e96b9e72507a51c41e205337fc",
    },
    owner="The Google AI Language Team Authors",
    licence="apache-2.0",
    megabytes=716,
    width=768,
)
PUBLISHED = {
    published.name: published
    for published in (CHINESE, ENGLISH, MULTILINGUAL, ENGLISH_CASED, MULTILINGUAL_CASED)
}

# For each language, the encoders and their layers, from the best to the lightest.
CHOICES: dict[Language, tuple[tuple[Published, int], ...]] = {
    "zh": ((CHINESE, LAYERS), (CHINESE, 6), (MULTILINGUAL, LAYERS), (MULTILINGUAL, 6)),
    "en": ((ENGLISH, LAYERS), (ENGLISH, 6)),
    "other": ((MULTILINGUAL, LAYERS), (MULTILINGUAL, 6)),
}
# For comparing two texts. The Chinese encoder was not trained for that, and adds nothing.
PAIR_CHOICES = CHOICES | {"zh": CHOICES["other"]}
# An extractor's encoder, and a second that the longest search also tries.
EXTRACTION_CHOICES: dict[Language, tuple[Published, Published]] = {
    "zh": (CHINESE, MULTILINGUAL_CASED),
    "en": (ENGLISH_CASED, ENGLISH),
    "other": (MULTILINGUAL_CASED, MULTILINGUAL),
}


def spellings_for(language: str) -> dict[str, str]:
    """Give ＶＩＰ its usual width, and an emoji its name. Most emoji are one unknown word."""
    import emoji

    emoji.config.load_language(language)
    names = {
        char: names.get(language, names["en"]).strip(":").replace("_", " ")
        for char, names in emoji.EMOJI_DATA.items()
        if len(char) == 1 and unicodedata.category(char) == "So" and char not in "©®™"
    }
    return {char: f" {name} " for char, name in names.items()} | _WIDE | _MODIFIERS
