"""Using a page as a browser without scripts would."""

from html.parser import HTMLParser


class Controls(HTMLParser):
    """What a browser would send from a page, with nothing touched."""

    def __init__(self, html):
        super().__init__()
        self.values, self.select, self.area = {}, None, None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name = attrs.get("name")
        if tag == "input" and (attrs["type"] not in ("checkbox", "radio") or "checked" in attrs):
            self.values[name] = attrs.get("value", "on" if attrs["type"] == "checkbox" else "")
        elif tag == "select":
            self.select = name
        elif tag == "option" and (self.select not in self.values or "selected" in attrs):
            self.values[self.select] = attrs["value"]
        elif tag == "textarea":
            self.area = name

    def handle_data(self, data):
        if self.area:
            self.values[self.area], self.area = data.removeprefix("\n"), None


def submit(client, url, changes=(), page=None):
    shown = Controls((page or client.get(url)).text).values
    return client.post(url, shown | dict(changes), follow=True)


def content(response):
    return b"".join(response.streaming_content)
