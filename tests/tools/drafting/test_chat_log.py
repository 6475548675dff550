import json

import pytest

from pytest_cricket.core.errors import UsageError
from pytest_cricket.tools.drafting.chat_log import mask, read_questions
from pytest_cricket.tools.drafting.draft import Draft
from tests.support.banks import save

FEE, REPLY, FOLLOW_UP = "What is the late fee?", "It is 20 euros.", "And in Norway?"
CHAT = [("user", "Hi!"), ("assistant", "Hello"), ("user", FEE), ("assistant", REPLY), ("user", FOLLOW_UP)]
CHAT += [("user", "ok thanks, bye")]
CHATS = {
    "messages.jsonl": json.dumps({"messages": [{"role": role, "content": text} for role, text in CHAT]}),
    "tickets.json": json.dumps({"tickets": [{"id": 1, "comments": [{"Sender": r, "Body": t} for r, t in CHAT]}]}),
    "rows.csv": "Conversation ID,Sender,Text\n" + "".join(f'7,{role},"{text}"\n' for role, text in CHAT),
    "sharegpt.json": json.dumps([{"conversations": [{"from": role, "value": text} for role, text in CHAT]}]),
    "names.csv": "thread,author,message\n" + "".join(f'7,{r.replace("user", "Ann")},"{t}"\n' for r, t in CHAT),
    "pairs.csv": f"session_id,question,response\n7,{FEE},{REPLY}\n7,{FOLLOW_UP},No.\n",
}


def read(tmp_path, name, text):
    return read_questions(save(tmp_path, name, text), "", Draft())


@pytest.mark.parametrize("name", CHATS)
def test_a_chat_gives_the_customers_questions_with_their_earlier_turns(tmp_path, name):
    history = ({"role": "user", "content": FEE}, {"role": "assistant", "content": REPLY})
    asked = read(tmp_path, name, CHATS[name])
    assert [(each.question, each.history) for each in asked] == [(FEE, ()), (FOLLOW_UP, history)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "1. {}\n\n2. {}\n3. {}\n4. {}\n"),
        ("a.yaml", "- {}\n- {}\n- {}\n- {}\n"),
        ("a.json", '["{}", "{}", "{}", "{}"]'),
        ("a.csv", 'User Question\n"<p>{}</p>"\n"<p>{}</p>"\n"{}"\n"{}"\n'),
        ("a.jsonl", '{{"inputs": {{"question": "{}"}}}}\n' * 4),
        ("a.csv", 'Subject,Description\nx,"{}"\nx,"{}"\nx,"{}"\nx,"{}"\n'),
    ],
)
def test_a_list_puts_the_commonest_question_first(tmp_path, name, text):
    asked = read(tmp_path, name, text.format("When is the late fee?", FEE, "hi, whats the late fee", "Thanks!"))
    assert [(each.question, each.times) for each in asked] == [(FEE, 2), ("When is the late fee?", 1)]


def test_a_chat_in_which_only_the_bot_spoke_has_no_question(tmp_path):
    chat = {"messages": [{"role": "assistant", "content": "Which bike would you like to rent?"}]}
    assert read(tmp_path, "log.jsonl", json.dumps(chat)) == []


def test_a_log_with_no_known_column_is_refused_with_the_columns_that_it_has(tmp_path):
    with pytest.raises(UsageError, match=r"log\.csv: question: no row has this field; they have 'when', 'said'"):
        read(tmp_path, "log.csv", "when,said\n1,Why?\n")


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("I am a.b+c@mail.example.", "I am [email]."),
        ("Call +49 (30) 555-0199 or 07700900123", "Call [phone number] or [phone number]"),
        ("Card 4111 1111 1111 1111, ending in 4242", "Card [card number], ending in [card number]"),
        ("IBAN DE89 3704 0044 0532 0130 00", "IBAN [card number]"),
        ("Where is order 48213, FW-1042 or #771?", "Where is order [order number], [order number] or [order number]?"),
        ("order no. A1B2C3 and order number: 112-445", "order no. [order number] and order number: [order number]"),
        ("tel.5551234567,555\N{EN DASH}123\N{EN DASH}4567", "tel.[phone number],[phone number]"),
        ("It ends in 4242, or ****4242", "It ends in [card number], or ****[card number]"),
        ("order # 4821, order number was 48213", "order # [order number], order number was [order number]"),
        ("ORD_88231 or parcel 1Z999AA10123456784", "[order number] or parcel [order number]"),
        ("Can I order 100 bikes for 2026-2027, 09.00-17.00?", None),
        ("Is 0800 555 0142 right for ERR-4001?", None),
        ("Can I order 2 bikes for 1500.00 euros on 2026-03-01 or 01/04/2026?", None),
    ],
)
def test_private_details_are_masked_and_what_the_documents_hold_is_not(text, masked):
    assert mask(text, "For ERR-4001, call 0800 555 0142.") == (masked or text)
