"""Words that are never terms: grammar, reporting and time."""

from typing import Final


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CHINESE_CHARACTERS: Final = _words("""
    的 了 是 在 和 与 及 或 而 但 也 都 就 还 又 很 更 最 不 没 未 已 将 把 被 让 给 从 向 对 于 以
    为 由 据 因 这 那 其 该 此 各 每 某 我 你 您 他 她 它 们 之 着 著 吗 呢 吧 啊 呀 等 有 说 称 个
    却 则 并 且 即 若 虽 仍 较 才 再 到 至 要 可 里 时 些 比 应 愿 须 需
""")

CHINESE: Final = _words("""
    我们 你们 他们 她们 它们 自己 大家 人们 有人 别人 这个 那个 这些 那些 这样 那样 这种 这里 那里
    这次 此次 本次 其中 其他 其它 其余 各种 各类 各项 一个 一些 一种 一项 一位 一名 一直 一定 一起
    一样 一般 一切 一方面 另一方面 什么 怎么 怎样 如何 为何 为什么 哪些 多少 所有 许多 很多 不少
    更多 任何 有的 有些 有关 相关 上述 以上 以下 之一 之间 之后 之前 以后 以前 以来 左右 等等 因为
    所以 因此 因而 由于 但是 然而 不过 可是 虽然 尽管 如果 即使 只要 只有 无论 不管 而且 并且 以及
    或者 还是 不仅 不但 同时 此外 另外 然后 于是 从而 为了 对于 关于 根据 按照 通过 随着 除了 作为
    针对 经过 例如 比如 包括 就是 不是 而是 也是 都是 正是 只是 没有 还有 具有 拥有 是否 可以 可能
    能够 应该 应当 必须 需要 不能 不会 不要 无法 已经 曾经 正在 将要 即将 仍然 依然 非常 十分 特别
    尤其 更加 比较 进一步 不断 逐步 其实 当然 几乎 甚至 分别 主要 成为 进行 开始 继续 出现 表示
    认为 指出 强调 介绍 告诉 透露 显示 表明 提出 提到 宣布 获悉 据悉 了解 知道 觉得 看到 希望 得到
    使得 受到 来自 来到 位于 属于 达到 采用 方面 时候 情况 本文 记者 报道 消息 今天 昨天 明天 今日
    昨日 明日 今年 去年 明年 当天 当日 当晚 当时 目前 当前 现在 如今 近日 日前 近期 最近 近年
    近年来 此前 此后 随后 期间 上午 下午 中午 晚上 凌晨 本周 上周 下周 本月 上月 今年以来 周一
    周二 周三 周四 周五 周六 周日 周末 星期一 星期二 星期三 星期四 星期五 星期六 星期日 月份
    当地时间 北京时间 援引 据介绍 据了解 同比 环比 同期 日均 年均 举行 举办 召开 开幕 闭幕 出席
    抵达 会见 发生 实现
""")

CALENDAR: Final = _words("""
    monday tuesday wednesday thursday friday saturday sunday
    january february march april may june july august september october november december
""")

ENGLISH: Final = CALENDAR | _words("""
    am is are was were be been being have has had having do does did done doing get gets got getting
    say says said saying tell tells told according including include includes included using used
    make makes made making take takes took taken go goes went gone going come comes came become
    other others another such same own many much more most less least few fewer several various
    certain further former latter last next first second third only whole able likely due
    something anything nothing everything someone anyone everyone somebody anybody nobody everybody
    none one ones thing things lot lots way ways kind sort etc eg ie e.g. i.e. al et vs ibid
    mr mrs ms dr prof sen rep gov jr sr st inc ltd corp co yes ok okay
    today yesterday tomorrow tonight morning afternoon evening day days week weeks weekend month
    months year years hour hours minute minutes time times a.m. p.m. pm
    jan feb mar apr jun jul aug sep sept oct nov dec percent cent est edt pst pdt gmt utc bst
""")
