"""Which encoders read the texts, and what to say when none does."""

from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.core.values import Progress
from steelyard.language.encoders.catalog import CHOICES, MULTILINGUAL
from steelyard.language.encoders.loading import Encoder, load_encoder
from steelyard.search.space.encoders import AUTO, UNAVAILABLE
from steelyard.theming.corpus import ThemeCorpus


def choose_encoders(
    corpus: ThemeCorpus, name: str, progress: Progress
) -> tuple[list[Encoder], list[Finding]]:
    """For `auto`, return those that can be had of the language's own and the multilingual one."""
    if name != AUTO:
        return [] if name == "none" else [load_encoder(name, progress)], []
    own, _ = CHOICES[corpus.language][0]
    encoders = []
    findings = []
    for published in dict.fromkeys([own, MULTILINGUAL]):
        try:
            encoders.append(load_encoder(published.name, progress))
        except InputError as error:
            findings = [Finding(UNAVAILABLE, error.in_full, (corpus.column.name,))]
    return encoders, findings


def by_wording_alone(corpus: ThemeCorpus) -> Finding:
    message = Phrase(
        "No encoder was used, so the themes go by wording alone. Texts that say the same in other "
        "words may be in different themes.",
        "没有使用编码器，主题只按字面用词划分。意思相同而用词不同的文本可能分在不同的主题里。",
    )
    if corpus.is_mixed:
        message += Phrase("So will Chinese and English ones.", "中文和英文的文本也会被分开。")
    return Finding("themes-by-wording", message, (corpus.column.name,), "warning")
