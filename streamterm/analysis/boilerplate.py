"""The common kinds of text that surround an article: credits, datelines, addresses, notices.

These rules know conventions, not publishers. A publisher's own lines are learnt from the stream.
"""

import re
from typing import Final

_ROLES: Final = (
    "编辑|編輯|责编|責編|记者|記者|(?<![金入济濟质質染物经經])[来來]源|作者|通讯员|摄影|攝影|摄像|供图"
    "|编译|編譯|译者|譯者|校对|校對|审核|核稿|监制|策划|统筹|主编|制片人|撰文|执笔|采写|实习生|制图"
    "|出品|原标题|视觉|剪辑"
)
_NOTICES: Final = (
    "版[权權]所有|未[经經].{0,6}(?:授[权權]|[许許]可|允许).{0,10}(?:[转轉][载載]|复制|摘编|引用)"
    "|(?:不得|禁止|谢绝)转载|转载请|免责声明|扫码关注|扫描二维码|关注.{0,16}(?:公众号|微信号|我们)"
    "|点击(?:进入|查看|下载|阅读)|仅代表作者|ICP[备证]|分享到[:： ]"
)
_ENGLISH_NOTICES: Final = (
    r"advertisement\W*$|(?:read|see|learn) (?:more|also)\b|related(?: \w+)?:|click (?:here|to)"
    r"|sign up (?:for|to)|subscribe (?:to|now|here)|follow .{1,60} on (?:twitter|x|facebook)"
    r"|share this|copyright (?:©|\(c\)|\d{4})|©|continue reading|story continue"
    r"|(?:(?:photo|image|picture|credit|illustration)s?|source)(?: credit)?(?::| by )"
    r"|(?:additional )?(?:reporting|writing|editing) by "
    r"|(?:last )?(?:updated|published|posted)\W[^\n]{0,30}\d:\d\d"
)
_OPEN, _CLOSE = "(（【\\[", ")）】\\]"
_INSIDE: Final = f"[^{_OPEN}{_CLOSE}\n]"
_ASIDE: Final = f" ?[{_OPEN}]{_INSIDE}{{0,40}}[{_CLOSE}]| ?[题題][:：]"

# Every repeat is bounded, and most rules start with a literal, which `re` finds quickly.
_ANY_LANGUAGE: Final = [
    re.compile(pattern)
    for pattern in (
        r"https?://[!-~]+",
        r"www\.[!-~]+",
        r"&(?:nbsp|amp|quot|[lg]t|[lr][sd]quo|[mn]dash|\#\d{2,5});?",
    )
]
_ADDRESS: Final = re.compile(
    r"(?<![\w.+-])[\w.+-]{0,64}@[\w.-]+|(?<![\w.-])[\w.-]{1,64}\.(?:com|org|net|cn)/[!-~]*",
    re.ASCII,
)
_ADDRESS_LABEL: Final = re.compile(r"(?:工作|联系|投稿|电子)邮箱[:：] *\|")
_CHINESE: Final = [
    re.compile(pattern)
    for pattern in (
        # 某某网北京3月1日电 (某某), 本报讯. Only after an agency's name may the text run on.
        rf"\n(?:[^\n，。,“]{{0,12}}?[社网網报報台][^\n，。,“]{{0,18}}?\d日[专專]?[电電讯訊](?:{_ASIDE})?"
        rf"|(?:[^\n，。,“]{{0,24}}?(?:\d日[专專]?[电電讯訊]|[报報网網站社][讯訊])"
        r"|[^\n，。,“部局委院厅廳]{0,24}?\d日消息)"
        rf"(?:{_ASIDE}|(?=[ ，,:：])|(?<=[讯訊])))",
        # (记者 某某), 【编辑:某某】, (完)
        rf"[{_OPEN}](?:完|{_INSIDE}{{0,30}}?(?:{_ROLES}|客户端|微信号"
        rf"|[文图圖]/|[摄攝](?=[{_CLOSE}]))"
        rf"{_INSIDE}{{0,60}})[{_CLOSE}]",
        # 责任编辑：某某, 某某报记者 某某
        rf"\n[^\n，。,]{{0,6}}?(?:{_ROLES}|\n?(?<=\n)[文图圖]) ?[:：|/][^\n。]{{0,60}}(?=\n)",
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
_CHINESE_NOTICE: Final = re.compile(_NOTICES)
_ENGLISH: Final = [
    re.compile(pattern)
    for pattern in (
        rf"\n\W{{0,3}}(?i:{_ENGLISH_NOTICES})[^\n]{{0,200}}(?=\n)".replace("$", r"(?=\n)"),
        r"\n[Bb]y (?:[A-Z][\w.'-]{0,20},? ?|and ){2,8}(?=\n)",
        # LONDON, March 1 (Agency) -
        r"\n[A-Z]{3}[A-Z ./]{0,30}(?:, [A-Z][\w. ]{1,20})?(?: ?\([\w ]{2,30}\))?"
        r" ?(?:[—–]|--?) (?![a-z])",
        # New Town (Agency) -
        r"\n(?:[A-Z][\w ,.]{1,30} ?(?=\([\w ]{2,21}\) ?[—–-]))?"
        r"\([A-Z][\w ]{1,20}\) ?(?:[—–]|--?)? ?(?![ a-z])",
        r"\n[A-Z][\w /]{1,50} Images(?=\n)",
        # (Photo: Someone/Agency)
        r"\((?:[^()\n]{0,60}\b(?:Photo|Images?|Reporting by)\b[^()\n]{0,120}"
        r"|[A-Z][\w.'-]{1,20} [A-Z][\w .'-]{1,30}/[A-Z][\w /-]{1,40})\)",
        r"\n[^\n]{0,160}(?:contributed (?:to this (?:report|story|article)|reporting)"
        r"|[Aa]ll [Rr]ights [Rr]eserved)[^\n]{0,80}(?=\n)",
    )
]
# Teasers that a page shows on hover, which scrapers run into the sentence: SmithHeadline… MORE
_TEASER: Final = re.compile(r"(?<=[a-z]{3})[A-Z0-9](?:(?! MORE)[^\n]){60,450} MORE\b")
_HAS_HAN: Final = re.compile("[\u4e00-\u9fff]").search
_LONGEST_NOTICE: Final = 80


def strip_boilerplate(text: str) -> str:
    """Normalised text, with a line break in place of each piece of boilerplate."""
    text = f"\n{text}\n"
    for rule in _ANY_LANGUAGE:
        text = rule.sub(" | ", text)
    if "@" in text or "/" in text:
        text = _ADDRESS_LABEL.sub(" | ", _ADDRESS.sub(" | ", text))
    if " MORE" in text:
        text = _TEASER.sub(" | ", text)
    is_chinese = bool(_HAS_HAN(text))
    if is_chinese:
        for rule in _CHINESE:
            text = rule.sub("\n", text)
        text = "\n".join(
            [
                s
                for s in text.split("\n")
                if len(s) > _LONGEST_NOTICE or not _CHINESE_NOTICE.search(s)
            ]
        )
    if not is_chinese or " the " in text:
        for rule in _ENGLISH:
            text = rule.sub("\n", text)
    return text
