"""The tables as the code reads them. To change one, also add a file to migrations/versions."""

import sqlalchemy as sa

METADATA = sa.MetaData()

settings = sa.Table(
    "settings",
    METADATA,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
)

sign_ins = sa.Table(
    "sign_ins",
    METADATA,
    sa.Column("digest", sa.Text, primary_key=True),  # of the instructor's cookie, keyed by the secret
    sa.Column("expires_at", sa.DateTime, nullable=False),
)

rooms = sa.Table(
    "rooms",
    METADATA,
    sa.Column("code", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("question", sa.Text),  # the one that the instructor last put up
    sa.Column("opened_at", sa.DateTime, nullable=False),  # every time is in UTC
)

members = sa.Table(
    "members",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("room", sa.Text, sa.ForeignKey("rooms.code", ondelete="CASCADE"), nullable=False),
    sa.Column("nickname", sa.Text, nullable=False),
    sa.Column("nickname_key", sa.Text, nullable=False),
    sa.Column("token_hash", sa.Text, nullable=False),
    sa.Column("return_code", sa.Text),  # lets another browser become this member, once
    sa.UniqueConstraint("room", "nickname_key", name="one_nickname_in_a_room"),
    sa.UniqueConstraint("token_hash", name="one_member_for_a_token"),
)

# Rows are only ever added, and `id` gives their order. Only `correct` changes, with the key.
answers = sa.Table(
    "answers",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("member", sa.Integer, sa.ForeignKey("members.id", ondelete="CASCADE"), nullable=False),
    sa.Column("submission", sa.Text, nullable=False),  # named by the browser, the same when it sends again
    sa.Column("question", sa.Text, nullable=False),
    sa.Column("response", sa.Text, nullable=False),  # in words, so that it outlives an edit to the lesson
    sa.Column("correct", sa.Boolean, nullable=False),
    sa.Column("received_at", sa.DateTime, nullable=False),
    sa.UniqueConstraint("member", "submission", name="sent_twice_counts_once"),
)
