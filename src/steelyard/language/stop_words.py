"""Words that carry grammar and little else.

Negations and contrasts (not, no, but, 不, 没, 但是) are left out: dropping them reverses a meaning.
"""

_ENGLISH = """
a an the this that these those some any each every other such
i me my mine myself we us our ours ourselves you your yours yourself yourselves
he him his himself she her hers herself it its itself they them their theirs themselves
i'm i've i'll i'd we're we've we'll you're you've you'll he's she's it's they're they've that's
am is are was were be been being have has had having do does did doing
will would shall should can could may might must
and or if as because while than then so also
of at by for with about between into through during to from in on onto upon
here there when where why how what which who whom whose
"""
_CHINESE = """
的 地 得 了 着 过 之 所 吗 呢 吧 啊 呀 哦 嘛 啦 么 哈 嗯
我 你 您 他 她 它 我们 你们 他们 她们 它们 咱们 自己 大家
这 那 这个 那个 这些 那些 这里 那里 这样 那样 此 其 该 某 各 每
是 在 和 与 及 或 或者 以及 并 并且 而且 就 也 都 又
把 被 给 对 从 向 往 于 以 为 由 跟 对于 关于 根据 通过
因为 所以 因此 如果 那么 于是 然后 个 些 一个 一些 等 等等 什么 怎么 哪 谁
"""

STOP_WORDS = tuple((_ENGLISH + _CHINESE).split())

# They say too little to be keywords, unless they are negated: "don't like", 没到.
LIGHT_WORDS = frozenset(
    """
    get got gets go goes going make makes made say says said like use used well much enough again
    觉得 覺得 感觉 感覺 知道 需要 可能 应该 多 点 點 给 給
    """.split()  # noqa: SIM905
)
# A negation reaches no further than one of these.
CLAUSE_LINKS = frozenset(
    """
    and but yet however though although because since so if when while which until unless i
    但 但是 不过 不過 可是 就是 只是 而且 所以 因为 因為 然后 结果 如果
    了 还 還 还是 还有 也 又 就 都 我
    """.split()  # noqa: SIM905
)
NO_KEYWORDS = frozenset([*STOP_WORDS, *LIGHT_WORDS, *CLAUSE_LINKS]) | frozenset(
    """
    there's let's what's he'd she'd
    very too just only even still really quite ever always often now many more most
    less all both either same own one another out up down over under after before within
    没有 沒有 不是 不会 不會 不能 不要 不用 不太 不再 不得不
    可以 进行 时候 作为 成为 具有 包括 有点 有點 有些 我要 人 时 子
    """.split()  # noqa: SIM905
)
