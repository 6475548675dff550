"""Masking a customer's private details before a log is sent to a model or stored in a bank. Names are not found."""

import re

NOTICE = "E-mail addresses and phone, card and order numbers are masked. Names and postal addresses are not."
_PRIVATE = re.compile(
    r"(?P<email>(?<![\w.+'-])[\w.+'-]+@[\w-]+(?:\.[\w-]+)+)"
    r"|(?P<date>\b(?:\d{4}([-/.])\d\d?\3\d\d?|\d\d?([-/.])\d\d?\4\d{4})\b(?![-/.]?\d))"
    r"|(?P<card>\b(?:[a-z]{2}\d\d(?: ?[a-z]{4})? ?)?\d(?:[ -]?\d){14,29}\b|(?<=ending )\d{4}\b|(?<=ending in )\d{4}\b)"
    r"|(?P<lead>\b(?:order|invoice|ticket|booking|tracking|ref(?:erence)?)\W{0,2}(?:(?:number|no|id|is)\W{1,3}){0,2})?"
    r"(?P<order>#\d[\w-]{2,}|\b[a-z]{1,5}-?\d{4}[\w-]*|(?(lead)\b(?=(?:[a-z-]*\d){3})[\w-]+(?: \d{3,})*|(?!)))"
    r"|(?P<phone>(?<![\w.,])[+(]{0,2}\d(?:[ ()./-]{0,2}\d){6,})",
    re.IGNORECASE,
)
_LABELS = {"email": "[email]", "card": "[card number]", "order": "[order number]", "phone": "[phone number]"}


def mask(text: str, public_text: str) -> str:
    """What the documents themselves hold, such as a help line's number or an error code, is public and stays."""

    def masked(found: re.Match[str]) -> str:
        kind = found.lastgroup or ""
        if kind not in _LABELS or re.search(rf"(?<![\w.]){re.escape(found[kind])}\b", public_text):
            return found[0]
        return (found["lead"] or "") + _LABELS[kind]

    return _PRIVATE.sub(masked, text)
