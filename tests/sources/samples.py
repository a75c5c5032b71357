CHINESE = "港口今天启用了新的自动化码头，集装箱的装卸效率比去年提高了三成。"
TRADITIONAL = "港口今天啟用了新的自動化碼頭，貨櫃的裝卸效率比去年提高了三成。"
ENGLISH = "The harbour opened an automated terminal today, and its cranes now move more boxes."


def rss(*items, home="https://news.example/"):
    body = "".join(f"<item>{item}</item>" for item in items)
    channel = f"<channel><title>News</title><link>{home}</link>{body}</channel>"
    return f'<?xml version="1.0" encoding="utf-8"?><rss version="2.0">{channel}</rss>'


def item(name, more=""):
    return f"<guid>{name}</guid><title>{name}</title>{more}"


def page(sentence, charset="utf-8"):
    paragraphs = "".join(f"<p>{number} {sentence * 3}</p>" for number in range(8))
    return (
        f'<html><head><meta charset="{charset}"><title>New terminal | Port News</title>'
        '<meta property="article:published_time" content="2022-03-04T08:30:00+08:00"></head>'
        f'<body><nav><a href="/">Subscribe</a></nav><article>{paragraphs}</article></body></html>'
    )
