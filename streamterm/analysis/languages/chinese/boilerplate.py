"""What surrounds a Chinese article: datelines, credits and notices.

These rules know conventions, not publishers. Every repeat in them is bounded. A look-ahead at the
start of a rule only turns most lines away sooner.
"""

import re
from typing import Final

_ROLES: Final = (
    "编辑|編輯|责编|責編|记者|記者|(?<![金入济濟质質染物经經])[来來]源|作者|通讯员|摄影|攝影|摄像|供图"
    "|编译|編譯|译者|譯者|校对|校對|审核|核稿|监制|策划|统筹|主编|制片人|撰文|执笔|采写|实习生|制图"
    "|出品|原标题|视觉|剪辑"
)
# Each starts with a literal, so that `re` skips to where one could match.
_NOTICES: Final = (
    "版[权權]所有(?![人者权權方])|未[经經].{0,6}(?:授[权權]|[许許]可|允许).{0,10}(?:[转轉][载載]|复制|摘编|引用)\\b"
    "|不得转载\\b|禁止转载\\b|谢绝转载\\b|转载请|免责声明[:：】]|扫码关注|扫描二维码关注"
    "|关注[^，。]{0,16}(?:公众号|微信号)\\b"
    "|关注我们\\b|点击(?<!\\w..)(?:进入|查看|下载|阅读)|仅代表作者|ICP[备证]|分享到[:： ]"
)
_OPEN, _CLOSE = "(（【\\[", ")）】\\]"
_INSIDE: Final = f"[^{_OPEN}{_CLOSE}\n]"
_ASIDE: Final = f" ?[{_OPEN}]{_INSIDE}{{0,40}}[{_CLOSE}]| ?[题題][:：]"

_ADDRESS_LABEL: Final = re.compile(r"(?:工作|联系|投稿|电子)邮箱[:：] *\|")
_RULES: Final = [
    re.compile(pattern)
    for pattern in (
        # 某某网北京3月1日电 (某某), 本报讯. Only after an agency's name may the text run on.
        r"\n(?=[^\n，。,“电電讯訊息]{0,34}+[电電讯訊息])"
        rf"(?:[^\n，。,“]{{0,12}}?[社网網报報台][^\n，。,“]{{0,18}}?\d日[专專]?[电電讯訊](?:{_ASIDE})?"
        rf"|(?:[^\n，。,“]{{0,24}}?(?:\d日[专專]?[电電讯訊]|[报報网網站社][讯訊])"
        r"|[^\n，。,“部局委院厅廳]{0,24}?\d日消息)"
        rf"(?:{_ASIDE}|(?=[ ，,:：])|(?<=[讯訊])))",
        # (记者 某某), 【编辑:某某】, (完)
        rf"[{_OPEN}](?:完|{_INSIDE}{{0,30}}?(?:{_ROLES}|客户端|微信号"
        rf"|[文图圖]/|[摄攝](?=[{_CLOSE}]))"
        rf"{_INSIDE}{{0,60}})[{_CLOSE}]",
        # 责任编辑：某某, 某某报记者 某某
        r"\n(?=[^:：|/]{0,11}+[:：|/])"
        rf"[^\n，。,]{{0,6}}?(?:{_ROLES}|\n?(?<=\n)[文图圖]) ?[:：|/][^\n。]{{0,60}}(?=\n)",
        r"\n[^\n，。,:：]{0,10}?(?:记者|記者|通讯员|作者(?= ))(?!会|會|节|節)"
        r"(?: [^\n，。,:：？！]{2,20}|[^\n，。,:：？！]{2,9})(?=\n)",
        # 题图来自：某某, 某某 3月1日报道 文/某某, 某某科技讯
        r"\n(?:[题插配]?图片?来?自[:： ][^\n。]{1,60}(?=\n)"
        r"|[^\n，。]{0,30} 文/[^\n，。]{2,12}(?=\n)"
        r"|[^\n，。 ]{2,8}(?<![通资視视腾喜音简快])[讯訊] )",
        r"接受[^\n，。]{2,16}?(?:采访|採訪|专访|專訪)",
        # a caption's 某某 摄
        r"。[^\n，。]{2,20}(?:摄|攝|供图|供圖)(?=\n)",
    )
]
_NOTICE: Final = re.compile(_NOTICES)
_LONGEST_NOTICE: Final = 80


def strip_boilerplate(text: str) -> str:
    """Put a line break in place of each piece of boilerplate. The text starts and ends with one."""
    if "邮箱" in text:
        text = _ADDRESS_LABEL.sub(" | ", text)
    for rule in _RULES:
        text = rule.sub("\n", text)
    lines = text.split("\n")
    return "\n".join([s for s in lines if len(s) > _LONGEST_NOTICE or not _NOTICE.search(s)])
