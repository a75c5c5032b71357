"""A made-up stream of Chinese articles, as busy and as long as a benchmark needs.

An article is sentences drawn from one domain of a real corpus, with some nouns swapped, so its
compounds are new. Some swaps bring in coined names, of which there are more every day, so the
vocabulary keeps growing. Each day has stories, large and small, that fade over the next days.
"""

import re
from collections import defaultdict
from datetime import datetime, timedelta, timezone
from itertools import chain

import numpy as np
import rjieba

START = datetime(2025, 3, 1, tzinfo=timezone(timedelta(hours=8)))
SWAPPED = 0.2
"""The share of nouns that are swapped. A tenth of those become coined names."""
COPIES = 0.03
STORIES_A_DAY = 40
LARGEST_STORY = 0.015
"""As a share of a day's articles. The story of rank r has an r-th of that."""
OUTLETS = 300

_SENTENCE = re.compile(r"[^。！？\n]{8,200}[。！？]")
_SYLLABLES = (
    "阿埃艾安奥巴邦贝彼波伯布查茨达戴丹德迪蒂杜敦多厄恩尔法菲费芬冯佛弗福盖甘戈格古哈汉赫亨胡霍基吉加贾"
    "杰卡凯坎康柯科克肯库夸奎拉莱兰朗劳勒雷蕾黎利莉林隆卢鲁伦罗洛马迈曼梅蒙米摩莫姆穆纳奈尼涅纽努诺欧帕"
    "潘佩彭皮珀普齐乔琼丘萨塞赛桑瑟森沙舍什施舒斯苏索塔泰坦汤特滕提图托瓦万韦维温沃乌西希锡夏肖谢辛休雅"
)
_TELLINGS = (
    "{0}引起各方关注，{1}已赶赴{2}。",
    "据{1}介绍，{0}最早出现在{2}。",
    "在{2}，人们都在谈论{0}。",
    "{1}回应了有关{0}的疑问。",
)


def coined(number, length=3):
    """A name that sounds foreign. Each number has its own."""
    number = int(number) * 2_654_435_761
    return "".join(
        _SYLLABLES[number // len(_SYLLABLES) ** n % len(_SYLLABLES)] for n in range(length)
    )


class Stream:
    """The same corpus, rate and minute always give the same articles."""

    def __init__(self, records, per_day):
        self.per_day, self._numbers = per_day, defaultdict(lambda: len(self._numbers))
        self._sentences, self._titles = defaultdict(list), defaultdict(list)
        for record in records:
            self._titles[record["domain"]].append(self._cut(record.get("title", "")))
            self._sentences[record["domain"]] += map(self._cut, _SENTENCE.findall(record["text"]))
        self._domains = [r["domain"] for r in records if self._sentences[r["domain"]]]
        self._words = np.array(list(self._numbers), object)
        tags = (rjieba.tag(word)[0][1] if len(word) > 1 else "" for word in self._words)
        self._is_noun = np.array([tag.startswith("n") for tag in tags])
        every = np.concatenate(list(chain.from_iterable(self._sentences.values())))
        self._nouns = every[self._is_noun[every]]

    def articles(self, first_minute, end_minute):
        """Yield the articles of those minutes, counted from START, in order of time."""
        for minute in range(first_minute, end_minute):
            random, previous = np.random.default_rng(minute), None
            for number in range(*(self.per_day * m // 1440 for m in (minute, minute + 1))):
                is_copy = previous and random.random() < COPIES
                previous = previous if is_copy else self._article(random, minute / 1440)
                outlet = f"outlet{int(OUTLETS * random.random() ** 2)}"
                yield previous | {
                    "id": str(number),
                    "time": (START + timedelta(days=number / self.per_day)).isoformat(),
                    "source": outlet,
                    "url": f"https://{outlet}.example/{number}.html",
                }

    def tell(self, article, names, random):
        """Make an article a part of the story that has those three names."""
        first, second = (_TELLINGS[n].format(*names) for n in random.permutation(4)[:2])
        title = f"{names[0]}：{article['title']}" if random.random() < 0.7 else article["title"]
        return article | {"title": title, "text": first + article["text"] + second}

    def _article(self, random, day):
        domain, names = self._domains[random.integers(len(self._domains))], None
        # Half of a story's articles come on its first day, a quarter on its second, and so on.
        shares = LARGEST_STORY / np.arange(1, STORIES_A_DAY + 1)
        if (rank := shares.cumsum().searchsorted(random.random())) < STORIES_A_DAY:
            story = (int(day) + 100 - random.geometric(0.5)) * STORIES_A_DAY + int(rank)
            names = [coined(3 * story + n, 4) for n in range(3)]
            domain = self._domains[story * 7919 % len(self._domains)]
        titles, sentences = self._titles[domain], self._sentences[domain]
        chosen = [
            sentences[n] for n in random.integers(len(sentences), size=random.integers(7, 30))
        ]
        lines = [np.concatenate(chosen[n : n + 2]) for n in range(0, len(chosen), 2)]
        lines.insert(0, titles[random.integers(len(titles))])
        numbers = np.concatenate(lines)
        words = self._words[numbers]
        swapped = np.flatnonzero(self._is_noun[numbers] & (random.random(len(words)) < SWAPPED))
        words[swapped] = self._words[
            self._nouns[random.integers(len(self._nouns), size=len(swapped))]
        ]
        for place in swapped[random.random(len(swapped)) < 0.1]:
            words[place] = coined((day + 1) * self.per_day * 5 * random.random() ** 2)
        words[np.cumsum(list(map(len, lines)))[:-1] - 1] += "\n"
        title, _, text = "".join(words).partition("\n")
        article = {"domain": domain, "title": title, "text": text}
        return self.tell(article, names, random) if names else article

    def _cut(self, text):
        return np.array([self._numbers[word] for word in rjieba.cut(text or "。")], np.int32)
